"""The parts of a picture that spaces and blackout areas take up, as bitmaps."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.layouts.layout import Area, Layout
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.view.alignment import THUMB_WH, Floats

type Bitmap = NDArray[np.bool_]

GRID_WH = (512, 512)
"""The size of a bitmap that says which parts of a picture are intact, whatever its own size."""
BLOCK = 8  # A JPEG's. An edge that runs through a block costs bytes.
# A space is not judged once this much of what the models look at is destroyed.
MAX_DESTROYED = 0.05
# Between them, these hold what any of our models looks at.
_WINDOWS = (CropRule(size=8, shape="rotated"), CropRule(size=8, shape="sheared"))
_CORNERS = np.array([[1, 0, 0], [1, 1, 0], [1, 1, 1], [1, 0, 1]])
# In thumbnail pixels: the agent and the server may place a shifted camera this far apart.
_SLACK = 1.0


def footprints(layout: Layout) -> list[NDArray[np.float64]]:
    """Each space with its crop windows, as a convex polygon in shares of the picture's sides."""
    found = []
    for polygon in (space.polygon for space in layout.spaces):
        points = np.vstack([polygon, *(_CORNERS @ rule.window(polygon) for rule in _WINDOWS)])
        found.append(cv2.convexHull(points.astype(np.float32))[:, 0] / np.array(layout.image_size))
    return found


def near_spaces(layout: Layout, size_wh: tuple[int, int]) -> Bitmap:
    """The pixels to keep for a layout: every block that a footprint, with some slack, touches."""
    width, height = size_wh
    columns, rows = -(-width // BLOCK), -(-height // BLOCK)
    # Two samples to a block's side, and so a quarter of a block to spare.
    samples = np.zeros((2 * rows, 2 * columns), np.uint8)
    slack = (2 * _CORNERS[:, 1:] - 1) * _SLACK / THUMB_WH
    for footprint in footprints(layout):
        points = (footprint[:, None] + slack).reshape(-1, 2) * size_wh * 2 / BLOCK
        cv2.fillConvexPoly(samples, cv2.convexHull(np.floor(points).astype(np.int32)), (1,))
    blocks = samples.reshape(rows, 2, columns, 2).any(axis=(1, 3))
    return np.asarray(blocks).repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)[:height, :width]


def inside_areas(areas: Sequence[Area], size_wh: tuple[int, int]) -> Bitmap:
    inside = np.zeros(size_wh[::-1], np.uint8)
    fill_areas(inside, areas, 1)
    return inside.view(np.bool_)


def fill_areas(image: Pixels, areas: Sequence[Area], level: int) -> None:
    for area in areas:  # One at a time, or where two overlap would count as outside.
        corners = np.floor(np.multiply(area, size_of(image))).astype(np.int32)
        cv2.fillPoly(image, [corners], (level,) * 3)


def outside_areas(areas: Sequence[Area]) -> Bitmap:
    """What is intact in a frame of which only `areas` are destroyed."""
    return ~inside_areas(areas, GRID_WH)


def shown_in_thumbnail(areas: Sequence[Area]) -> Floats:
    """1 for the view check's pixels that are clear of `areas` and of their borders, or else 0."""
    near = cv2.dilate(inside_areas(areas, THUMB_WH).view(np.uint8), np.ones((5, 5), np.uint8))
    return np.asarray(near == 0, np.float32)


def on_grid(pixels: Bitmap) -> Bitmap:
    resized = cv2.resize(pixels.view(np.uint8), GRID_WH, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(resized, np.bool_)


def readable_spaces(layout: Layout, intact: Bitmap) -> Bitmap:
    """(spaces,): whether enough of each space is intact for it to be judged."""
    readable = []
    for footprint in footprints(layout):
        corners = np.floor(footprint * GRID_WH).astype(np.int32).clip(0, np.subtract(GRID_WH, 1))
        left, top, width, height = cv2.boundingRect(corners)
        own = np.zeros((height, width), np.uint8)
        cv2.fillPoly(own, [corners], (1,), offset=(-left, -top))
        kept = intact[top : top + height, left : left + width][own > 0]
        readable.append(kept.mean() >= 1 - MAX_DESTROYED)
    return np.array(readable)
