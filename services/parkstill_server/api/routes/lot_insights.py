"""Routes for one lot over time: its typical week, peaks, sessions and dwell times."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPEN_LOT, READER, CallerDep
from parkstill_server.api.parameters import AFTER, Limit, Threshold, When
from parkstill_server.auth.callers import Role
from parkstill_server.base.fields import Id, Page
from parkstill_server.insights.disclosure import published_dwell, widened
from parkstill_server.insights.dwell import Dwell, dwell_of
from parkstill_server.insights.patterns import DayPeak, Peaks, Week, WeekHour, peaks_of, week_of
from parkstill_server.insights.sessions import MAX_SESSION_DAYS, Session, sessions_of
from parkstill_server.insights.stay_totals import DwellBin
from parkstill_server.occupancy.buckets import MAX_DAYS, time_range
from parkstill_server.sites.lots import get_lot

router = APIRouter(
    prefix="/v1/lots/{lot_id}", tags=["Over time"], dependencies=[OPEN_LOT], responses=ALSO_CSV
)

# The usual range and the longest, in days.
_PATTERN_DAYS = (28, MAX_DAYS)
_SESSION_DAYS = (7, MAX_SESSION_DAYS)


@router.get("/week", response_model=Week)
def week(
    backend: BackendDep, reply: Reply, lot_id: Id, start: When = None, end: When = None
) -> Response:
    """Returns the typical week, by local hour. By default over 28 days."""
    with backend.database.read() as connection:
        lot = get_lot(connection, lot_id)
        found = week_of(connection, lot, *time_range(start, end, lot.zone, *_PATTERN_DAYS))
    return reply.summary(f"{lot_id}-week", WeekHour, found["hours"], found)


@router.get("/peaks", response_model=Peaks)
def peaks(
    backend: BackendDep,
    reply: Reply,
    lot_id: Id,
    start: When = None,
    end: When = None,
    threshold: Threshold = 0.85,
) -> Response:
    """Returns each local day's peak and its hours above the threshold. By default 28 days."""
    with backend.database.read() as connection:
        lot = get_lot(connection, lot_id)
        first, last = time_range(start, end, lot.zone, *_PATTERN_DAYS)
        found = peaks_of(connection, lot, first, last, threshold)
    return reply.summary(f"{lot_id}-peaks", DayPeak, found["days"], found)


@router.get("/sessions", dependencies=[READER], response_model=list[Session])
def sessions(
    backend: BackendDep,
    reply: Reply,
    lot_id: Id,
    start: When = None,
    end: When = None,
    after: Annotated[str | None, Query(description=AFTER)] = None,
    limit: Limit = 1000,
) -> Response:
    """Returns the stays that began in the range, oldest first. By default 7 days, and at most 31.

    A stay shorter than the time between reports may be missed, and two cars that swap between
    reports are one stay.
    """
    page = reply.extent(Page(after, limit))
    with backend.database.read() as connection:
        zone = get_lot(connection, lot_id).zone
        rows = sessions_of(connection, lot_id, *time_range(start, end, zone, *_SESSION_DAYS), page)
    return reply.table(f"{lot_id}-sessions", Session, rows, page)


@router.get("/dwell", response_model=Dwell)
def dwell(
    backend: BackendDep,
    caller: CallerDep,
    reply: Reply,
    lot_id: Id,
    start: When = None,
    end: When = None,
) -> Response:
    """Returns dwell times and turnover. By default over 7 days, and at most 31."""
    with backend.database.read() as connection:
        lot = get_lot(connection, lot_id)
        span = time_range(start, end, lot.zone, *_SESSION_DAYS)
        if caller.role is Role.PUBLIC:
            found = published_dwell(dwell_of(connection, lot, *widened(*span, lot.zone, "days")))
        else:
            found = dwell_of(connection, lot, *span)
    return reply.summary(f"{lot_id}-dwell", DwellBin, found["bins"], found)
