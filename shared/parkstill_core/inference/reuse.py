"""Skipping the spaces that look as they did when they were last judged."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from parkstill_core.inference.looks import looks_of, root_mean_square
from parkstill_core.inference.smoothing import LOOK_SECONDS
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.wire.status import Probabilities

# An answer is kept for this many frames, or for this long if they come fast. So a wrong one
# cannot stick.
MAX_REUSES = 6
MAX_AGE_SECONDS = 120
# Only an answer well clear of doubt is kept so. Another is kept only for what smoothing counts as
# one look, and through half as much change.
_SURE = 0.97
# The root mean square difference of two looks, and the most that brightness may have changed.
_MAX_CHANGE = 0.45
_MAX_GAIN = 1.6


class ReusingJudge:
    """Judges only the spaces that have changed, keeping under 2 KB for each.

    A space is compared with how it looked when it was judged, and not with the frame before, so
    slow changes add up and frames may come in any order.
    """

    def __init__(
        self,
        glance: Callable[[Pixels, Layout], Pixels],
        judge_some: Callable[[Pixels, Layout, NDArray[np.bool_]], Probabilities],
        max_slow_change: float = _MAX_CHANGE,
    ) -> None:
        """`glance` crops every space, however roughly. `judge_some` judges the ones chosen.

        An answer older than `MAX_AGE_SECONDS` is kept through no more than `max_slow_change`.
        """
        self._max_slow_change = max_slow_change
        self._glance = glance
        self._judge_some = judge_some
        self._layout: Layout | None = None
        self.seconds_apart = math.inf
        """How long after the last frame the next was taken, if the caller knows."""

    def __call__(self, frame: Pixels, layout: Layout) -> Probabilities:
        looks, brightness = looks_of(self._glance(frame, layout))
        if layout is not self._layout and layout != self._layout:
            self._occupied = np.full(len(looks), 0.5, np.float32)
            self._reuses, self._ages = np.zeros(len(looks), np.int64), np.full(len(looks), np.inf)
            self._looks, self._brightness = looks, brightness
        self._layout = layout
        self._reuses += 1
        self._ages += max(self.seconds_apart, 0.1)
        change = root_mean_square(looks - self._looks)
        is_kept = np.where(
            np.abs(self._occupied - 0.5) > _SURE - 0.5,
            (self._ages < MAX_AGE_SECONDS) & (change <= _MAX_CHANGE)
            | (self._reuses <= MAX_REUSES) & (change <= self._max_slow_change),
            (self._ages < LOOK_SECONDS) & (change <= _MAX_CHANGE / 2),
        )
        stale = ~is_kept | (np.abs(brightness - self._brightness) > math.log(_MAX_GAIN))
        if stale.any():
            self._occupied[stale] = self._judge_some(frame, layout, stale)
            self._looks[stale], self._brightness[stale] = looks[stale], brightness[stale]
            self._reuses[stale] = self._ages[stale] = 0
        return self._occupied.copy()
