"""Moves a layout onto the spaces that a camera sees after it was turned, tilted or zoomed."""

import itertools
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.layout import Layout, Space

type Points = NDArray[np.complex128]
"""x + iy, so that turning and zooming is one product."""

_TURNS = np.radians(np.arange(-15, 16, 3))
_ZOOMS = (0.8, 0.87, 0.93, 1, 1.07, 1.15, 1.25)
_SHIFTS_PER_POSE, _GUESSES = 6, 60
_SAMPLE = 200  # Enough spaces to place a view, so that a large lot costs no more.
_REACH = 0.45  # Of the way to a space's nearest neighbour.
_FEWEST_PAIRS, _FEWEST_FOR_PERSPECTIVE = 3, 12


@dataclass(frozen=True)
class Alignment:
    layout: Layout
    """The old spaces, with their ids and shapes, in the new view."""
    lost: list[str]
    """The ids of those that are now outside the picture."""
    is_ambiguous: bool
    """The layout fits about as well a space further along, as rows cut off by the frame do."""


@dataclass(frozen=True)
class _Fit:
    factor: complex
    shift: complex
    partners: NDArray[np.intp]
    """For each old space, the seen one in its place, or -1."""
    score: float


def align(before: Layout, seen: Layout) -> Alignment:
    """Finds the camera's move from the pattern of the spaces. Raises if no move fits.

    Matching by overlap alone would hand each space's history to a neighbour.
    """
    outlines = before.polygons(seen.image_size)
    old, new = _centres(outlines), _centres(seen.polygons(seen.image_size))
    gaps = abs(old[:, None] - old)
    np.fill_diagonal(gaps, np.inf)
    reach = _REACH * gaps.min(axis=1).clip(1, max(seen.image_size))
    sample = np.random.default_rng(0).permutation(len(old))[:_SAMPLE]
    old, reach = old[sample], reach[sample]

    fits = [_refined(old, new, reach, *guess) for guess in _guesses(old, new, reach)]
    best = max(fits, key=lambda fit: fit.score)
    paired = best.partners >= 0
    if paired.sum() < max(_FEWEST_PAIRS, min(len(old), len(new) * len(old) / len(outlines)) / 2):
        raise LayoutError(
            "the old spaces fit nowhere among those in the picture: move them by hand"
        )
    rivals = [fit.score for fit in fits if (fit.partners == best.partners)[paired].mean() < 0.5]

    move = _homography(best, old[paired], new[best.partners[paired]], float(np.median(reach)))
    kept = []
    for space, outline in zip(before.spaces, outlines, strict=True):
        moved = cv2.perspectiveTransform(outline[None], move)[0]
        middle = moved.mean(axis=0)
        if (middle > 0).all() and (middle < seen.image_size).all():
            with suppress(ValueError):  # The frame's edge has left too little of it.
                points = moved.clip(0, seen.image_size).round(1).tolist()
                kept.append(Space(id=space.id, points=points))
    layout = Layout(image_size=seen.image_size, spaces=tuple(kept))
    lost = sorted({*before.space_ids} - {*layout.space_ids}, key=before.space_ids.index)
    return Alignment(layout, lost, is_ambiguous=max(rivals, default=0) > best.score - 0.75)


def _centres(outlines: list[NDArray[np.float64]]) -> Points:
    return np.array([complex(*outline.mean(axis=0)) for outline in outlines])


def _guesses(old: Points, new: Points, reach: NDArray[np.float64]) -> list[tuple[complex, complex]]:
    """The likeliest factors and shifts. Under each pose, every pair of spaces votes for a shift."""
    cell = 2 * np.median(reach)
    voted = []
    for turn, zoom in itertools.product(_TURNS, _ZOOMS):
        factor = zoom * np.exp(1j * turn)
        shifts = (new[:, None] - factor * old).ravel()
        cells = np.rint(shifts.real / cell) * 2**20 + np.rint(shifts.imag / cell)
        values, votes = np.unique(cells, return_counts=True)
        for top in votes.argsort()[-_SHIFTS_PER_POSE:]:
            voted.append((votes[top], factor, shifts[cells == values[top]].mean()))
    voted.sort(key=lambda guess: -guess[0])
    return [(factor, shift) for _, factor, shift in voted[:_GUESSES]]


def _refined(
    old: Points, new: Points, reach: NDArray[np.float64], factor: complex, shift: complex
) -> _Fit:
    """Pairs each space with the nearest and fits the move to the pairs, a few times over."""
    for _ in range(4):
        gaps = abs((factor * old + shift)[:, None] - new)
        nearest, errors = gaps.argmin(axis=1), gaps.min(axis=1) / (reach * abs(factor))
        paired = (errors < 1) & (gaps.argmin(axis=0)[nearest] == np.arange(len(old)))
        if paired.sum() < _FEWEST_PAIRS:
            break
        terms = np.column_stack([old[paired], np.ones(paired.sum())])
        factor, shift = np.linalg.lstsq(terms, new[nearest[paired]])[0]
    score = float((1 - errors[paired] ** 2).sum())
    return _Fit(factor, shift, np.where(paired, nearest, -1), score)


def _homography(fit: _Fit, old: Points, new: Points, reach: float) -> NDArray[np.float64]:
    """The fit as a matrix, with the change of perspective too where the pairs can show it.

    Perspective comes last because it also fits a layout that has slipped along its rows.
    """
    source, target = (np.column_stack([points.real, points.imag]) for points in (old, new))
    narrowest = np.sqrt(abs(np.linalg.eigvalsh(np.cov(source.T))[0]))
    if len(old) >= _FEWEST_FOR_PERSPECTIVE and narrowest > 3 * reach:
        matrix, _ = cv2.findHomography(source, target)
        if matrix is not None:
            return np.asarray(matrix, np.float64)
    a, b = fit.factor.real, fit.factor.imag
    return np.array([[a, -b, fit.shift.real], [b, a, fit.shift.imag], [0, 0, 1]])
