"""Large pictures are decoded one at a time, since each takes up to 300 MB."""

import io
import os
from contextlib import AbstractContextManager, nullcontext

from filelock import FileLock
from PIL import Image

from parkstill_server.base.settings import Settings

SMALL_PICTURE_PIXELS = 4_200_000


def is_small_picture(data: bytes) -> bool:
    """Tells from the header whether several such pictures may be decoded at once."""
    return 0 < (pixel_count(data) or 0) <= SMALL_PICTURE_PIXELS


def pixel_count(data: bytes) -> int | None:
    """Reads a picture's number of pixels from its header. None if that cannot be read."""
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "WEBP", "BMP")) as image:
            return image.width * image.height
    except Exception:  # The decoder will say what is wrong, or may read what Pillow cannot.
        return None


def decoding_turn(settings: Settings, data: bytes) -> AbstractContextManager[object]:
    """Waits until no other process with this data folder is decoding a large picture."""
    # A server whose data is all elsewhere may have no folder of its own.
    if is_small_picture(data) or not os.access(settings.data_dir, os.W_OK):
        return nullcontext()
    return FileLock(settings.data_dir / "decoding.lock")
