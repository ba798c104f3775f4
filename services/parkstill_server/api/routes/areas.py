"""Routes for any area over time: the city, a district, a lot or a kind of space."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, READER, VisibleLots
from parkstill_server.api.parameters import Step, Threshold, When
from parkstill_server.base.fields import Id, Name
from parkstill_server.insights import area_patterns as figures
from parkstill_server.insights.area_patterns import AreaHistory, AreaPeaks, AreaStays, AreaWeek
from parkstill_server.insights.overstays import Overstay, Overstays, overstays_of
from parkstill_server.insights.patterns import DayPeak, WeekHour
from parkstill_server.insights.stay_totals import DwellBin
from parkstill_server.occupancy.areas import Area, Choice, find_area
from parkstill_server.occupancy.buckets import MAX_DAYS, bucket_edges, time_range
from parkstill_server.occupancy.history import Bucket
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.sites.districts import District, list_districts, rename_district
from parkstill_server.sites.lots import Placement

router = APIRouter(prefix="/v1", tags=["Areas"], dependencies=[READER])

USUAL_DAYS = 28
_range: Callable[..., tuple[int, int]] = partial(time_range, days=USUAL_DAYS, max_days=MAX_DAYS)


class Renaming(BaseModel):
    name: Name
    new_name: Name


def _area(
    backend: BackendDep,
    visible: VisibleLots,
    district: Annotated[Name | None, Query(description="By default the whole city.")] = None,
    lot: Id | None = None,
    placement: Placement | None = None,
    kind: Annotated[Kind | None, Query(description="Spaces of this kind alone.")] = None,
) -> Area:
    choice = Choice(lot, district, placement, kind)
    with backend.database.read() as connection:
        return find_area(connection, choice, visible, backend.settings.city_name)


AreaDep = Annotated[Area, Depends(_area)]


@router.get("/districts", response_model=list[District], responses=ALSO_CSV)
def districts(backend: BackendDep, visible: VisibleLots, reply: Reply) -> Response:
    """Lists the districts. A lot joins one by its `district`."""
    with backend.database.read() as connection:
        return reply.table("districts", District, list_districts(connection, visible))


@router.patch("/districts", status_code=204, dependencies=[OPERATOR], summary="Rename a district")
def rename_a_district(backend: BackendDep, act: ActDep, renaming: Renaming) -> None:
    """Renames a district. Given another's name, it becomes part of that one."""
    with backend.database.write() as connection:
        for lot_id in rename_district(connection, renaming.name, renaming.new_name):
            act.reaches(lot_id, district=renaming.new_name)


@router.get("/area/history", response_model=AreaHistory, responses=ALSO_CSV)
def area_history(
    backend: BackendDep,
    reply: Reply,
    area: AreaDep,
    start: When = None,
    end: When = None,
    step: Step = "1h",
    by_lot: Annotated[bool, Query(description="Each lot's buckets, and not their sum.")] = False,
) -> Response:
    """Returns an area's occupancy at any step, by default over the last day."""
    edges = bucket_edges(start, end, step, area.zone)
    with backend.database.read() as connection:
        found = figures.area_history(connection, area, edges, by_lot)
    shape = figures.LotBucket if by_lot else Bucket
    return reply.of(area).summary("history", shape, found["buckets"], found)


@router.get("/area/week", response_model=AreaWeek, responses=ALSO_CSV)
def area_week(
    backend: BackendDep, reply: Reply, area: AreaDep, start: When = None, end: When = None
) -> Response:
    """Returns an area's typical week, by local hour. By default over 28 days."""
    with backend.database.read() as connection:
        found = figures.area_week(connection, area, *_range(start, end, area.zone))
    return reply.of(area).summary("week", WeekHour, found["hours"], found)


@router.get("/area/peaks", response_model=AreaPeaks, responses=ALSO_CSV)
def area_peaks(
    backend: BackendDep,
    reply: Reply,
    area: AreaDep,
    start: When = None,
    end: When = None,
    threshold: Threshold = 0.85,
) -> Response:
    """Returns each local day's peak and its hours above the threshold. By default 28 days."""
    first, last = _range(start, end, area.zone)
    with backend.database.read() as connection:
        found = figures.area_peaks(connection, area, first, last, threshold)
    return reply.of(area).summary("peaks", DayPeak, found["days"], found)


@router.get("/area/stays", response_model=AreaStays, responses=ALSO_CSV)
def area_stays(
    backend: BackendDep, reply: Reply, area: AreaDep, start: When = None, end: When = None
) -> Response:
    """Returns the lengths of stays, turnover and the rate of overstays. By default over 28 days."""
    with backend.database.read() as connection:
        found = figures.area_stays(connection, area, *_range(start, end, area.zone))
    return reply.of(area).summary("stays", DwellBin, found["bins"], found)


@router.get("/area/overstays", response_model=Overstays, responses=ALSO_CSV)
def overstays(backend: BackendDep, reply: Reply, area: AreaDep) -> Response:
    """Lists the spaces that are occupied past the time limit now.

    A camera does not tell one car from the next, so this says where to look and proves nothing.
    """
    with backend.database.read() as connection:
        found = overstays_of(connection, backend.layouts, area)
    return reply.summary("overstays", Overstay, found["overstays"], found)
