"""Puts observations of any cadence on a grid of half hours that ends at the newest one.

The grid follows the lot's wall clock, as drivers do, so the same time yesterday is always 48
steps back, whether or not the clocks changed in between.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from parkstill_server.base import clock

STEP = 30 * clock.MINUTE
STEPS_A_DAY = clock.DAY // STEP
HISTORY_DAYS = 63
# A longer silence stays a gap. This one lets counts that come every three hours through.
_LONGEST_BRIDGE = 190 * clock.MINUTE
_JITTER = 8 * clock.MINUTE

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]


class Series(NamedTuple):
    """A lot's observations, oldest first."""

    at: Ints
    share: Floats
    """The occupied share of its spaces, from 0 to 1."""


@dataclass(frozen=True)
class Grid:
    end: int
    """The wall-clock time of the last step, which is the newest observation."""
    share: Floats
    """NaN in a gap."""
    is_observed: NDArray[np.bool_]
    """False where the share is only a line between observations further off."""

    @classmethod
    def of(cls, series: Series, zone: ZoneInfo) -> Self:
        times = wall_clock(series.at, zone)
        # Of an hour that the clocks repeat, the second pass is kept.
        kept = times < np.r_[np.minimum.accumulate(times[::-1])[-2::-1], times[-1] + 1]
        times, share = times[kept], series.share[kept]
        steps = times[-1] + STEP * np.arange(-HISTORY_DAYS * STEPS_A_DAY, 1)
        after = np.searchsorted(times, steps)
        before = (after - 1).clip(0)
        nearest = np.where(times[after] - steps <= steps - times[before], after, before)
        off_by, gap = abs(times[nearest] - steps), times[after] - times[before]
        is_observed = off_by < STEP // 2
        # A count that came a little early or late stands as it is, as the newest does. A line
        # would smooth its noise away, and past errors would look smaller than the next will be.
        stands = (off_by <= _JITTER) & (gap > STEP // 2)
        is_bridged = (after > 0) & (gap <= _LONGEST_BRIDGE) & ~stands
        unbridged = np.where(is_observed, share[nearest], np.nan)
        line = np.interp(steps, times, share)
        return cls(int(times[-1]), np.where(is_bridged, line, unbridged), is_observed)

    def at(self, steps: Ints) -> Floats:
        """Returns the shares at steps counted from the last, which is 0. NaN outside the grid."""
        inside = (-len(self.share) < steps) & (steps <= 0)
        return np.where(inside, self.share.take(steps + len(self.share) - 1, mode="clip"), np.nan)

    def observed_at(self, steps: Ints) -> NDArray[np.bool_]:
        is_observed = self.is_observed.take(steps + len(self.share) - 1, mode="clip")
        return is_observed & ~np.isnan(self.at(steps))


def wall_clock(instants: Ints, zone: ZoneInfo) -> Ints:
    """Adds to each instant its zone's offset. The instants are in order."""

    def offset(at: int) -> int:
        return clock.span(datetime.fromtimestamp(at // 1000, zone).utcoffset() or timedelta())

    first, last = int(instants[0]), int(instants[-1])
    # No zone changes its clocks and changes them back within a week, so halving finds each change.
    if len(instants) == 1 or (last - first < 7 * clock.DAY and offset(first) == offset(last)):
        return instants + offset(first)
    return np.concatenate([wall_clock(half, zone) for half in np.array_split(instants, 2)])
