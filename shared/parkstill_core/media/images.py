"""The one decoder: image bytes to upright RGB pixels."""

import io
import re
import struct
from functools import partial

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from parkstill_core.errors import ImageError, TooLargeError

MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 40_000_000
MIN_SIDE = 16
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

type Pixels = NDArray[np.uint8]

_TOO_MANY_PIXELS = f"the image is too large: over {MAX_PIXELS:,} pixels"
# For each EXIF orientation: whether to mirror, then how many quarter turns to the left.
_UPRIGHT: dict[object, tuple[int, int]] = {
    2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1),
}  # fmt: skip
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")  # Those that begin a segment with a length.
_MAX_SEGMENTS = 1000
_START_OF_IMAGE, _START_OF_SCAN, _END_OF_IMAGE = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
_STRAY_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_MAX_STRAY_BYTES = 16


def decode_image(data: bytes) -> Pixels:
    """Decodes to (height, width, 3) RGB, turned as EXIF says. Damage is refused whole.

    The limits apply to the header, before any pixel is decoded.
    """
    if not data:
        raise ImageError("the image is empty")
    if len(data) > MAX_IMAGE_BYTES:
        raise TooLargeError(f"the image is too large: over {MAX_IMAGE_BYTES // 2**20} MB")
    try:
        frame, exif = (_decode_jpeg if data.startswith(_START_OF_IMAGE) else _decode_other)(data)
    except (OSError, ValueError, SyntaxError) as error:
        raise ImageError(f"the image is truncated or corrupt ({error})") from error
    return _upright(frame, exif) if exif else frame


def encode_jpeg(frame: Pixels, quality: int = 90) -> bytes:
    data: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(frame), quality)
    return data


def size_of(frame: Pixels) -> tuple[int, int]:
    """Width and height."""
    return frame.shape[1], frame.shape[0]


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(_TOO_MANY_PIXELS)
    if min(width, height) < MIN_SIDE:
        raise ImageError(f"the image is too small: {width}x{height} pixels")


def _upright(frame: Pixels, exif: bytes) -> Pixels:
    tags = Image.Exif()
    try:
        tags.load(exif)
        mirrored, turns = _UPRIGHT[tags[ExifTags.Base.Orientation]]
    except KeyError, SyntaxError, ValueError, struct.error, UserWarning:
        return frame  # Broken notes do not spoil the picture.
    return np.ascontiguousarray(np.rot90(frame[:, ::-1] if mirrored else frame, turns))


def _decode_other(data: bytes) -> tuple[Pixels, bytes | None]:
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "WEBP", "BMP")) as image:
            _check_size(*image.size)
            if image.mode == "I;16":  # Converting would clip it to white.
                frame = np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
            else:
                frame = np.asarray(image.convert("RGBA"))[..., :3].copy()
            return frame, image.info.get("exif")
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise TooLargeError(_TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        start = data[:80].lstrip()
        kind = {b"{": "JSON", b"<": "HTML or XML"}.get(start[:1])
        if kind is None:  # Only a camera's error page is worth quoting at length.
            kind, start = "something else", start[:8]
        raise ImageError(
            f"not a JPEG, PNG, WebP or BMP image but {kind}, starting {start!r}"
        ) from error


def _decode_jpeg(data: bytes) -> tuple[Pixels, bytes | None]:
    """Decodes a JPEG, despite the stray bytes that many cameras leave between its parts."""
    segments, scan_at = _header_segments(data)
    if sum(map(len, segments)) != scan_at:
        data = b"".join([*segments, data[scan_at:]])
    height, width, *_ = simplejpeg.decode_jpeg_header(data)
    _check_size(width, height)
    decode = partial(simplejpeg.decode_jpeg, data, fastdct=True, fastupsample=True)
    try:
        frame: Pixels = decode()
    except ValueError as error:
        if not _is_only_padded(data, str(error)):
            raise
        frame = decode(strict=False)
    return frame, next((part[4:] for part in segments if part[4:10] == b"Exif\0\0"), None)


def _header_segments(data: bytes) -> tuple[list[bytes], int]:
    """The segments before the pixels, and where the pixels' own begins."""
    segments, at = [_START_OF_IMAGE], 2
    while len(segments) < _MAX_SEGMENTS and (marker := _MARKER.search(data, at)):
        if marker[0] == _START_OF_SCAN:
            return segments, marker.start()
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        segments.append(data[marker.start() : at])
    raise ValueError("no pixels follow the header")


def _is_only_padded(data: bytes, complaint: str) -> bool:
    stray = _STRAY_BYTES.search(complaint)
    end = data.rfind(_END_OF_IMAGE)
    # Only the first complaint is told, so a missing end must be looked for here.
    if stray is None or end < data.rfind(_START_OF_SCAN):
        return False
    # Much left over after the last pixel means that the decoder lost its place, unless it is fill.
    count = int(stray[1])
    return count <= _MAX_STRAY_BYTES or (
        stray[2] == "d9" and len(set(data[end - count : end])) == 1
    )
