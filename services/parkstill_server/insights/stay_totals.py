"""Totals of stays, which add up over days and lots, and the figures that follow from them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from typing import Annotated, Any, NamedTuple, Self, TypedDict
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from parkstill_server.base import clock
from parkstill_server.insights.charging import ChargingPeriods, charging_hours_of
from parkstill_server.insights.sessions import FOLLOWED, ONGOING, Stays
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE
from parkstill_server.occupancy.totals import LotReports, totals_of
from parkstill_server.sites.lots import Lot

BIN_MINUTES = (0, 15, 30, 60, 120, 240, 480, 1440)
SUM_TYPE, MINUTE_TYPE = np.dtype("<f8"), np.dtype("<u2")
_LENGTHS = FOLLOWED // clock.MINUTE + 1
_DAYS_AT_ONCE = 31
STAYS_EXAMPLE = {
    "arrivals": 5120,
    "complete": 4870,
    "cut_by_outage": 310,
    "over_two_days": 4,
    "mean_minutes": 88.5,
    "median_minutes": 71,
    "p90_minutes": 185,
    "charging_turnover": 3.4,
    "judged": 4100,
    "overstays": 492,
    "overstay_rate": 0.12,
}


class _Sums(NamedTuple):
    """What is summed, in the order in which it is stored."""

    arrivals: Any
    complete: Any
    cut_by_outage: Any
    over_two_days: Any
    minutes: Any
    charging_arrivals: Any
    judged: Any
    overstays: Any
    known_days: Any
    charging_days: Any
    """Spaces seen × the share of the day's charging hours for which they were."""


SUMS = len(_Sums._fields)
WholeMinutes = Annotated[int | None, Field(description="Of complete stays, rounded down.")]


class DwellBin(TypedDict):
    from_minutes: int
    to_minutes: int | None
    sessions: Annotated[int, Field(description="Complete ones.")]


class StayFigures(TypedDict):
    """All are null where no camera saw anything, as in a lot that barriers count."""

    arrivals: int | None
    complete: Annotated[int | None, Field(description="Seen from arrival to departure.")]
    cut_by_outage: int | None
    over_two_days: Annotated[int | None, Field(description="Followed no further.")]
    mean_minutes: float | None
    median_minutes: WholeMinutes
    p90_minutes: WholeMinutes
    charging_turnover: Annotated[
        float | None, Field(description="Arrivals per space in a day's charging hours.")
    ]
    judged: Annotated[
        int | None,
        Field(description="Stays under a time limit, seen to arrive and to leave or pass it."),
    ]
    overstays: int | None
    overstay_rate: Annotated[float | None, Field(description="Overstays over judged stays.")]


class DayStays(NamedTuple):
    """The stays that began on one local day, or in a part of it."""

    day: int
    sums: NDArray[np.float64]
    minutes: NDArray[np.uint16]
    """The length of each complete one, rounded down."""


@dataclass
class StayTotals:
    sums: NDArray[np.float64] = field(default_factory=lambda: np.zeros(SUMS))
    lengths: NDArray[np.int64] = field(default_factory=lambda: np.zeros(_LENGTHS, np.int64))
    """How many complete stays lasted each whole number of minutes."""

    def add(self, sums: NDArray[np.float64], minutes: NDArray[np.uint16]) -> None:
        self.sums += sums
        self.lengths += np.bincount(minutes, minlength=_LENGTHS)

    def __iadd__(self, other: StayTotals) -> Self:
        self.sums += other.sums
        self.lengths += other.lengths
        return self

    def figures(self) -> StayFigures:
        sums = _Sums(*self.sums.tolist())

        def whole(count: float) -> int | None:
            return round(count) if sums.known_days else None

        median = p90 = None
        if sums.complete:
            ranks = [sums.complete / 2, sums.complete * 9 / 10]
            median, p90 = np.searchsorted(self.lengths.cumsum(), ranks).tolist()
        return {
            "arrivals": whole(sums.arrivals),
            "complete": whole(sums.complete),
            "cut_by_outage": whole(sums.cut_by_outage),
            "over_two_days": whole(sums.over_two_days),
            "mean_minutes": _ratio(sums.minutes, sums.complete, 3),
            "median_minutes": median,
            "p90_minutes": p90,
            "charging_turnover": _ratio(sums.charging_arrivals, sums.charging_days, 3),
            "judged": whole(sums.judged),
            "overstays": round(sums.overstays) if sums.judged else None,
            "overstay_rate": _ratio(sums.overstays, sums.judged, 6),
        }

    def bins(self) -> list[DwellBin]:
        return dwell_bins(np.add.reduceat(self.lengths, BIN_MINUTES).tolist())


