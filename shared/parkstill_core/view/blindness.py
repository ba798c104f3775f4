"""Which parts of a picture show nothing: covered, misted or black.

Flat tarmac at night looks like a cover, crop for crop. What tells them apart is what lies around:
a lot has sharp edges every so often, and something on the lens has none over a wide area.
Everything here works on cells of 4 by 4 thumbnail pixels.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.view.alignment import THUMB_WH, Floats

CELL = 4
CELLS_WH = (THUMB_WH[0] // CELL, THUMB_WH[1] // CELL)

# An edge stands this far above the grain around it, or is stronger than any grain, in grey levels.
_EDGE_OVER_GRAIN = 2.1
_STRONG_EDGE = 3.0
_LEAST_GRAIN = 0.11  # Compression leaves this much in a smooth picture.
# Fine detail over coarse: about 1 in focus, and under 0.3 in a blur.
_SHARP = 0.5
_SOFT = 0.31
_DEAD_FLAT = 0.01
# Radii, in cells, of a circle with no edge in it.
_WIDE_GAP = 9.5
_SMALL_GAP = 4.5
_LEAST_GAP = 3
_LAMP_FALL_OFF = 0.08  # Of the level, over two cells.
_NIGHT_GRAIN = 0.006  # Of the level.
_LEAST_EDGES = 0.015  # Of all cells. The faintest real view that was tried has 0.07.
_MIN_LEVEL = 7  # Edges outlast what tells a car from a shadow.
DARK_LEVEL = 40
# Grey levels over the darkest cell. The dimmest real space that could be read was 3.8 over it.
_OVER_BLACK = 2.5
# From the darkest cells to the brightest: in grey levels, and as a share of the mean.
_LEAST_RANGE, _LEAST_CONTRAST = 15, 0.8
# A gap is a cover if this share of it has always had edges, and the rest keeps this much of its.
_KNOWN_IN_GAP = 0.08
_KEPT_ELSEWHERE = 0.97

type Cells = NDArray[np.bool_]


@dataclass(frozen=True)
class Clarity:
    """What a picture shows, cell by cell."""

    levels: Floats
    edges: Cells
    gaps: Floats
    """How far each cell is from an edge."""
    obscured: Cells

    @cached_property
    def unlit(self) -> Cells:
        """The flat cells at the camera's black, which may lie well above zero."""
        return (self.levels < min(self.levels.min() + _OVER_BLACK, DARK_LEVEL)) & ~self.edges


def clarity_of(thumb: Floats) -> Clarity:
    once = cv2.GaussianBlur(thumb, (3, 3), 0)
    twice = _mean(once, 3)
    fine, middle, coarse = (
        _by_cell(cv2.absdiff(sharper, softer))
        for sharper, softer in ((thumb, once), (once, twice), (twice, _mean(twice, 7)))
    )
    levels = _by_cell(thumb)
    # An opening keeps the step from a grainy cover to a smooth road, where a minimum would not.
    grain = cv2.morphologyEx(_mean(middle, 3), cv2.MORPH_OPEN, _square(7))
    least = (_EDGE_OVER_GRAIN * grain).clip(_EDGE_OVER_GRAIN * _LEAST_GRAIN, _STRONG_EDGE)
    is_sharp = _mean(fine, 3) > _SHARP * _mean(coarse, 3)
    if fine.min() < _DEAD_FLAT:
        # No lens gives a dead flat area. It is a mask, and what borders it is not its doing.
        is_sharp |= cv2.erode(cv2.dilate(fine, _square(3)), _square(7)) < _DEAD_FLAT
    edges = (middle > least) & is_sharp
    gaps = _distance_to(edges)
    # A clock may be burnt in at the top or the bottom, cover or no cover.
    inner = edges[5:-5]
    if np.count_nonzero(inner) < _LEAST_EDGES * inner.size or _is_unlit(levels[5:-5]):
        return Clarity(levels, edges, gaps, np.ones_like(edges))
    obscured = _mean(fine, 5) < _SOFT * _mean(coarse, 5)
    obscured |= _mean(levels, 7) < _MIN_LEVEL
    if gaps.max() > _WIDE_GAP:
        # Lamps light grainy ground unevenly. A cover is even, and mist has no grain.
        slope = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, _square(3))
        lamplit = (slope > _LAMP_FALL_OFF * levels + 3 * fine) & (fine > coarse)
        lamplit &= fine > _NIGHT_GRAIN * levels
        lamplit = cv2.erode(lamplit.view(np.uint8), _square(2)).view(np.bool_)
        obscured |= _spread(_distance_to(edges | lamplit) > _WIDE_GAP, gaps, _WIDE_GAP) & ~edges
    return Clarity(levels, edges, gaps, obscured)


def vanished(clarity: Clarity, known: Cells) -> Cells:
    """Smaller covers: gaps that have lost `known` edges, while the rest of the view keeps its own.

    Night and fog take edges from everywhere, and so hide nothing here.
    """
    found, centres = np.zeros_like(known), (clarity.gaps > _SMALL_GAP) & ~clarity.obscured
    if not (centres & known).any():
        return found
    count, labels = cv2.connectedComponents(centres.view(np.uint8))
    for label in range(1, count):
        gap = _spread(labels == label, clarity.gaps, _SMALL_GAP)
        if known[gap].mean() >= _KNOWN_IN_GAP:
            found |= gap
    kept = clarity.gaps[known & ~found & ~clarity.obscured] < 1.5
    return found & (kept.size > 0 and kept.mean() >= _KEPT_ELSEWHERE)


def _is_unlit(levels: Floats) -> bool:
    """Whether nothing in the picture is lit. A raised black level hides that from each crop."""
    if cv2.mean(levels)[0] >= DARK_LEVEL:
        return False
    darkest, brightest = np.percentile(levels, (0.5, 99.5))
    return bool(brightest - darkest < min(_LEAST_RANGE, _LEAST_CONTRAST * levels.mean()))


def _spread(centres: Cells, gaps: Floats, radius: float) -> Cells:
    """The circles around `centres`, and what joins them nearby with no edge in between."""
    count, found = cv2.connectedComponents((gaps > _LEAST_GAP).view(np.uint8), connectivity=4)
    labels = np.asarray(found, np.int32)
    has_centre = np.zeros(count, np.bool_)
    has_centre[labels[centres]] = True
    joined = has_centre[labels] & (_distance_to(centres) < radius + _LEAST_GAP)
    return _distance_to(joined) <= _LEAST_GAP + 0.3


def _distance_to(cells: Cells) -> Floats:
    return np.asarray(cv2.distanceTransform((~cells).view(np.uint8), cv2.DIST_L2, 3), np.float32)


def _by_cell(image: cv2.typing.MatLike) -> Floats:
    # Halving has a fast path that quartering lacks.
    for size in ((2 * CELLS_WH[0], 2 * CELLS_WH[1]), CELLS_WH):
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return np.asarray(image, np.float32)


def _mean(image: cv2.typing.MatLike, side: int) -> Floats:
    return np.asarray(cv2.blur(image, (side, side)), np.float32)


@cache
def _square(side: int) -> NDArray[np.uint8]:
    return np.ones((side, side), np.uint8)
