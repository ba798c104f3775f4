"""Skipping the spaces that look as they did when they were last judged."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.wire.status import Probabilities
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.labels.looks import LOOK_LENGTH, looks_of
from parkstill_learning.labels.outlines import drawn_as_boxes

# An answer is kept for this many frames at most, so a wrong one cannot stick.
MAX_REUSES = 6
# Only an answer well clear of doubt is kept.
_SURE = 0.97
# The root mean square difference of two looks, and the most that brightness may have changed.
_MAX_CHANGE = 0.45
_MAX_GAIN = 1.6


class ReusingJudge:
    """Judges only the spaces that have changed, keeping under 2 KB for each.

    A space is compared with how it looked when it was judged, and not with the frame before, so
    slow changes add up and frames may come in any order.
    """

    _reuses: NDArray[np.int64]

    def __init__(
        self,
        crop: Callable[[Pixels, Layout], Pixels],
        predict: Callable[[Pixels, NDArray[np.bool_]], Probabilities],
    ) -> None:
        self._crop = crop
        self._predict = predict
        self._forget(None)

    def __call__(self, frame: Pixels, layout: Layout) -> Probabilities:
        if layout != self._layout:
            self._forget(layout)
        crops_nhwc = self._crop(frame, layout)
        looks, brightness = looks_of(crops_nhwc)
        stale = (
            ~is_confident(self._occupied, _SURE)
            | (self._reuses >= MAX_REUSES)
            | (np.sqrt(np.square(looks - self._looks).mean(axis=1)) > _MAX_CHANGE)
            | (np.abs(brightness - self._brightness) > np.log(_MAX_GAIN))
        )
        self._occupied[stale] = self._predict(crops_nhwc[stale], drawn_as_boxes(layout)[stale])
        self._looks[stale], self._brightness[stale] = looks[stale], brightness[stale]
        self._reuses = np.where(stale, 0, self._reuses + 1)
        return self._occupied.copy()

    def _forget(self, layout: Layout | None) -> None:
        spaces = len(layout.spaces) if layout else 0
        self._layout = layout
        self._occupied = np.full(spaces, np.nan, np.float32)
        self._looks = np.zeros((spaces, LOOK_LENGTH), np.float32)
        self._brightness = np.zeros(spaces, np.float32)
        self._reuses = np.zeros(spaces, np.int64)