def dwell_bins(counts: Sequence[int]) -> list[DwellBin]:
    return [
        {"from_minutes": low, "to_minutes": high, "sessions": count}
        for low, high, count in zip(BIN_MINUTES, (*BIN_MINUTES[1:], None), counts, strict=True)
    ]


def local_day(at: int, zone: ZoneInfo) -> int:
    """Returns the number of the local date, counted from 1970."""
    return clock.instant(clock.moment(at).astimezone(zone).replace(tzinfo=UTC)) // clock.DAY


def local_midnight(day: int, zone: ZoneInfo) -> int:
    return clock.instant(clock.moment(day * clock.DAY).replace(tzinfo=zone))


def stays_by_day(
    lot: Lot,
    reports: LotReports,
    start: int,
    end: int,
    is_wanted: Callable[[str], bool] | None = None,
) -> Iterator[DayStays]:
    """Works out the stays that began in a range from the lot's changes, a local day at a time."""
    end = min(end, clock.now())
    if start >= end:
        return
    first, last = local_day(start, lot.zone), local_day(end - 1, lot.zone)
    cuts = [start, *(local_midnight(day + 1, lot.zone) for day in range(first, last)), end]
    for n in range(0, last - first + 1, _DAYS_AT_ONCE):
        own = np.array(cuts[n : n + _DAYS_AT_ONCE + 1])
        stays = Stays.between(reports, int(own[0]), int(own[-1]), is_wanted)
        yield from _by_day(lot, stays, own, first + n)


def _by_day(lot: Lot, stays: Stays, cuts: NDArray[np.int64], first: int) -> Iterator[DayStays]:
    days = len(cuts) - 1
    periods = ChargingPeriods.between(lot, int(cuts[0]), int(cuts[-1]) + FOLLOWED)
    # Every stay is followed for as long, so a day's totals are the same in any range.
    ends = np.minimum(stays.end, stays.start + FOLLOWED)
    is_long = (stays.end > ends) | (
        (stays.end == stays.start + FOLLOWED) & (stays.after == ONGOING)
    )
    complete = stays.complete & ~is_long
    judged = overstayed = np.zeros(len(ends), bool)
    if lot.time_limit_minutes:
        reached = periods.limit_reached(stays.start, lot.time_limit_minutes * clock.MINUTE)
        overstayed = stays.arrived & (ends > reached)
        judged = overstayed | (complete & (ends > periods.next_from(stays.start)))
    day_of = cuts.searchsorted(stays.start, "right") - 1

    def daily(weights: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(day_of, weights, days)

    points = np.union1d(cuts, np.concatenate(periods).clip(cuts[0], cuts[-1]))
    known = totals_of(stays.changes, points, _is_known)[0]
    point_day = np.searchsorted(cuts, points[:-1], "right") - 1
    charged = np.bincount(point_day, known * periods.include(points[:-1]), days)
    weekdays = (first + 3 + np.arange(days)) % 7  # 1970 began on a Thursday.
    charging_minutes = charging_hours_of(lot).minutes().reshape(7, -1).sum(1)[weekdays]
    sums = _Sums(
        arrivals=daily(stays.arrived),
        complete=daily(complete),
        cut_by_outage=daily(np.where(is_long, stays.began_in_outage, stays.cut_by_outage)),
        over_two_days=daily(is_long),
        minutes=daily(stays.minutes * complete),
        charging_arrivals=daily(stays.arrived & periods.include(stays.start)),
        judged=daily(judged),
        overstays=daily(overstayed),
        known_days=np.bincount(point_day, known, days) / clock.DAY,
        charging_days=charged / (charging_minutes.clip(1) * clock.MINUTE),
    )
    minutes, day_of = stays.minutes[complete].astype(MINUTE_TYPE), day_of[complete]
    for n, row in enumerate(np.array(sums, SUM_TYPE).T):
        yield DayStays(first + n, row, minutes[day_of == n])


def _is_known(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array([(codes == EMPTY_CODE) | (codes == OCCUPIED_CODE)], np.int64)


def _ratio(part: float, whole: float, digits: int) -> float | None:
    return round(part / whole, digits) if whole else None
