"""The one decoder: image bytes to upright RGB pixels."""

import io
import re
from functools import partial
from typing import TypeAlias

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from parkstill_core.errors import ImageError, TooLargeError

MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 40_000_000
MIN_SIDE = 16
FORMATS = ("JPEG", "PNG", "WEBP", "BMP")
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

Pixels: TypeAlias = NDArray[np.uint8]

# For each EXIF orientation: whether to mirror, then how many quarter turns to the left.
_UPRIGHT: dict[object, tuple[int, int]] = {
    2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1),
}  # fmt: skip
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")  # Those that begin a segment with a length.
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_STRAY_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_MAX_STRAY_BYTES = 16


def decode_image(data: bytes) -> Pixels:
    """(height, width, 3) RGB, turned as its EXIF says. A damaged image is refused whole."""
    try:
        with _open(data) as image:
            if image.format in ("JPEG", "MPO"):
                frame = _decode_jpeg(data)
            elif image.mode == "I;16":  # Converting would clip it to white.
                frame = np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
            else:
                frame = np.asarray(image.convert("RGBA"))[..., :3]
            mirrored, turns = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation), (0, 0))
        return np.ascontiguousarray(np.rot90(frame[:, ::-1] if mirrored else frame, turns))
    except (OSError, ValueError, SyntaxError) as error:
        raise ImageError(f"the image is truncated or corrupt ({error})") from error


def encode_jpeg(frame: Pixels, quality: int = 90) -> bytes:
    data: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(frame), quality)
    return data


def size_of(frame: Pixels) -> tuple[int, int]:
    """Width and height."""
    return frame.shape[1], frame.shape[0]


def _open(data: bytes) -> Image.Image:
    """Reads the header alone, so that the limits apply before any pixel is decoded."""
    if not data:
        raise ImageError("the image is empty")
    if len(data) > MAX_IMAGE_BYTES:
        raise TooLargeError(f"the image is too large: over {MAX_IMAGE_BYTES // 2**20} MB")
    too_many_pixels = TooLargeError(f"the image is too large: over {MAX_PIXELS:,} pixels")
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise too_many_pixels from error
    except UnidentifiedImageError as error:
        start = data[:80].lstrip()
        kind = {b"{": "JSON", b"<": "HTML or XML"}.get(start[:1], "something else")
        raise ImageError(
            f"not a JPEG, PNG, WebP or BMP image but {kind}, starting {start!r}"
        ) from error
    if image.width * image.height > MAX_PIXELS:
        raise too_many_pixels
    if min(image.size) < MIN_SIDE:
        raise ImageError(f"the image is too small: {image.width}x{image.height} pixels")
    return image


def _decode_jpeg(data: bytes) -> Pixels:
    """Many cameras leave stray bytes between a JPEG's parts, and the picture is whole."""
    data = _without_stray_header_bytes(data)
    decode = partial(simplejpeg.decode_jpeg, data, fastdct=True, fastupsample=True)
    try:
        frame: Pixels = decode()
    except ValueError as error:
        if not _is_only_padded(data, str(error)):
            raise
        frame = decode(strict=False)
    return frame


def _without_stray_header_bytes(data: bytes) -> bytes:
    segments, at = [data[:2]], 2
    while (marker := _MARKER.search(data, at)) and marker[0] != _START_OF_SCAN:
        at = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2])
        segments.append(data[marker.start() : at])
    if marker is None or marker.start() == sum(map(len, segments)):
        return data
    return b"".join([*segments, data[marker.start() :]])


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
