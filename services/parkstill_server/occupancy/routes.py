import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from pydantic_core import to_json

from parkstill_core.errors import TooLargeError
from parkstill_core.protocol import MAX_REPORTS_PER_REQUEST
from parkstill_core.status_csv import read_reports
from parkstill_server.access.guards import READER, OwnCamera
from parkstill_server.lots.lots import get_lot
from parkstill_server.occupancy.buckets import bucket_edges
from parkstill_server.occupancy.history import History, history_of
from parkstill_server.occupancy.intake import Submission
from parkstill_server.occupancy.present import Occupancy, SpaceStatus, occupancy_of, spaces_of
from parkstill_server.web.bodies import read_csv_body, takes
from parkstill_server.web.fields import Id
from parkstill_server.web.state import Held

router = APIRouter(prefix="/v1", tags=["Occupancy"])

# Smaller bodies are parsed in less time than it takes to hand them to a thread.
_PARSE_IN_THREAD_BYTES = 32_000
When = Annotated[str | None, Query(description="ISO 8601. With no offset, the lot's local time.")]


class Stored(BaseModel):
    reports: int


@router.post("/cameras/{camera_id}/statuses", openapi_extra=takes("text/csv"))
async def post_statuses(request: Request, camera: OwnCamera) -> Stored:
    """Stores a CSV of `observed_at,space_id,status`, whole or not at all. Repeats are harmless."""
    data = await read_csv_body(request)
    if len(data) < _PARSE_IN_THREAD_BYTES:
        reports = read_reports(data, camera.zone)
    else:
        reports = await asyncio.to_thread(read_reports, data, camera.zone)
    if len(reports) > MAX_REPORTS_PER_REQUEST:
        raise TooLargeError(f"the CSV has over {MAX_REPORTS_PER_REQUEST} different times: split it")
    await request.app.state.intake.submit(Submission(camera, reports))
    return Stored(reports=len(reports))


@router.get("/lots/{lot_id}/occupancy", dependencies=[READER])
def occupancy(backend: Held, lot_id: Id) -> Occupancy:
    with backend.database.read() as connection:
        return occupancy_of(connection, backend.layouts, lot_id)


@router.get("/lots/{lot_id}/spaces", dependencies=[READER])
def spaces(backend: Held, lot_id: Id) -> list[SpaceStatus]:
    with backend.database.read() as connection:
        return spaces_of(connection, backend.layouts, lot_id)


@router.get("/lots/{lot_id}/history", dependencies=[READER], response_model=History)
def history(
    backend: Held,
    lot_id: Id,
    start: When = None,
    end: When = None,
    step: Annotated[str, Query(description="Seconds, or like 15m, 1h and 1d.")] = "1h",
) -> Response:
    with backend.database.read() as connection:
        edges = bucket_edges(start, end, step, get_lot(connection, lot_id).zone)
        # Validating a year of buckets would take longer than working them out.
        return Response(
            to_json(history_of(connection, lot_id, edges)), media_type="application/json"
        )
