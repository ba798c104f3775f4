"""Routes for cameras and their layouts."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from parkstill_core.layouts.layout import GivenLayout
from parkstill_core.wire.protocol import LayoutView, VersionedLayout
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.camera_removal import delete_camera
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPERATOR, OwnCamera, VisibleLots
from parkstill_server.api.parameters import Paged
from parkstill_server.auth.tokens import issue_camera_token
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Id
from parkstill_server.base.leases import reset_failures
from parkstill_server.learning.camera_overview import (
    SUMMARIES,
    CameraOverview,
    CameraSummary,
    overview_of,
)
from parkstill_server.learning.layout_views import save_layout, view_of
from parkstill_server.sites.cameras import camera_by_pk, set_days
from parkstill_server.sites.life_cycle import add_camera
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras as table

router = APIRouter(prefix="/v1/cameras", tags=["Cameras"])

# One day at least must be left to validate on, and all must fit in the frames' retention.
Days = Annotated[int, Field(ge=2, le=45)]


class NewCamera(BaseModel):
    id: Id
    lot: Id
    days: Days = 7


class CameraChange(BaseModel):
    days: Days


class AddedCamera(CameraOverview):
    token: str = Field(description="Shown this once. The server keeps only its digest.")


class LayoutVersion(BaseModel):
    version: int
    spaces: int


@router.post("", status_code=201, dependencies=[OPERATOR])
def add(backend: BackendDep, new: NewCamera) -> AddedCamera:
    with backend.database.write() as connection:
        get_lot(connection, new.lot)
        camera_pk = add_camera(connection, new.id, new.lot, new.days)
        overview = overview_of(connection, camera_by_pk(connection, camera_pk))
        return AddedCamera(**dict(overview), token=issue_camera_token(connection, camera_pk))


@router.get("", dependencies=[OPERATOR], response_model=list[CameraSummary], responses=ALSO_CSV)
def cameras(backend: BackendDep, reply: Reply, visible: VisibleLots, page: Paged) -> Response:
    query = SUMMARIES.where(visible.on(table.c.lot_id))
    with backend.database.read() as connection:
        rows = connection.execute(reply.extent(page).of(query, table.c.id))
        found = [vars(CameraSummary(**row._asdict())) for row in rows]
    return reply.table("cameras", CameraSummary, found, page)


@router.get("/{camera_id}")
def camera(backend: BackendDep, camera: OwnCamera) -> CameraOverview:
    with backend.database.read() as connection:
        return overview_of(connection, camera)


@router.patch("/{camera_id}", status_code=204, dependencies=[OPERATOR])
def change(backend: BackendDep, camera: OwnCamera, change: CameraChange) -> None:
    with backend.database.write() as connection:
        set_days(connection, camera.pk, change.days)


@router.delete("/{camera_id}", status_code=204, dependencies=[OPERATOR])
def delete(backend: BackendDep, camera: OwnCamera) -> None:
    """Deletes the camera's images, models and token. The lot keeps its history."""
    delete_camera(backend, camera.pk)


@router.post("/{camera_id}/retry", status_code=204, dependencies=[OPERATOR])
def retry(backend: BackendDep, camera: OwnCamera) -> None:
    """Lets the camera's failing or stopped jobs run again at once."""
    with backend.database.write() as connection:
        reset_failures(connection, camera.pk)


@router.put("/{camera_id}/layout", dependencies=[OPERATOR])
def put_layout(
    backend: BackendDep,
    camera: OwnCamera,
    layout: GivenLayout,
    new_view: bool = False,
    frame: Annotated[int | None, Query(ge=1, lt=2**63)] = None,
) -> LayoutVersion:
    """Sets the camera's layout.

    A live camera stays live. `frame` is the stored frame that the layout was drawn on. `new_view`
    says that the layout fits a moved camera, although most of its spaces are where they were.
    """
    version = save_layout(backend, camera, layout.plain(), new_view, frame)
    return LayoutVersion(version=version, spaces=len(layout.spaces))


@router.get("/{camera_id}/layout/view")
def layout_view(
    backend: BackendDep,
    camera: OwnCamera,
    version: Annotated[int | None, Query(ge=1, lt=2**31)] = None,
) -> LayoutView:
    """Tells an agent which view a layout belongs to. The default is the current layout."""
    with backend.database.read() as connection:
        return view_of(connection, camera.pk, version or camera.layout_version or 1)


@router.get("/{camera_id}/layout")
def layout(backend: BackendDep, camera: OwnCamera) -> VersionedLayout:
    if camera.layout_version is None:
        raise NotFoundError(f"camera {camera.id} has no layout yet")
    with backend.database.read() as connection:
        found = backend.layouts.layout(connection, camera.pk, camera.layout_version)
    return VersionedLayout.model_construct(
        image_size=found.image_size, spaces=found.spaces, version=camera.layout_version
    )
