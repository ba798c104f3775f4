"""Finding where a picture lies against another of the same scene, whatever the light."""

from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.images import Pixels

THUMB_WH = (256, 144)
TILE_WH = (64, 48)
_EDGE_FLOOR = 2.0  # Squared grey levels: weaker edges are mostly noise, and count for less.
_KEEP_SHARE = 0.75  # Bays repeat, so a new offset must clearly beat the present one.

Floats: TypeAlias = NDArray[np.float32]


def thumbnail(frame: Pixels) -> Floats:
    """(144, 256) grey levels, whatever the frame's size and shape."""
    width, height = THUMB_WH
    grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
    while min(grey.shape) > 8 * height:  # A longer stride would alias.
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    doubled = cv2.resize(grey, (2 * width, 2 * height))
    return cv2.resize(doubled, THUMB_WH, interpolation=cv2.INTER_AREA).astype(np.float32)


def edge_field(thumb: Floats) -> Floats:
    """(144, 256, 2): each edge's direction with its angle doubled, of length at most one.

    So a line looks the same in sun and shade, and whether it is lighter or darker than its ground.
    """
    dx, dy = cv2.Sobel(thumb, -1, 1, 0, ksize=1), cv2.Sobel(thumb, -1, 0, 1, ksize=1)
    xx, yy = dx * dx, dy * dy
    scale = 1 / (xx + yy + _EDGE_FLOOR)
    return np.asarray(cv2.merge([(xx - yy) * scale, 2 * dx * dy * scale]), np.float32)


def moved_back(field: Floats, offset_xy: Floats) -> Floats:
    """Undoes an offset. What was outside the picture is blank."""
    x, y = offset_xy
    matrix = np.array([[1, 0, -x], [0, 1, -y]], np.float32)
    return np.asarray(cv2.warpAffine(field, matrix, THUMB_WH), np.float32) if x or y else field


@dataclass(frozen=True)
class Match:
    offset_xy: Floats
    score: float
    """A correlation: near 0 for another scene, and 1 for the same picture."""


class Pattern:
    """An edge field, or a tile of one, ready to be looked for in others of its size."""

    def __init__(self, field: Floats) -> None:
        height, width = field.shape[:2]
        window = np.sqrt(np.outer(np.hanning(height), np.hanning(width)), dtype=np.float32)
        self._window = np.dstack([window, window])
        self._size_wh = np.array([width, height])
        self._spectrum, self._norm = self._transform(field)

    def find(self, field: Floats, expected_xy: Floats, reach: int) -> Match:
        """The best match, unless one within `reach` of the expected offset is nearly as good."""
        spectrum, norm = self._transform(field)
        product = cv2.mulSpectrums(spectrum, self._spectrum, 0, conjB=True)
        scores = cv2.extractChannel(cv2.idft(product), 0)
        width, height = self._size_wh.tolist()
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        left, top = (round(value) - reach for value in expected_xy.tolist())
        near = _patch(scores, left, top, 2 * reach + 1)
        _, nearby, _, (column, row) = cv2.minMaxLoc(near)
        if nearby >= _KEEP_SHARE * best:
            best, x, y = nearby, left + column, top + row
        (_, above, _), (before, _, after), (_, below, _) = _patch(scores, x - 1, y - 1, 3).tolist()
        offset = [
            (x + width // 2) % width - width // 2 + _summit(before, best, after),
            (y + height // 2) % height - height // 2 + _summit(above, best, below),
        ]
        return Match(np.array(offset, np.float32), best / (norm * self._norm * width * height))

    def _transform(self, field: Floats) -> tuple[Floats, float]:
        centred = cv2.multiply(cv2.subtract(field, np.array(cv2.mean(field))), self._window)
        return np.asarray(cv2.dft(centred), np.float32), cv2.norm(centred) + 1e-3


def _patch(scores: cv2.typing.MatLike, left: int, top: int, side: int) -> cv2.typing.MatLike:
    rows = scores.take(range(top, top + side), axis=0, mode="wrap")
    return rows.take(range(left, left + side), axis=1, mode="wrap")


def _summit(before: float, middle: float, after: float) -> float:
    """Where a parabola through three scores peaks, relative to the middle one."""
    curve = before - 2 * middle + after
    return min(max((before - after) / (2 * curve), -0.5), 0.5) if curve < 0 else 0.0
