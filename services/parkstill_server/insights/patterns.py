"""When a lot is full: its typical week and its peaks, by the lot's own clocks."""

from datetime import date, datetime
from typing import Annotated, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.closed_time import closed_totals
from parkstill_server.occupancy.history import ClosedShare, Coverage, Rate, rates_of
from parkstill_server.occupancy.lot_totals import lot_totals
from parkstill_server.occupancy.totals import Totals
from parkstill_server.sites.lots import Lot

# With less of the lot in view, a full corner would pass for a full lot.
MIN_COVERAGE = 0.5
_HOURS_A_WEEK = 7 * 24
_FROM_MONDAY = 3 * 24  # 1970 began on a Thursday.
RANGE_EXAMPLE = {
    "lot": "station",
    "timezone": "Europe/Rome",
    "start": "2026-03-01T23:00:00Z",
    "end": "2026-03-02T23:00:00Z",
}
_PEAK_EXAMPLE = {
    "hours_known": 22.5,
    "hours_above": 3.25,
    "peak_rate": 0.97,
    "peak_at": "2026-03-02T09:15:00Z",
}
_RATE_EXAMPLE = {"occupancy_rate": 0.55, "coverage": 0.94}


class LotRange(TypedDict):
    lot: str
    timezone: str
    start: datetime
    end: datetime


class WeekHour(TypedDict):
    weekday: Annotated[int, Field(description="1 for Monday to 7 for Sunday.")]
    hour: int
    occupancy_rate: Rate
    coverage: Coverage
    closed_share: ClosedShare


@example(**RANGE_EXAMPLE, hours=[{"weekday": 1, "hour": 0, **_RATE_EXAMPLE, "closed_share": 0}])
class Week(LotRange):
    hours: list[WeekHour]


class _Peak(TypedDict):
    hours_known: Annotated[float, Field(description="In quarter hours of at least 50% coverage.")]
    hours_above: Annotated[float, Field(description="Those of them above the threshold.")]
    peak_rate: Annotated[float | None, Field(description="Of the fullest of them.")]
    peak_at: datetime | None


class _Day(TypedDict):
    date: date
    hours: Annotated[float, Field(description="23 or 25 when the clocks change.")]


class DayPeak(_Day, _Peak):
    occupancy_rate: Rate
    coverage: Coverage


@example(
    **RANGE_EXAMPLE,
    **_PEAK_EXAMPLE,
    threshold=0.85,
    days=[{"date": "2026-03-02", "hours": 24, **_PEAK_EXAMPLE, **_RATE_EXAMPLE}],
)
class Peaks(LotRange, _Peak):
    threshold: float
    days: list[DayPeak]


def lot_range(lot: Lot, start: int, end: int) -> LotRange:
    times = clock.moment(start), clock.moment(end)
    return {"lot": lot.id, "timezone": lot.timezone, "start": times[0], "end": times[1]}


def sum_groups(totals: Totals, groups: NDArray[np.integer], count: int) -> Totals:
    summed = np.zeros((count, 3), np.int64)
    np.add.at(summed, groups, totals.T)
    return summed.T


def week_of(connection: Connection, lot: Lot, start: int, end: int) -> Week:
    edges, local = local_quarters(start, end, lot.zone)
    slots = (local // clock.HOUR + _FROM_MONDAY) % _HOURS_A_WEEK
    totals = sum_groups(lot_totals(connection, lot.id, edges), slots, _HOURS_A_WEEK)
    rates, coverage = (column.tolist() for column in rates_of(totals))
    closed = np.bincount(slots, closed_totals(connection, lot.id, edges), _HOURS_A_WEEK)
    shares = (closed / (closed + totals[2]).clip(1)).round(6).tolist()
    hours = [
        WeekHour(
            weekday=n // 24 + 1,
            hour=n % 24,
            occupancy_rate=rates[n],
            coverage=coverage[n],
            closed_share=shares[n],
        )
        for n in range(_HOURS_A_WEEK)
    ]
    return {**lot_range(lot, start, end), "hours": hours}


def peaks_of(connection: Connection, lot: Lot, start: int, end: int, threshold: float) -> Peaks:
    edges, local = local_quarters(start, end, lot.zone)
    totals = lot_totals(connection, lot.id, edges)
    hours = np.diff(edges) / clock.HOUR
    known = totals[0] + totals[1]
    judged = (known > 0) & (known >= MIN_COVERAGE * totals[2])
    rates = np.where(judged, totals[0] / known.clip(1), -1)

    def peak(quarters: NDArray[np.intp]) -> _Peak:
        top = quarters[rates[quarters].argmax()]
        return {
            "hours_known": round(float(hours[quarters] @ judged[quarters]), 3),
            "hours_above": round(float(hours[quarters] @ (rates[quarters] > threshold)), 3),
            "peak_rate": round(float(rates[top]), 6) if judged[top] else None,
            "peak_at": clock.moment(int(edges[top])) if judged[top] else None,
        }

    dates, day_of = np.unique(local // clock.DAY, return_inverse=True)
    day_rates, coverage = rates_of(sum_groups(totals, day_of, len(dates)))
    quarters_of = np.split(np.argsort(day_of, kind="stable"), np.bincount(day_of).cumsum())
    days = [
        DayPeak(
            date=day,
            hours=round(float(hours[quarters_of[n]].sum()), 3),
            **peak(quarters_of[n]),
            occupancy_rate=day_rates[n],
            coverage=float(coverage[n]),
        )
        for n, day in enumerate(dates.astype("datetime64[D]").tolist())
    ]
    whole = peak(np.arange(len(hours)))
    return {**lot_range(lot, start, end), "threshold": threshold, **whole, "days": days}
