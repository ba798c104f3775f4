"""Routes for cameras and their layouts."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from parkstill_core.layouts.layout import GivenLayout
from parkstill_core.wire.protocol import CameraState, LayoutView, VersionedLayout
from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.camera_removal import delete_camera
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, OwnCamera, VisibleLots
from parkstill_server.api.parameters import Ordered, Paged
from parkstill_server.auth.tokens import issue_camera_token
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Id, Moment, Name
from parkstill_server.base.leases import reset_failures
from parkstill_server.insights.camera_list import CameraFilter, ListedCamera, list_cameras
from parkstill_server.insights.waiting import Waiting, waiting_for
from parkstill_server.learning.camera_overview import CameraOverview, overview_of
from parkstill_server.learning.layout_views import save_layout, view_of
from parkstill_server.occupancy.moves import move_camera
from parkstill_server.sites.cameras import USUAL_DAYS, Days, camera_by_pk, rename_camera, set_days
from parkstill_server.sites.life_cycle import add_camera
from parkstill_server.sites.lots import get_lot

router = APIRouter(prefix="/v1/cameras", tags=["Cameras"])


class NewCamera(BaseModel):
    id: Id
    lot: Id
    days: Days = USUAL_DAYS
    name: Name | None = Field(default=None, examples=["Pole 7 Süd"])


class CameraChange(BaseModel):
    """What is left out stays as it is."""

    days: Days | None = None
    name: Name | None = Field(default=None, description="With null, the camera goes by its id.")


class Move(BaseModel):
    lot: Id
    with_history: bool = Field(
        default=False, description="Its past goes too, as for a camera that was in the wrong lot."
    )


class Moved(BaseModel):
    lot: str
    since: Moment | None = Field(description="When it begins to count there. Null for always.")


class AddedCamera(CameraOverview):
    token: str = Field(description="Shown this once. The server keeps only its digest.")


class LayoutVersion(BaseModel):
    version: int
    spaces: int


@router.post("", status_code=201, dependencies=[OPERATOR], summary="Add a camera")
def add(backend: BackendDep, act: ActDep, new: NewCamera) -> AddedCamera:
    act.camera = new.id
    with backend.database.write() as connection:
        get_lot(connection, new.lot)
        camera_pk = add_camera(connection, new.id, new.lot, new.days, new.name)
        overview = overview_of(connection, camera_by_pk(connection, camera_pk))
        return AddedCamera(**dict(overview), token=issue_camera_token(connection, camera_pk))


@router.get("", dependencies=[OPERATOR], response_model=list[ListedCamera], responses=ALSO_CSV)
def cameras(
    backend: BackendDep,
    reply: Reply,
    visible: VisibleLots,
    page: Paged,
    q: Annotated[str, Query(max_length=200, description="Part of its or its lot's name.")] = "",
    lot: Id | None = None,
    state: CameraState | None = None,
    problem: Annotated[
        str | None,
        Query(max_length=32, description="A problem's code, or `any` for all that need mending."),
    ] = None,
    started: Annotated[bool | None, Query(description="Whether it was ever heard from.")] = None,
    order: Ordered = "id",
) -> Response:
    """Lists cameras, each with what is wrong with it now."""
    wanted = CameraFilter(q, lot, state, problem, started)
    with backend.database.read() as connection:
        found = list_cameras(connection, visible, wanted, reply.extent(page), order)
    return reply.table("cameras", ListedCamera, [vars(camera) for camera in found], page)


@router.get("/{camera_id}")
def camera(backend: BackendDep, camera: OwnCamera) -> CameraOverview:
    with backend.database.read() as connection:
        return overview_of(connection, camera)


@router.patch("/{camera_id}", status_code=204, dependencies=[OPERATOR], summary="Change a camera")
def change(backend: BackendDep, camera: OwnCamera, change: CameraChange) -> None:
    with backend.database.write() as connection:
        if change.days is not None:
            set_days(connection, camera.pk, change.days)
        if "name" in change.model_fields_set:
            rename_camera(connection, camera.pk, change.name)


@router.put("/{camera_id}/lot", dependencies=[OPERATOR], summary="Move a camera")
def move(
    backend: BackendDep, act: ActDep, camera: OwnCamera, visible: VisibleLots, move: Move
) -> Moved:
    """Moves the camera to another lot. It keeps its id, token, spaces and student."""
    if move.lot != camera.lot_id:
        act.reaches(move.lot, camera.id, with_history=move.with_history)
    with backend.database.write() as connection:
        since = move_camera(connection, camera.pk, move.lot, move.with_history, visible)
    return Moved(lot=move.lot, since=since)


@router.get("/{camera_id}/waiting", dependencies=[OPERATOR])
def waiting(backend: BackendDep, camera: OwnCamera) -> Waiting:
    """Says what the camera is waiting for, before its next step towards going live."""
    with backend.database.read() as connection:
        return waiting_for(connection, camera, backend.settings)


@router.delete("/{camera_id}", status_code=204, dependencies=[OPERATOR], summary="Delete a camera")
def delete(backend: BackendDep, camera: OwnCamera) -> None:
    """Deletes the camera's images, models and token. The lot keeps its history."""
    delete_camera(backend, camera.pk)


@router.post(
    "/{camera_id}/retry", status_code=204, dependencies=[OPERATOR], summary="Retry a camera's jobs"
)
def retry(backend: BackendDep, camera: OwnCamera) -> None:
    """Lets the camera's failing or stopped jobs run again at once."""
    with backend.database.write() as connection:
        reset_failures(connection, camera.pk)


@router.put("/{camera_id}/layout", dependencies=[OPERATOR], summary="Set a layout")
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
