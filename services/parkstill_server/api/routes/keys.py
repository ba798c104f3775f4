"""Routes that issue and revoke cameras' tokens and readers' keys."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from sqlalchemy import select

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ADMIN, OPERATOR, OwnCamera
from parkstill_server.api.parameters import Paged
from parkstill_server.auth import tokens
from parkstill_server.auth.accounts import HeldLots, Lots
from parkstill_server.auth.tables import tokens as table
from parkstill_server.base.fields import Id, Moment
from parkstill_server.sites.cameras import lock_camera

router = APIRouter(prefix="/v1", tags=["Access"])


class Issued(BaseModel):
    id: str
    token: str = Field(description="Shown this once. The server keeps only its digest.")


class NewReader(BaseModel):
    id: Id
    lots: Lots = None
    expires_in_days: float | None = Field(default=None, gt=0, le=3660, description="Or never.")


class Reader(BaseModel):
    id: str
    created_at: Moment
    expires_at: Moment | None
    lots: HeldLots


@router.post(
    "/cameras/{camera_id}/token",
    status_code=201,
    dependencies=[OPERATOR],
    summary="Issue a camera's token",
)
def issue_camera_token(backend: BackendDep, camera: OwnCamera) -> Issued:
    """Gives the camera a new token. Its old one stops working."""
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        return Issued(id=camera.id, token=tokens.issue_camera_token(connection, camera.pk))


@router.delete(
    "/cameras/{camera_id}/token",
    status_code=204,
    dependencies=[OPERATOR],
    summary="Revoke a camera's token",
)
def revoke_camera_token(backend: BackendDep, camera: OwnCamera) -> None:
    with backend.database.write() as connection:
        tokens.revoke_camera_token(connection, camera.pk)


@router.get("/readers", dependencies=[ADMIN], response_model=list[Reader], responses=ALSO_CSV)
def readers(backend: BackendDep, reply: Reply, page: Paged) -> Response:
    query = select(table).where(table.c.reader.is_not(None))
    with backend.database.read() as connection:
        rows = connection.execute(reply.extent(page).of(query, table.c.reader))
        found = [vars(Reader(id=row.reader, **row._asdict())) for row in rows]
    return reply.table("readers", Reader, found, page)


@router.post("/readers", status_code=201, dependencies=[ADMIN], summary="Issue a reader's key")
def issue_reader_key(backend: BackendDep, reader: NewReader) -> Issued:
    """Issues a key that reads lots and occupancy, and never an image."""
    with backend.database.write() as connection:
        token = tokens.issue_reader_key(connection, reader.id, reader.lots, reader.expires_in_days)
    return Issued(id=reader.id, token=token)


@router.delete(
    "/readers/{reader_id}", status_code=204, dependencies=[ADMIN], summary="Revoke a reader's key"
)
def revoke_reader_key(backend: BackendDep, reader_id: Id) -> None:
    with backend.database.write() as connection:
        tokens.revoke_reader_key(connection, reader_id)
