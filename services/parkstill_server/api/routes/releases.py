"""Routes for a camera's releases and the model that it runs."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.caching import etag_response
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPERATOR, OwnCamera
from parkstill_server.base.fields import Moment, Number
from parkstill_server.learning.releases import read_model
from parkstill_server.learning.training_records import Training, training_of
from parkstill_server.sites.life_cycle import go_live
from parkstill_server.sites.tables import releases as table
from parkstill_server.spot_checks.accuracy import scores_by_release

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Releases"])
_ONNX = "application/octet-stream"


class Release(BaseModel):
    number: int
    sha256: str
    size: int
    created_at: Moment
    current: bool
    automatic: bool = Field(description="The server trained it by itself, because agreement fell.")
    gate_agreement: float | None = Field(description="With the teacher, on its validation days.")
    gate_wrong: float | None
    gate_unknown: float | None
    marked: int = Field(description="Its own spot checks that `accuracy` is of.")
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    teacher_sure: int = Field(description="Its own spot checks that `teacher_agreement` is of.")
    teacher_agreement: float | None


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
    """Lists each release with its own scores: the gate's, and those of its spot checks."""
    query = select(table).where(table.c.camera_pk == camera.pk).order_by(table.c.number)
    with backend.database.read() as connection:
        rows = connection.execute(query).all()
        checks = scores_by_release(connection, camera.pk, [row.number for row in rows])
        found = [
            Release.model_validate(
                {**row._asdict(), **checks[row.number], "current": row.number == camera.release}
                | _gate_scores(training_of(connection, camera.pk, row.number))
            )
            for row in rows
        ]
    return reply.table(f"{camera.id}-releases", Release, [vars(release) for release in found])


@router.put("/release", status_code=204, dependencies=[OPERATOR], summary="Choose a release")
def choose_release(backend: BackendDep, camera: OwnCamera, choice: ReleaseChoice) -> None:
    """Puts the camera live on one of its releases, and ends any onboarding or training."""
    with backend.database.write() as connection:
        go_live(connection, camera.pk, choice.number)


def _gate_scores(training: Training | None) -> dict[str, object]:
    wrong, unknown = training.gate.shares() if training else (None, None)
    return {
        "automatic": bool(training and training.automatic),
        "gate_agreement": training.gate.agreement if training else None,
        "gate_wrong": wrong,
        "gate_unknown": unknown,
    }
