"""Routes for a lot's spaces: their kinds, plan, closures and sharing."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection, select

from parkstill_core.layouts.layout import Space
from parkstill_server.api.answers import ALSO_CSV, Reply, as_json
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPEN_LOT, OPERATOR, READER
from parkstill_server.api.parameters import PagedByNumber
from parkstill_server.backend import Backend
from parkstill_server.base.fields import Id, Number, example
from parkstill_server.occupancy import closures, shared_spaces
from parkstill_server.occupancy.closures import Closure, ClosureEnd, CorrectedClosure, NewClosure
from parkstill_server.occupancy.lot_spaces import LotSpaces
from parkstill_server.occupancy.present import snapshot_of
from parkstill_server.occupancy.rollups import lock_lot
from parkstill_server.occupancy.shared_spaces import SharedSpace, Sharing
from parkstill_server.occupancy.space_settings import SpaceChange, change_spaces, kinds_of
from parkstill_server.occupancy.space_statuses import (
    KindCounts,
    SpaceStatus,
    counts_by_kind,
    space_statuses,
)
from parkstill_server.sites.cameras import DISPLAY_NAME
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras

router = APIRouter(prefix="/v1/lots/{lot_id}", tags=["Spaces"])


@example(
    camera="gate",
    camera_name="Main gate",
    image_size=[1280, 720],
    spaces=[{"id": "A1", "points": [[10, 10], [60, 10], [60, 90], [10, 90]]}],
)
class CameraPlan(TypedDict):
    camera: str
    camera_name: str
    image_size: tuple[int, int]
    spaces: tuple[Space, ...]


@router.get(
    "/spaces", dependencies=[OPEN_LOT], response_model=list[SpaceStatus], responses=ALSO_CSV
)
def spaces(backend: BackendDep, reply: Reply, lot_id: Id) -> Response:
    """Returns each physical space now."""
    with backend.database.read() as connection:
        rows = space_statuses(connection, backend.layouts, get_lot(connection, lot_id))
    return reply.table(f"{lot_id}-spaces", SpaceStatus, rows)


@router.patch("/spaces", status_code=204, dependencies=[OPERATOR], summary="Change spaces")
def set_spaces(backend: BackendDep, lot_id: Id, change: SpaceChange) -> None:
    """Sets the kind or the coordinates of spaces."""
    with backend.database.write() as connection:
        lot_spaces = _locked_spaces(backend, connection, lot_id)
        # Under each name of a shared space, so that the change outlasts the sharing.
        names = lot_spaces.rules.names_of(set(lot_spaces.physical(change.spaces)))
        change_spaces(connection, lot_id, names, change)


@router.get("/kinds", dependencies=[OPEN_LOT], response_model=list[KindCounts], responses=ALSO_CSV)
def kinds(backend: BackendDep, reply: Reply, lot_id: Id) -> Response:
    """Returns the lot's counts now, for each kind of space that it has."""
    with backend.database.read() as connection:
        snapshot = snapshot_of(connection, backend.layouts, lot_id)
        rows = counts_by_kind(snapshot, kinds_of(connection, [lot_id])[lot_id])
    return reply.table(f"{lot_id}-kinds", KindCounts, rows)


@router.get("/plan", dependencies=[READER], response_model=list[CameraPlan])
def plan(backend: BackendDep, lot_id: Id) -> Response:
    """Returns the outlines of the spaces, as each camera sees them."""
    with backend.database.read() as connection:
        named = select(cameras.c.pk, DISPLAY_NAME).where(cameras.c.lot_id == lot_id)
        names = {row.pk: row.name for row in connection.execute(named)}
        plans = [
            {"camera": camera.id, "camera_name": names.get(camera.pk, camera.id)}
            | backend.layouts.layout(connection, camera.pk, camera.version).model_dump()
            for camera in snapshot_of(connection, backend.layouts, lot_id).lot_spaces.cameras
        ]
    return as_json(plans)


@router.get("/closures", dependencies=[READER], response_model=list[Closure], responses=ALSO_CSV)
def list_closures(backend: BackendDep, reply: Reply, lot_id: Id, page: PagedByNumber) -> Response:
    with backend.database.read() as connection:
        get_lot(connection, lot_id)
        rows = closures.list_closures(connection, lot_id, reply.extent(page))
    return reply.table(f"{lot_id}-closures", Closure, rows, page)


@router.post("/closures", status_code=201, dependencies=[OPERATOR], summary="Close spaces")
def close(backend: BackendDep, lot_id: Id, new: NewClosure) -> Closure:
    """Closes spaces, or the whole lot. One dated in the past mends history."""
    with backend.database.write() as connection:
        _locked_spaces(backend, connection, lot_id).physical(new.spaces or [])
        return closures.add_closure(connection, get_lot(connection, lot_id), new)


@router.patch("/closures/{closure_id}", dependencies=[OPERATOR], summary="End a closure")
def end_closure(backend: BackendDep, lot_id: Id, closure_id: Number, change: ClosureEnd) -> Closure:
    with backend.database.write() as connection:
        return closures.end_closure(connection, get_lot(connection, lot_id), closure_id, change.end)


@router.put("/closures/{closure_id}", dependencies=[OPERATOR], summary="Correct a closure")
def correct_closure(
    backend: BackendDep, lot_id: Id, closure_id: Number, corrected: CorrectedClosure
) -> Closure:
    """Replaces a closure's times and reason. History reads as if it had always been so."""
    with backend.database.write() as connection:
        lot = get_lot(connection, lot_id)
        return closures.correct_closure(connection, lot, closure_id, corrected)


@router.delete(
    "/closures/{closure_id}", status_code=204, dependencies=[OPERATOR], summary="Delete a closure"
)
def delete_closure(backend: BackendDep, lot_id: Id, closure_id: Number) -> None:
    """Deletes a closure. History reads as if it had never been."""
    with backend.database.write() as connection:
        closures.delete_closure(connection, lot_id, closure_id)


@router.get("/shared", dependencies=[READER], response_model=list[SharedSpace], responses=ALSO_CSV)
def shared(backend: BackendDep, reply: Reply, lot_id: Id) -> Response:
    with backend.database.read() as connection:
        same_as = snapshot_of(connection, backend.layouts, lot_id).lot_spaces.rules.same_as
    return reply.table(f"{lot_id}-shared", SharedSpace, shared_spaces.shared_spaces(same_as))


@router.post("/shared", dependencies=[OPERATOR], summary="Count spaces as one")
def share(backend: BackendDep, lot_id: Id, declared: Sharing) -> list[SharedSpace]:
    """Counts spaces of different cameras as one, now and in history. Gives all that are shared."""
    with backend.database.write() as connection:
        return shared_spaces.share(
            connection, _locked_spaces(backend, connection, lot_id), declared
        )


@router.delete("/shared", status_code=204, dependencies=[OPERATOR], summary="Count a space apart")
def unshare(
    backend: BackendDep, lot_id: Id, space: Annotated[str, Query(examples=["gate:A1"])]
) -> None:
    with backend.database.write() as connection:
        shared_spaces.unshare(connection, _locked_spaces(backend, connection, lot_id), space)


def _locked_spaces(backend: Backend, connection: Connection, lot_id: str) -> LotSpaces:
    lock_lot(connection, lot_id)
    return snapshot_of(connection, backend.layouts, lot_id).lot_spaces
