"""A lot's charging hours as spans of time, and when a stay passes its time limit."""

from functools import lru_cache
from typing import NamedTuple, Self
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from parkstill_server.base import clock
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.rollups import QUARTER
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.sites.hours import WeeklyHours, parse_hours
from parkstill_server.sites.lots import Lot


def charging_hours_of(lot: Lot) -> WeeklyHours:
    return parse_hours(lot.charging_hours or lot.opening_hours or "24/7")


class ChargingPeriods(NamedTuple):
    """The unbroken spans of charging in a range. One more at `NEVER` follows any time."""

    starts: Instants
    ends: Instants

    @classmethod
    def between(cls, lot: Lot, start: int, end: int) -> Self:
        steps = _steps(charging_hours_of(lot), lot.zone, start // QUARTER, end // QUARTER)
        return cls(np.append(steps[::2], NEVER), np.append(steps[1::2], 2 * NEVER))

    def next_from(self, times: Instants) -> Instants:
        """Returns the first moment of charging at or after each time."""
        return np.maximum(times, self.starts[np.searchsorted(self.ends, times, "right")])

    def include(self, times: Instants) -> NDArray[np.bool_]:
        return np.equal(self.next_from(times), times)

    def limit_reached(self, arrivals: Instants, limit: int) -> Instants:
        """Returns when a car that stays will have used up `limit`. Each period starts it afresh."""
        period = np.searchsorted(self.ends, arrivals, "right")
        in_first = np.maximum(arrivals, self.starts[period]) + limit
        long_enough = np.flatnonzero(self.ends - self.starts > limit)
        later = np.searchsorted(long_enough, period, "right").clip(max=len(long_enough) - 1)
        in_later = self.starts[long_enough[later]] + limit
        return np.where(in_first < self.ends[period], in_first, in_later)


@lru_cache(maxsize=256)  # A city's lots share a few sets of hours.
def _steps(hours: WeeklyHours, zone: ZoneInfo, first_quarter: int, last_quarter: int) -> Instants:
    """Returns the moments at which the hours begin and end, by turns."""
    start = first_quarter * QUARTER
    local = local_quarters(start, (last_quarter + 1) * QUARTER, zone)[1]
    within = hours.include((local[:, None] + np.arange(0, QUARTER, clock.MINUTE)).ravel())
    return start + np.flatnonzero(np.diff(within, prepend=False, append=False)) * clock.MINUTE
