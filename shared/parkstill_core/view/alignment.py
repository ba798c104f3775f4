"""Finding where a picture lies against another of the same scene, whatever the light."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels

THUMB_WH = (256, 144)
TILE_WH = (64, 48)
_ROWS_READ = 360
_EDGE_FLOOR = 2.0  # Squared grey levels: weaker edges are mostly noise, and count for less.
_KEEP_SHARE = 0.75  # Bays repeat, so a new offset must clearly beat the present one.
_PEAK_RADIUS = 4
_CENTRED = 0.85  # The most that a pixel aside may fit, for a shift of under a third of one.

type Floats = NDArray[np.float32]


def thumbnail(frame: Pixels) -> Floats:
    """(144, 256) grey levels, whatever the frame's size and shape."""
    width, height = THUMB_WH
    # Reading the frame is most of the cost, and a few rows for each of the thumbnail's will do.
    rows = frame[:: max(1, len(frame) // _ROWS_READ)]
    grey = rows if rows.ndim == 2 else cv2.cvtColor(rows, cv2.COLOR_RGB2GRAY)
    doubled = cv2.resize(grey, (2 * width, 2 * height))
    return cv2.resize(doubled, THUMB_WH, interpolation=cv2.INTER_AREA).astype(np.float32)


def edge_field(thumb: Floats) -> Floats:
    """(144, 256, 2): each edge's direction with its angle doubled, of length at most one.

    So a line looks the same in sun and shade, and whether it is lighter or darker than its ground.
    """
    # In place where it can be: moving the arrays costs more than the sums do.
    dx, dy = np.zeros((2, *thumb.shape), np.float32)
    np.subtract(thumb[:, 2:], thumb[:, :-2], out=dx[:, 1:-1])
    np.subtract(thumb[2:], thumb[:-2], out=dy[1:-1])
    xx, yy = dx * dx, dy * dy
    energy = xx + yy
    energy += _EDGE_FLOOR
    xx -= yy
    xx /= energy
    return np.asarray(cv2.merge([xx, cv2.divide(dx * dy, energy, scale=2)]), np.float32)


def moved_back(field: Floats, offset_xy: Floats) -> Floats:
    """Undoes an offset. What was outside the picture is blank."""
    x, y = offset_xy
    matrix = np.array([[1, 0, -x], [0, 1, -y]], np.float32)
    return np.asarray(cv2.warpAffine(field, matrix, THUMB_WH), np.float32) if x or y else field


def correlation_in_place(one: Floats, other: Floats) -> float:
    """The correlation of two edge fields, or 0 if they fit nearly as well a pixel apart."""
    a, b = one.ravel(), other.ravel()
    steps = one.shape[2], one[0].size  # To the next column, and to the next row.
    aside = max(np.dot(x[step:], y[:-step]) for step in steps for x, y in ((a, b), (b, a)))
    if (in_place := float(np.dot(a, b))) * _CENTRED <= aside:
        return 0.0
    return in_place / (cv2.norm(one) * cv2.norm(other) + 1e-3)


@dataclass(frozen=True)
class Match:
    offset_xy: Floats
    score: float
    """A correlation: near 0 for another scene, and 1 for the same picture."""
    is_sure: bool
    """False where the offset is an unlikely one, and another fits nearly as well."""


class Pattern:
    """An edge field, or a tile of one, ready to be looked for in others of its size."""

    def __init__(self, field: Floats) -> None:
        self._window = _window(*field.shape[:2])
        # With this side's mean taken off, the other's adds next to nothing to a score.
        spectrum, self._norm = self._transform(field - np.array(cv2.mean(field)[:2], np.float32))
        self._conjugate = spectrum.view(np.complex64).conj()

    def find(self, field: Floats, likely: Sequence[tuple[Floats, int]]) -> Match:
        """The best match, unless one that is `likely` is nearly as good.

        Each of `likely` is an offset and how far from it to look, the likeliest first.
        """
        spectrum, norm = self._transform(field)
        product = spectrum.view(np.complex64)
        product *= self._conjugate  # Faster than `cv2.mulSpectrums`.
        scores = cv2.extractChannel(cv2.idft(spectrum, spectrum), 0)
        height, width = scores.shape
        _, best, _, (x, y) = cv2.minMaxLoc(scores)
        is_sure = True
        for offset_xy, reach in likely:
            left, top = (round(value) - reach for value in offset_xy.tolist())
            _, near, _, (column, row) = cv2.minMaxLoc(_patch(scores, left, top, 2 * reach + 1))
            if near == best:
                break
            around = _patch(scores, left + column - 1, top + row - 1, 3)
            if near >= _KEEP_SHARE * best and near == around.max():
                best, x, y = near, left + column, top + row
                break
        else:
            others = np.roll(scores, (_PEAK_RADIUS - y, _PEAK_RADIUS - x), axis=(0, 1))
            others[: 2 * _PEAK_RADIUS + 1, : 2 * _PEAK_RADIUS + 1] = 0
            is_sure = bool(others.max() < _KEEP_SHARE * best)
        (_, above, _), (before, _, after), (_, below, _) = _patch(scores, x - 1, y - 1, 3).tolist()
        offset = [
            (x + width // 2) % width - width // 2 + _summit(before, best, after),
            (y + height // 2) % height - height // 2 + _summit(above, best, below),
        ]
        score = best / (norm * self._norm * width * height)
        return Match(np.array(offset, np.float32), score, is_sure)

    def _transform(self, field: Floats) -> tuple[Floats, float]:
        faded = field * self._window
        norm = cv2.norm(faded) + 1e-3
        return np.asarray(cv2.dft(faded, faded), np.float32), norm


@cache
def _window(height: int, width: int) -> Floats:
    window = np.sqrt(np.outer(np.hanning(height), np.hanning(width)), dtype=np.float32)
    return np.dstack([window, window])


def _patch(scores: cv2.typing.MatLike, left: int, top: int, side: int) -> cv2.typing.MatLike:
    rows = scores.take(np.arange(top, top + side), axis=0, mode="wrap")
    return rows.take(np.arange(left, left + side), axis=1, mode="wrap")


def _summit(before: float, middle: float, after: float) -> float:
    """Where a parabola through three scores peaks, relative to the middle one."""
    curve = before - 2 * middle + after
    return min(max((before - after) / (2 * curve), -0.5), 0.5) if curve < 0 else 0.0
