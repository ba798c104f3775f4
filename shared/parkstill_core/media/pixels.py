"""The array that holds a frame, and how one is made from a Pillow image."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

type Pixels = NDArray[np.uint8]

_STRIP_PIXELS = 2**20

# The C library returns blocks over 32 MB to the system. It keeps Pillow's usual 16 MB ones, so each
# thread that has decoded a large picture would hold on to its memory.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]


def rgb_pixels(image: Image.Image) -> Pixels:
    """Converts a strip at a time, since each step on a whole picture would copy all of it."""
    width, height = image.size
    frame = np.empty((height, width, 3), np.uint8)
    rows = max(1, _STRIP_PIXELS // width)
    for top in range(0, height, rows):
        strip = image.crop((0, top, width, min(top + rows, height)))
        if strip.mode == "I;16":  # Converting would clip it to white.
            frame[top : top + rows] = np.asarray(strip)[..., None] >> 8
        else:
            strip.info.pop("transparency", None)  # Or Pillow warns that it is dropped.
            frame[top : top + rows] = np.asarray(strip.convert("RGB"))
    return frame
