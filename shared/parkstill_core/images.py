"""The one decoder: image bytes to upright RGB pixels."""

import io
from typing import TypeAlias

import numpy as np
import simplejpeg
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from parkstill_core.errors import ImageError, TooLargeError

MAX_IMAGE_BYTES = 20 * 2**20
MAX_PIXELS = 40_000_000
MIN_SIDE = 16
FORMATS = ("JPEG", "PNG", "WEBP", "BMP")
SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".bmp"})

Pixels: TypeAlias = NDArray[np.uint8]


def decode_image(data: bytes) -> Pixels:
    """(height, width, 3) RGB, turned as its EXIF says. A damaged image is refused whole."""
    try:
        with _open(data) as image:
            upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
            if image.format == "JPEG" and upright:
                return _decode_jpeg(data)
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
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
    frame: Pixels = simplejpeg.decode_jpeg(data, fastdct=True, fastupsample=True)
    return frame
