"""Routes for a camera's releases and the model that it runs."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from sqlalchemy import select

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.caching import etag_response
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPERATOR, OwnCamera
from parkstill_server.base.fields import Moment, Number
from parkstill_server.learning.releases import read_model
from parkstill_server.sites.life_cycle import go_live
from parkstill_server.sites.tables import releases as table

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Releases"])
_ONNX = "application/octet-stream"


class Release(BaseModel):
    number: int
    sha256: str
    size: int
    created_at: Moment
    current: bool


class ReleaseChoice(BaseModel):
    number: Number


@router.get("/model", response_class=Response, responses={200: {"content": {_ONNX: {}}}})
def model(backend: BackendDep, request: Request, camera: OwnCamera) -> Response:
    """Returns the camera's student as ONNX. The ETag is its SHA-256."""
    return etag_response(
        request, camera.model_sha256 or "none", lambda: read_model(backend.store, camera), _ONNX
    )


@router.get("/releases", dependencies=[OPERATOR], response_model=list[Release], responses=ALSO_CSV)
def releases(backend: BackendDep, reply: Reply, camera: OwnCamera) -> Response:
    query = select(table).where(table.c.camera_pk == camera.pk).order_by(table.c.number)
    with backend.database.read() as connection:
        rows = connection.execute(query)
        found = [Release(**row._asdict(), current=row.number == camera.release) for row in rows]
    return reply.table(f"{camera.id}-releases", Release, [vars(release) for release in found])


@router.put("/release", status_code=204, dependencies=[OPERATOR])
def choose_release(backend: BackendDep, camera: OwnCamera, choice: ReleaseChoice) -> None:
    """Puts the camera live on one of its releases, and ends any onboarding or training."""
    with backend.database.write() as connection:
        go_live(connection, camera.pk, choice.number)
