"""The one decoder: image bytes to upright RGB pixels."""

import io

import numpy as np
import simplejpeg
from PIL import Image, UnidentifiedImageError

from parkstill_core.errors import ImageError, TooLargeError
from parkstill_core.media.exif import exif_orientation
from parkstill_core.media.jpeg import START_OF_IMAGE, decode_jpeg, jpeg_exif, jpeg_size
from parkstill_core.media.pixels import Pixels as Pixels
from parkstill_core.media.pixels import rgb_pixels

MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 40_000_000
MIN_SIDE = 16
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp")

_TOO_MANY_PIXELS = f"the image is too large: over {MAX_PIXELS:,} pixels"
# For each EXIF orientation: whether to mirror, then how many quarter turns to the left.
_UPRIGHT: dict[object, tuple[int, int]] = {
    2: (1, 0), 3: (0, 2), 4: (1, 2), 5: (1, 1), 6: (0, 3), 7: (1, 3), 8: (0, 1),
}  # fmt: skip


def decode_image(data: bytes) -> Pixels:
    """Decodes to (height, width, 3) RGB, turned as EXIF says. Damage is refused whole.

    The limits apply to the header, before any pixel is decoded.
    """
    if not data:
        raise ImageError("the image is empty")
    if len(data) > MAX_IMAGE_BYTES:
        raise TooLargeError(f"the image is too large: over {MAX_IMAGE_BYTES // 2**20} MB")
    try:
        frame, exif = (_decode_jpeg if data.startswith(START_OF_IMAGE) else _decode_other)(data)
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
    mirrored, turns = _UPRIGHT.get(exif_orientation(exif), (0, 0))
    return np.ascontiguousarray(np.rot90(frame[:, ::-1] if mirrored else frame, turns))


def _decode_other(data: bytes) -> tuple[Pixels, bytes | None]:
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "WEBP", "BMP")) as image:
            _check_size(*image.size)
            return rgb_pixels(image), image.info.get("exif")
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
    _check_size(*jpeg_size(data))
    return decode_jpeg(data), jpeg_exif(data)
