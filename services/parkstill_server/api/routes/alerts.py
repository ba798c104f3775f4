"""Routes for alerts and a lot's present problems."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from parkstill_server.alerts.log import Alert, acknowledge, find_raised, list_alerts
from parkstill_server.alerts.problems import Problem, problems_of
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, READER, VisibleLots
from parkstill_server.api.parameters import PagedByNumber
from parkstill_server.base.fields import Id, Number
from parkstill_server.insights.camera_list import ProblemCount, count_problems
from parkstill_server.sites.lots import get_lot

router = APIRouter(prefix="/v1", tags=["Alerts"], dependencies=[READER], responses=ALSO_CSV)


class Acknowledgement(BaseModel):
    acknowledged: bool = True


@router.get("/alerts", response_model=list[Alert])
def alerts(
    backend: BackendDep,
    reply: Reply,
    visible: VisibleLots,
    page: PagedByNumber,
    is_open: Annotated[bool | None, Query(alias="open", description="Raised, not over.")] = None,
    acknowledged: bool | None = None,
) -> Response:
    """Returns each problem's beginning and end, newest first."""
    with backend.database.read() as connection:
        rows = list_alerts(connection, visible, reply.extent(page), is_open, acknowledged)
    return reply.table("alerts", Alert, rows, page)


@router.put(
    "/alerts/{alert_id}/acknowledged",
    status_code=204,
    dependencies=[OPERATOR],
    summary="Acknowledge an alert",
)
def put_acknowledged(
    backend: BackendDep, act: ActDep, visible: VisibleLots, alert_id: Number, given: Acknowledgement
) -> None:
    """Tells the others that someone is seeing to an alert. It stays open until it is over."""
    with backend.database.write() as connection:
        alert = find_raised(connection, visible, alert_id)
        act.lot, act.camera = alert.lot, alert.camera
        acknowledge(connection, alert_id, act.caller.name if given.acknowledged else None)


@router.get("/problems", response_model=list[ProblemCount])
def problem_counts(backend: BackendDep, reply: Reply, visible: VisibleLots) -> Response:
    """Counts the cameras that have each problem now. `any` counts those that need attention."""
    with backend.database.read() as connection:
        return reply.table("problems", ProblemCount, count_problems(connection, visible))


@router.get("/lots/{lot_id}/problems", response_model=list[Problem])
def problems(backend: BackendDep, reply: Reply, lot_id: Id) -> Response:
    """Returns what is wrong with the lot's cameras now."""
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
        rows = problems_of(connection, [lot_id]).get(lot_id, [])
    return reply.table(f"{lot_id}-problems", Problem, rows)
