"""Routes that take status reports and give a lot's occupancy and history."""

from functools import partial

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from parkstill_core.wire.status_csv import read_reports
from parkstill_server.api.answers import ALSO_CSV, Reply, as_json
from parkstill_server.api.bodies import documented_body, parse_csv_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPEN_LOT, OwnCamera
from parkstill_server.api.parameters import Step, When
from parkstill_server.api.report_basis import checked_basis
from parkstill_server.base.commit_hook import COMMIT_HOOK
from parkstill_server.base.fields import Id
from parkstill_server.occupancy.buckets import bucket_edges
from parkstill_server.occupancy.history import Bucket, History, history_of
from parkstill_server.occupancy.intake import Submission, submit
from parkstill_server.occupancy.present import Occupancy, occupancy_of, snapshot_of
from parkstill_server.sites.lots import get_lot

router = APIRouter(prefix="/v1", tags=["Occupancy"])


class Stored(BaseModel):
    reports: int


@router.post(
    "/cameras/{camera_id}/statuses",
    openapi_extra=documented_body("text/csv"),
    summary="Send statuses",
)
async def post_statuses(request: Request, camera: OwnCamera) -> Stored:
    """Stores a CSV of `observed_at,space_id,status`, whole or not at all. Repeats are harmless."""
    reports = await parse_csv_body(request, camera.id, partial(read_reports, zone=camera.zone))
    async with checked_basis(request, camera, reports):
        await submit(request.app.state.intake, Submission(camera, reports, COMMIT_HOOK.get()))
    return Stored(reports=len(reports))


@router.get("/lots/{lot_id}/occupancy", dependencies=[OPEN_LOT], response_model=Occupancy)
def occupancy(backend: BackendDep, lot_id: Id) -> Response:
    """Returns how many of the lot's spaces are occupied, empty, unknown and closed now."""
    with backend.database.read() as connection:
        return as_json(occupancy_of(snapshot_of(connection, backend.layouts, lot_id)))


@router.get(
    "/lots/{lot_id}/history", dependencies=[OPEN_LOT], response_model=History, responses=ALSO_CSV
)
def history(
    backend: BackendDep,
    reply: Reply,
    lot_id: Id,
    start: When = None,
    end: When = None,
    step: Step = "1h",
) -> Response:
    """Returns occupancy at any step, by default over the last day. At most 40,000 buckets."""
    with backend.database.read() as connection:
        edges = bucket_edges(start, end, step, get_lot(connection, lot_id).zone)
        found = history_of(connection, lot_id, edges)
    return reply.summary(f"{lot_id}-history", Bucket, found["buckets"], found)
