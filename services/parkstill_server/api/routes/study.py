"""The route for a study of an area, as JSON or as a workbook."""

from datetime import timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Query, Response

from parkstill_core.errors import InputError
from parkstill_server.api.answers import as_json
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import READER
from parkstill_server.api.parameters import Threshold, When
from parkstill_server.api.routes.areas import USUAL_DAYS, AreaDep
from parkstill_server.base import clock
from parkstill_server.insights.study import During, Study, study_of
from parkstill_server.insights.study_workbook import MEDIA_TYPE, workbook_of
from parkstill_server.occupancy.buckets import MAX_DAYS, time_range
from parkstill_server.occupancy.rollups import QUARTER

router = APIRouter(prefix="/v1", tags=["Areas"], dependencies=[READER])

_WORKBOOK = {"schema": {"type": "string", "format": "binary"}}


@router.get("/study", response_model=Study, responses={200: {"content": {MEDIA_TYPE: _WORKBOOK}}})
def study(
    backend: BackendDep,
    area: AreaDep,
    start: When = None,
    end: When = None,
    against: Annotated[
        Literal["year_before"] | None, Query(description="Compare with the same dates then.")
    ] = None,
    against_start: When = None,
    against_end: When = None,
    during: Annotated[
        During, Query(description="The hours whose occupancy counts.")
    ] = "opening_hours",
    threshold: Threshold = 0.85,
    format: Literal["json", "xlsx"] = "json",
) -> Response:
    """Returns every figure of an area, its districts and its lots. By default over 28 days.

    To compare with another period, give `against`, or `against_start` and `against_end`.
    """
    span, other = _until_now(start, end, area.zone), None
    if bool(against_start) != bool(against_end) or (against and against_start):
        raise InputError("to compare, give against, or both against_start and against_end")
    if against:
        against_start, against_end = (_year_before(at, area.zone) for at in span)
    if against_start:
        other = _until_now(against_start, against_end, area.zone)
    city = backend.settings.city_name
    with backend.database.read() as connection:
        found = study_of(connection, area, city, span, other, threshold, during)
    if format == "json":
        return as_json(found)
    name = f"parking-study-{clock.moment(span[0]).astimezone(area.zone):%Y-%m-%d}.xlsx"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(workbook_of(found), media_type=MEDIA_TYPE, headers=headers)


def _until_now(start: str | None, end: str | None, zone: ZoneInfo) -> tuple[int, int]:
    """Reads a period and leaves out its future, which would count as not seen."""
    first, last = time_range(start, end, zone, USUAL_DAYS, MAX_DAYS)
    last = min(last, clock.now() // QUARTER * QUARTER)
    if first >= last:
        raise InputError("the period has not begun: a study is of the past")
    return first, last


def _year_before(at: int, zone: ZoneInfo) -> str:
    local = clock.moment(at).astimezone(zone).replace(tzinfo=None)
    # Counted from the month's first day, 29 February becomes 1 March.
    return (local.replace(year=local.year - 1, day=1) + timedelta(local.day - 1)).isoformat()
