"""Routes for alerts and a lot's present problems."""

from fastapi import APIRouter, Response

from parkstill_server.alerts.log import Alert, list_alerts
from parkstill_server.alerts.problems import Problem, problems_of
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import READER, VisibleLots
from parkstill_server.api.parameters import PagedByNumber
from parkstill_server.base.fields import Id
from parkstill_server.sites.lots import get_lot

router = APIRouter(prefix="/v1", tags=["Alerts"], dependencies=[READER], responses=ALSO_CSV)


@router.get("/alerts", response_model=list[Alert])
def alerts(
    backend: BackendDep, reply: Reply, visible: VisibleLots, page: PagedByNumber
) -> Response:
    """Returns each problem's beginning and end, newest first."""
    with backend.database.read() as connection:
        rows = list_alerts(connection, visible, reply.extent(page))
    return reply.table("alerts", Alert, rows, page)


@router.get("/lots/{lot_id}/problems", response_model=list[Problem])
def problems(backend: BackendDep, reply: Reply, lot_id: Id) -> Response:
    """Returns what is wrong with the lot's cameras now."""
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
        rows = problems_of(connection, [lot_id]).get(lot_id, [])
    return reply.table(f"{lot_id}-problems", Problem, rows)
