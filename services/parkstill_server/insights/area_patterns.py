"""An area's history, typical week, peaks and stays: the same figures as a lot's, over many."""

from datetime import datetime
from typing import TypedDict

from sqlalchemy import Connection

from parkstill_core.errors import InputError
from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.insights.overstays import NO_PROOF
from parkstill_server.insights.patterns import (
    DAY_EXAMPLE,
    HOUR_EXAMPLE,
    PEAK_EXAMPLE,
    DayPeak,
    Peak,
    WeekHour,
    peaks_from,
    week_from,
)
from parkstill_server.insights.stay_rollups import stays_of_lots
from parkstill_server.insights.stay_totals import STAYS_EXAMPLE, DwellBin, StayFigures, StayTotals
from parkstill_server.occupancy.areas import (
    AREA_EXAMPLE,
    Area,
    AreaName,
    area_totals,
    totals_of_lots,
)
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.history import BUCKET_EXAMPLE, Bucket, buckets_from

MAX_LOT_BUCKETS = 200_000
RANGE_EXAMPLE = {
    "area": AREA_EXAMPLE,
    "timezone": "Europe/Rome",
    "start": "2026-03-01T23:00:00Z",
    "end": "2026-03-02T23:00:00Z",
}
BINS_EXAMPLE = [{"from_minutes": 60, "to_minutes": 120, "sessions": 1480}]


class AreaRange(TypedDict):
    area: AreaName
    timezone: str
    start: datetime
    end: datetime


class _OfLot(TypedDict):
    lot: str


@example(lot="station", **BUCKET_EXAMPLE)
class LotBucket(_OfLot, Bucket):
    pass


@example(**RANGE_EXAMPLE, buckets=[BUCKET_EXAMPLE])
class AreaHistory(AreaRange):
    buckets: list[Bucket] | list[LotBucket]


@example(**RANGE_EXAMPLE, hours=[HOUR_EXAMPLE])
class AreaWeek(AreaRange):
    hours: list[WeekHour]


@example(**RANGE_EXAMPLE, **PEAK_EXAMPLE, threshold=0.85, days=[DAY_EXAMPLE])
class AreaPeaks(AreaRange, Peak):
    threshold: float
    days: list[DayPeak]


@example(**RANGE_EXAMPLE, **STAYS_EXAMPLE, note=NO_PROOF, bins=BINS_EXAMPLE)
class AreaStays(AreaRange, StayFigures):
    note: str
    bins: list[DwellBin]


def area_history(connection: Connection, area: Area, edges: Instants, by_lot: bool) -> AreaHistory:
    about = _range(area, int(edges[0]), int(edges[-1]))
    if not by_lot:
        return {**about, "buckets": buckets_from(*area_totals(connection, area, edges), edges)}
    if len(area.lots) * (len(edges) - 1) > MAX_LOT_BUCKETS:
        raise InputError(
            f"that is over {MAX_LOT_BUCKETS:,} rows: use a longer step or a shorter range"
        )
    buckets = [
        LotBucket(lot=lot.id, **bucket)
        for lot, totals in zip(area.lots, totals_of_lots(connection, area, edges), strict=True)
        for bucket in buckets_from(*totals, edges)
    ]
    return {**about, "buckets": buckets}


def area_week(connection: Connection, area: Area, start: int, end: int) -> AreaWeek:
    edges, local = local_quarters(start, end, area.zone)
    hours = week_from(*area_totals(connection, area, edges), local)
    return {**_range(area, start, end), "hours": hours}


def area_peaks(
    connection: Connection, area: Area, start: int, end: int, threshold: float
) -> AreaPeaks:
    edges, local = local_quarters(start, end, area.zone)
    whole, days = peaks_from(*area_totals(connection, area, edges), edges, local, threshold)
    return {**_range(area, start, end), "threshold": threshold, **whole, "days": days}


def area_stays(connection: Connection, area: Area, start: int, end: int) -> AreaStays:
    totals = StayTotals()
    for own in stays_of_lots(connection, area, start, end):
        totals += own
    return {**_range(area, start, end), **totals.figures(), "note": NO_PROOF, "bins": totals.bins()}


def _range(area: Area, start: int, end: int) -> AreaRange:
    times = clock.moment(start), clock.moment(end)
    return {"area": area.about, "timezone": area.zone.key, "start": times[0], "end": times[1]}
