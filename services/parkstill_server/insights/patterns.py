"""When a lot is full: its typical week and its peaks, by the lot's own clocks."""

from datetime import date, datetime
from typing import Annotated, SupportsInt, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.camera_timeline import Instants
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
PEAK_EXAMPLE = {
    "hours_known": 22.5,
    "hours_above": 3.25,
    "peak_rate": 0.97,
    "peak_at": "2026-03-02T09:15:00Z",
}
RATE_EXAMPLE = {"occupancy_rate": 0.55, "coverage": 0.94, "closed_share": 0}
HOUR_EXAMPLE = {"weekday": 1, "hour": 0, **RATE_EXAMPLE}
DAY_EXAMPLE = {"date": "2026-03-02", "hours": 24, **PEAK_EXAMPLE, **RATE_EXAMPLE}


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


@example(**RANGE_EXAMPLE, hours=[HOUR_EXAMPLE])
class Week(LotRange):
    hours: list[WeekHour]


class Peak(TypedDict):
    hours_known: Annotated[float, Field(description="In quarter hours of at least 50% coverage.")]
    hours_above: Annotated[float, Field(description="Those of them above the threshold.")]
    peak_rate: Annotated[float | None, Field(description="Of the fullest of them.")]
    peak_at: datetime | None


class _Day(TypedDict):
    date: date
    hours: Annotated[float, Field(description="23 or 25 when the clocks change.")]


class DayPeak(_Day, Peak):
    occupancy_rate: Rate
    coverage: Coverage
    closed_share: ClosedShare


@example(**RANGE_EXAMPLE, **PEAK_EXAMPLE, threshold=0.85, days=[DAY_EXAMPLE])
class Peaks(LotRange, Peak):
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
    totals, closed = lot_totals(connection, lot.id, edges)
    return {**lot_range(lot, start, end), "hours": week_from(totals, closed, local)}


def peaks_of(connection: Connection, lot: Lot, start: int, end: int, threshold: float) -> Peaks:
    edges, local = local_quarters(start, end, lot.zone)
    totals, closed = lot_totals(connection, lot.id, edges)
    whole, days = peaks_from(totals, closed, edges, local, threshold)
    return {**lot_range(lot, start, end), "threshold": threshold, **whole, "days": days}


def week_from(quarters: Totals, closed: NDArray[np.int64], local: Instants) -> list[WeekHour]:
    """Sums quarter hours, given with their local times, into the hours of a week."""
    slots = (local // clock.HOUR + _FROM_MONDAY) % _HOURS_A_WEEK
    rates, coverage, shares = shares_by_group(quarters, closed, slots, _HOURS_A_WEEK)
    return [
        WeekHour(
            weekday=n // 24 + 1,
            hour=n % 24,
            occupancy_rate=rates[n],
            coverage=coverage[n],
            closed_share=shares[n],
        )
        for n in range(_HOURS_A_WEEK)
    ]


def peaks_from(
    totals: Totals, closed: NDArray[np.int64], edges: Instants, local: Instants, threshold: float
) -> tuple[Peak, list[DayPeak]]:
    """Returns the peak of some quarter hours, and of each local day among them."""
    lengths = np.diff(edges)
    dates, day_of = np.unique(local // clock.DAY, return_inverse=True)
    rates, coverage, shares = shares_by_group(totals, closed, day_of, len(dates))
    quarters_of = np.split(np.argsort(day_of, kind="stable"), np.bincount(day_of).cumsum()[:-1])
    days = [
        DayPeak(
            date=day,
            hours=_hours(lengths[own].sum()),
            **peak_of(totals[:, own], edges[own], lengths[own], threshold),
            occupancy_rate=rates[n],
            coverage=coverage[n],
            closed_share=shares[n],
        )
        for n, (day, own) in enumerate(
            zip(dates.astype("datetime64[D]").tolist(), quarters_of, strict=True)
        )
    ]
    return peak_of(totals, edges[:-1], lengths, threshold), days


def peak_of(totals: Totals, starts: Instants, lengths: Instants, threshold: float) -> Peak:
    known = totals[0] + totals[1]
    judged = (known > 0) & (known >= MIN_COVERAGE * totals[2])
    rates = np.divide(totals[0], known, out=np.full(len(known), -1.0), where=judged)
    top = rates.argmax()
    return {
        "hours_known": _hours(lengths @ judged),
        "hours_above": _hours(lengths @ (rates > threshold)),
        "peak_rate": round(float(rates[top]), 6) if judged[top] else None,
        "peak_at": clock.moment(int(starts[top])) if judged[top] else None,
    }


def shares_by_group(
    quarters: Totals, closed: NDArray[np.int64], groups: NDArray[np.integer], count: int
) -> tuple[list[float | None], list[float], list[float]]:
    """Returns each group's occupancy rate, coverage and closed share."""
    totals, closed_time = sum_groups(quarters, groups, count), np.bincount(groups, closed, count)
    rates, coverage = rates_of(totals)
    shares = (closed_time / (closed_time + totals[2]).clip(1)).round(6)
    return rates.tolist(), coverage.tolist(), shares.tolist()


def _hours(milliseconds: SupportsInt) -> float:
    return round(int(milliseconds) / clock.HOUR, 3)
