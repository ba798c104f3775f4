"""Matches two layouts' spaces by place. History follows ids, so an id must stay with its place."""

import re
from collections.abc import Collection, Iterator
from itertools import count

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout

# Intersection over union. A box round a slanted space has about 0.4 with that space.
MIN_OVERLAP = 0.25
# A pair must overlap this many times more than any rival, or one straddles two spaces.
_LEAD = 1.25
_CANDIDATES = 8  # The nearest few, so that a heap of outlines costs no more than a lot.
_GRID = 64
_NUMBERED = re.compile(r"(.{0,48}?)([0-9]{0,9})")


def match_spaces(before: Layout, after: Layout, min_overlap: float = MIN_OVERLAP) -> dict[str, str]:
    """Maps each id of `after` to the id that `before` has at the same place, one to one.

    A space with no clear counterpart is left out. The pictures may differ in size, but not in view.
    """
    overlaps = _overlaps(before, after)
    pairs = {}
    for row, space_id in enumerate(after.space_ids):
        column = int(overlaps[row].argmax())
        best = overlaps[row, column]
        # The pair itself is counted once in its row and once in its column.
        close = (overlaps[row] * _LEAD > best).sum() + (overlaps[:, column] * _LEAD > best).sum()
        if best >= min_overlap and close == 2:
            pairs[space_id] = before.space_ids[column]
    return pairs


def carry_ids(before: Layout, after: Layout, retired: Collection[str] = ()) -> Layout:
    """Returns `after`, with each space under the id that `before` has at its place.

    Any other space keeps its id, unless that is in `before` or `retired` and so has a history.
    """
    return with_ids(after, match_spaces(before, after), {*before.space_ids, *retired})


def with_ids(layout: Layout, new_ids: dict[str, str], used: Collection[str]) -> Layout:
    """Renames spaces by `new_ids`, and gives a fresh id to any other whose own is `used`."""
    used = {*used, *new_ids.values()}
    taken = {*used, *layout.space_ids}
    sequences: dict[str, Iterator[int]] = {}

    def fresh(space_id: str) -> str:
        parts = _NUMBERED.fullmatch(space_id)
        prefix, number = parts.groups() if parts else (space_id[:48], "")
        numbers = sequences.setdefault(prefix, count(int(number or 1) + 1))
        found = next(name for n in numbers if (name := f"{prefix}{n}") not in taken)
        taken.add(found)
        return found

    spaces = [
        space.model_copy(update={"id": new_ids.get(space.id) or fresh(space.id)})
        if space.id in new_ids or space.id in used
        else space
        for space in layout.spaces
    ]
    return Layout.model_construct(image_size=layout.image_size, spaces=tuple(spaces))


def _overlaps(before: Layout, after: Layout) -> NDArray[np.float32]:
    """(after, before) intersections over union."""
    old, new = before.polygons(after.image_size), after.polygons(after.image_size)
    lows, highs = (np.array([end(each, axis=0) for each in old]) for end in (np.min, np.max))
    overlaps = np.zeros((len(new), len(old)), np.float32)
    for row, polygon in enumerate(new):
        low, high = polygon.min(axis=0), polygon.max(axis=0)
        touching = np.flatnonzero(((lows < high) & (highs > low)).all(axis=1))
        gaps = (abs(lows[touching] - low) + abs(highs[touching] - high)).sum(axis=1)
        for column in touching[gaps.argsort()[:_CANDIDATES]]:
            overlaps[row, column] = _overlap(polygon, old[column])
    return overlaps


def _overlap(first: NDArray[np.float64], second: NDArray[np.float64]) -> float:
    """Counted on a small grid, which needs no polygon to be convex."""
    both = np.concatenate([first, second])
    low, scale = both.min(axis=0), (_GRID - 1) / np.ptp(both, axis=0)
    masks = np.zeros((2, _GRID, _GRID), np.uint8)
    for mask, polygon in zip(masks, (first, second), strict=True):
        cv2.fillPoly(mask, [np.rint((polygon - low) * scale).astype(np.int32)], (1,))
    return float(np.count_nonzero(masks[0] & masks[1]) / np.count_nonzero(masks[0] | masks[1]))
