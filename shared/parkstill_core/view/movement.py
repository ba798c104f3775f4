"""Whether a camera still stands where its reference view was taken, give or take a shift."""

from enum import Enum

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.view.alignment import THUMB_WH, TILE_WH, Floats, Match, Pattern, moved_back

MIN_MATCH = 0.05  # Another scene scores up to about 0.04 at its best offset.
MIN_MATCH_IN_PLACE = 0.015  # At one given offset it scores about 0, give or take 0.01.
FAINT_MATCH = 0.1
GOOD_MATCH = 0.15
MIN_TILE_MATCH = 0.15
MAX_SHIFT = 0.1  # Of the frame's width or height.
MAX_SLIP = 0.25  # Of a space's narrower side: how far a part of the view may be from the rest.
_MAX_TILES = 6
_ZOOM_PER_DEGREE = 0.02  # Both move the picture's sides about as far.


class Move(Enum):
    """Why the camera cannot be followed."""

    ANOTHER_VIEW = "the view is not the one that the layout was set on"
    TOO_FAR = "the camera has moved too far to follow"
    CHANGED = "the camera has moved, and its view has changed too much to follow"
    TURNED = "the camera has turned or zoomed"


class Tracker:
    """Looks for a reference view in later edge fields."""

    def __init__(self, reference: Floats, boxes: NDArray[np.float64]) -> None:
        narrow = np.median((boxes[:, 1] - boxes[:, 0]).min(axis=1))
        self._slip = max(2, round(MAX_SLIP * float(narrow)))
        centred = reference - np.array(cv2.mean(reference)[:2], np.float32)
        self._unit = centred / (cv2.norm(centred) + 1e-3)
        self._whole = Pattern(reference)
        self._parts = [(Pattern(reference[t]), t) for t in _outer_tiles(boxes.mean(axis=1))]

    def follow(self, field: Floats, offset_xy: Floats) -> tuple[Match, Move | None]:
        """Where the view now lies, having been at `offset_xy`, and why not to follow it there."""
        still = np.zeros(2, np.float32)
        match = self._whole.find(field, [(offset_xy, 1), (still, 1), (offset_xy, self._slip)])
        if match.score < MIN_MATCH or not match.is_sure:
            return match, Move.ANOTHER_VIEW
        if (abs(match.offset_xy) > np.multiply(THUMB_WH, MAX_SHIFT)).any():
            return match, Move.TOO_FAR
        leap = min(abs(match.offset_xy - place).max() for place in (offset_xy, still))
        if leap > self._slip and match.score < GOOD_MATCH:
            return match, Move.CHANGED
        return match, self._check_parts(moved_back(field, match.offset_xy.round()), match.score)

    def fit(self, aligned: cv2.typing.MatLike) -> float:
        """The correlation with the reference, with no search for an offset."""
        return float(np.vdot(self._unit, aligned)) / (cv2.norm(aligned) + 1e-3)

    def fit_if_turned(self, aligned: Floats, *degrees: float) -> float:
        """The best `fit` after a turn of any of `degrees`, either way, or a zoom as large."""
        centre = (THUMB_WH[0] / 2, THUMB_WH[1] / 2)
        trials = (
            cv2.getRotationMatrix2D(centre, turn, 1 + zoom * _ZOOM_PER_DEGREE)
            for step in degrees
            for turn, zoom in ((step, 0), (-step, 0), (0, step), (0, -step))
        )
        return max(self.fit(cv2.warpAffine(aligned, trial, THUMB_WH)) for trial in trials)

    def _check_parts(self, aligned: Floats, whole_score: float) -> Move | None:
        """Says why the move is more than a shift, which puts every part back in its place."""
        likely = [(np.zeros(2, np.float32), self._slip - 1)]
        in_place = surely_in_place = astray = 0
        for pattern, tile in self._parts:
            part = pattern.find(aligned[tile], likely)
            slip, is_clear = float(abs(part.offset_xy).max()), part.score >= MIN_TILE_MATCH
            in_place += slip <= 1
            surely_in_place += is_clear and slip <= 1
            astray += is_clear and slip > self._slip - 0.5
            if astray == 2:
                return Move.TURNED
            if surely_in_place == 2 and not astray:
                return None  # Two parts far apart leave no room for a turn or a zoom.
        # A full lot at dusk is only faintly like an empty one, but is so in parts far apart.
        is_faint = whole_score < FAINT_MATCH and in_place < min(2, len(self._parts))
        return Move.ANOTHER_VIEW if is_faint else None


def _outer_tiles(centres: NDArray[np.float64]) -> list[tuple[slice, slice]]:
    """Tiles that hold spaces, spread as widely as can be: a turn or a zoom shows most there."""
    corners = np.unique(centres // TILE_WH, axis=0).astype(int) * TILE_WH
    corners = corners.clip(0, np.subtract(THUMB_WH, TILE_WH))
    chosen = [corners[0]]
    for _ in range(min(_MAX_TILES, len(corners)) - 1):
        distances = np.linalg.norm(corners[:, None] - np.array(chosen), axis=2).min(axis=1)
        chosen.append(corners[distances.argmax()])
    return [np.s_[y : y + TILE_WH[1], x : x + TILE_WH[0]] for x, y in chosen]
