"""A parking study: every figure of an area over a period, and perhaps over a second one."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from itertools import groupby
from typing import Annotated, Literal, Self, TypedDict
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.insights.area_patterns import BINS_EXAMPLE
from parkstill_server.insights.charging import charging_hours_of
from parkstill_server.insights.overstays import NO_PROOF
from parkstill_server.insights.patterns import (
    DAY_EXAMPLE,
    HOUR_EXAMPLE,
    PEAK_EXAMPLE,
    RATE_EXAMPLE,
    DayPeak,
    Peak,
    WeekHour,
    peak_of,
    peaks_from,
    shares_by_group,
    week_from,
)
from parkstill_server.insights.stay_rollups import stays_of_lots
from parkstill_server.insights.stay_totals import STAYS_EXAMPLE, DwellBin, StayFigures, StayTotals
from parkstill_server.occupancy.areas import AREA_EXAMPLE, Area, AreaName, totals_of_lots
from parkstill_server.occupancy.buckets import local_quarters
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.history import ClosedShare, Coverage, Rate
from parkstill_server.occupancy.lot_totals import Closed
from parkstill_server.occupancy.totals import Totals
from parkstill_server.sites.hours import WeeklyHours, parse_hours
from parkstill_server.sites.lots import Lot, Placement

During = Literal["all", "opening_hours", "charging_hours"]
Days = Literal["weekdays", "saturday", "sunday"]
_DAYS: tuple[Days, ...] = ("weekdays", "saturday", "sunday")
_FIGURES_EXAMPLE = {
    "spaces": 640,
    "occupancy_rate": 0.61,
    "coverage": 0.94,
    "closed_share": 0.01,
    **PEAK_EXAMPLE,
    **STAYS_EXAMPLE,
}
_PLACE_EXAMPLE = {
    "lot": "station",
    "name": "Station square",
    "district": "Centre",
    "placement": "off_street",
    "latitude": 43.7189,
    "longitude": 10.4229,
    "time_limit_minutes": 120,
}
_PERIOD_EXAMPLE = {
    "start": "2025-12-31T23:00:00Z",
    "end": "2026-03-31T22:00:00Z",
    "whole": _FIGURES_EXAMPLE,
    "hours": [{"days": "weekdays", "hour": 9, **RATE_EXAMPLE}],
    "week": [HOUR_EXAMPLE],
    "days": [DAY_EXAMPLE],
    "bins": BINS_EXAMPLE,
    "districts": [{"district": "Centre", "lots": 1, **_FIGURES_EXAMPLE}],
    "lots": [_PLACE_EXAMPLE | _FIGURES_EXAMPLE],
}


class _Use(TypedDict):
    spaces: Annotated[int, Field(description="The most that it had, open or closed.")]
    occupancy_rate: Rate
    coverage: Coverage
    closed_share: ClosedShare


class Figures(_Use, Peak, StayFigures):
    pass


class _Place(TypedDict):
    lot: str
    name: str
    district: str | None
    placement: Placement
    latitude: float | None
    longitude: float | None
    time_limit_minutes: int | None


class LotFigures(_Place, Figures):
    pass


class _District(TypedDict):
    district: Annotated[str | None, Field(description="Null for the lots that are in none.")]
    lots: int


class DistrictFigures(_District, Figures):
    pass


class DayHour(TypedDict):
    days: Days
    hour: int
    occupancy_rate: Rate
    coverage: Coverage
    closed_share: ClosedShare


class Period(TypedDict):
    start: datetime
    end: datetime
    whole: Figures
    hours: list[DayHour]
    week: list[WeekHour]
    days: list[DayPeak]
    bins: list[DwellBin]
    districts: list[DistrictFigures]
    lots: list[LotFigures]


@example(
    area=AREA_EXAMPLE,
    city="Pisa",
    timezone="Europe/Rome",
    made_at="2026-04-07T09:00:00Z",
    threshold=0.85,
    during="all",
    notes=[NO_PROOF],
    period=_PERIOD_EXAMPLE,
    against=_PERIOD_EXAMPLE | {"start": "2024-12-31T23:00:00Z", "end": "2025-03-31T22:00:00Z"},
)
class Study(TypedDict):
    area: AreaName
    city: str
    timezone: str
    made_at: datetime
    threshold: float
    during: During
    notes: Annotated[list[str], Field(description="What a reader must know of these figures.")]
    period: Period
    against: Period | None


@dataclass
class _Sum:
    """What some lots come to: their quarter hours, and their stays."""

    totals: Totals
    closed: Closed
    stays: StayTotals = field(default_factory=StayTotals)

    @classmethod
    def empty(cls, quarters: int) -> Self:
        return cls(np.zeros((3, quarters), np.int64), np.zeros(quarters, np.int64))

    def __iadd__(self, other: _Sum) -> Self:
        self.totals += other.totals
        self.closed += other.closed
        self.stays += other.stays
        return self

    def figures(self, edges: Instants, lengths: Instants, threshold: float) -> Figures:
        occupied, empty, capacity = self.totals.sum(1).tolist()
        known, closed = occupied + empty, int(self.closed.sum())
        return {
            "spaces": round(((self.totals[2] + self.closed) / lengths).max()),
            "occupancy_rate": round(occupied / known, 6) if known else None,
            "coverage": round(known / max(capacity, 1), 6),
            "closed_share": round(closed / max(capacity + closed, 1), 6),
            **peak_of(self.totals, edges[:-1], lengths, threshold),
            **self.stays.figures(),
        }


def study_of(
    connection: Connection,
    area: Area,
    city: str,
    span: tuple[int, int],
    against_span: tuple[int, int] | None,
    threshold: float,
    during: During,
) -> Study:
    work_out = partial(_period, connection, area, threshold, during)
    period, against = work_out(*span), work_out(*against_span) if against_span else None
    return {
        "area": area.about,
        "city": city,
        "timezone": area.zone.key,
        "made_at": clock.moment(clock.now()),
        "threshold": threshold,
        "during": during,
        "notes": list(_notes(area, period, against, threshold, during)),
        "period": period,
        "against": against,
    }


def _period(
    connection: Connection, area: Area, threshold: float, during: During, start: int, end: int
) -> Period:
    edges, local = local_quarters(start, end, area.zone)
    figures = partial(_Sum.figures, edges=edges, lengths=np.diff(edges), threshold=threshold)
    whole = _Sum.empty(len(local))
    lots: list[LotFigures] = []
    districts: list[DistrictFigures] = []
    each_lot = zip(area.lots, _sums_of_lots(connection, area, edges, during), strict=True)
    for district, members in groupby(each_lot, lambda pair: pair[0].district):
        summed, before = _Sum.empty(len(local)), len(lots)
        for lot, own in members:
            lots.append({**_place(lot), **figures(own)})
            summed += own
        districts.append({"district": district, "lots": len(lots) - before, **figures(summed)})
        whole += summed
    return {
        "start": clock.moment(start),
        "end": clock.moment(end),
        "whole": figures(whole),
        "hours": _hours_of_day(whole.totals, whole.closed, local),
        "week": week_from(whole.totals, whole.closed, local),
        "days": peaks_from(whole.totals, whole.closed, edges, local, threshold)[1],
        "bins": whole.stays.bins(),
        "districts": districts,
        "lots": lots,
    }


def _sums_of_lots(
    connection: Connection, area: Area, edges: Instants, during: During
) -> Iterator[_Sum]:
    start, end = int(edges[0]), int(edges[-1])
    local_times = cache(lambda zone: local_quarters(start, end, zone)[1])

    @cache
    def studied(hours: WeeklyHours, zone: ZoneInfo) -> NDArray[np.bool_]:
        return hours.include(local_times(zone))

    totals_by_lot = totals_of_lots(connection, area, edges)
    stays_by_lot = stays_of_lots(connection, area, start, end)
    for lot, (totals, closed), stays in zip(area.lots, totals_by_lot, stays_by_lot, strict=True):
        if hours := _hours_studied(lot, during):
            within = totals * studied(hours, lot.zone)
            yield _Sum(within, closed + totals[2] - within[2], stays)
        else:
            yield _Sum(totals, closed, stays)


def _hours_studied(lot: Lot, during: During) -> WeeklyHours | None:
    if during == "charging_hours":
        return charging_hours_of(lot)
    return parse_hours(lot.opening_hours) if during != "all" and lot.opening_hours else None


def _place(lot: Lot) -> _Place:
    return {
        "lot": lot.id,
        "name": lot.name,
        "district": lot.district,
        "placement": lot.placement,
        "latitude": lot.latitude,
        "longitude": lot.longitude,
        "time_limit_minutes": lot.time_limit_minutes,
    }


def _hours_of_day(totals: Totals, closed: Closed, local: Instants) -> list[DayHour]:
    weekday = (local // clock.DAY + 3) % 7  # 1970 began on a Thursday.
    slots = (weekday - 4).clip(0) * 24 + local // clock.HOUR % 24
    rates, coverage, shares = shares_by_group(totals, closed, slots, 3 * 24)
    return [
        DayHour(
            days=_DAYS[n // 24],
            hour=n % 24,
            occupancy_rate=rates[n],
            coverage=coverage[n],
            closed_share=shares[n],
        )
        for n in range(3 * 24)
    ]


def _notes(
    area: Area, period: Period, against: Period | None, threshold: float, during: During
) -> Iterator[str]:
    yield (
        "Occupancy is the time for which spaces were occupied, over the time for which they were "
        "seen. Time that was not seen never counts as empty, and closed spaces are left out."
    )
    yield (
        f"Hours above {threshold * 100:g}% are counted by the quarter hour, and only while at "
        "least half of the spaces were seen. An area is above it only when its lots together are."
    )
    if any(_hours_studied(lot, during) for lot in area.lots):
        yield (
            f"Occupancy is for each lot's {during.replace('_', ' ')}, and the rest counts as "
            "closed. Stays are counted at any hour."
        )
    seen = [lot for lot in period["lots"] if lot["coverage"]]
    if closed := sum(lot["closed_share"] == 1 for lot in period["lots"]):
        yield f"Lots that were closed throughout this period: {closed} of {len(area.lots)}."
    if unseen := len(area.lots) - len(seen) - closed:
        yield f"Lots of which nothing was seen in this period: {unseen} of {len(area.lots)}."
    if counted := sum(lot["arrivals"] is None for lot in seen):
        yield (
            f"Lots with barrier counts and no camera: {counted} of {len(seen)}. They are in the "
            "occupancy, and not in the stays, turnover or overstays."
        )
    if period["whole"]["arrivals"] is not None:
        yield (
            "Lengths are of the stays that were seen from arrival to departure, within two days. "
            "A stay shorter than the time between reports may be missed, and outages cut long "
            "stays most. Turnover is arrivals per space in a day's charging hours."
        )
    if period["whole"]["overstay_rate"] is not None:
        yield f"Overstays are judged by today's time limits and charging hours. {NO_PROOF}"
    if against:
        pairs = zip(period["lots"], against["lots"], strict=True)
        if differing := sum(bool(now["coverage"]) != bool(then["coverage"]) for now, then in pairs):
            yield (
                f"Lots that were seen in only one of the two periods: {differing}. The totals "
                "do not compare like with like, so compare lot by lot."
            )
    if len({lot.timezone for lot in area.lots}) > 1:
        yield f"The lots are in several time zones. Days and hours are those of {area.zone.key}."
