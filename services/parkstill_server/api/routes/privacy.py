"""Routes for what a camera's pictures may show, and for erasing them."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from parkstill_core.privacy.regions import outside_areas, readable_spaces
from parkstill_core.wire.privacy import BlackoutAreas
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.erasure import Erased, erase_period
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, OwnCamera
from parkstill_server.api.turns import LanesDep
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError
from parkstill_server.base.fields import Moment
from parkstill_server.learning.stored_frames import Frame, fresh_picture, mask_frames_left_whole
from parkstill_server.learning.stored_masks import set_blackout
from parkstill_server.learning.tables import IS_STORED, Masking, frames
from parkstill_server.learning.uploads import store_picture, withdraw_picture
from parkstill_server.occupancy.buckets import instant_of
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera
from parkstill_server.sites.privacy import write_picture_request
from parkstill_server.spot_checks.sheet_files import expire_sheets

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Privacy"])

Bound = Annotated[str, Query(description="With no offset, the lot's local time.")]


class Blackout(BaseModel):
    areas: BlackoutAreas


class CameraPrivacy(BaseModel):
    blackout: BlackoutAreas
    covered_spaces: list[str] = Field(description="Those that a blackout area makes unknown.")
    masks_all: bool = Field(description="False with no layout, or while spaces are being found.")
    frames: int = Field(description="How many are stored.")
    whole_frames: int = Field(description="Those that still show detail outside the spaces.")
    frames_to_black_out: int = Field(description="Those whose files a new area has yet to reach.")
    picture_asked_at: Moment | None = Field(description="Set while a fresh picture is awaited.")
    picture: Frame | None = Field(description="The fresh picture, until a layout is saved.")


@router.get("/privacy", dependencies=[OPERATOR])
def privacy(backend: BackendDep, camera: OwnCamera) -> CameraPrivacy:
    """Tells what is blacked out, how many stored frames are whole, and of any fresh picture."""
    with backend.database.read() as connection:
        return _privacy_of(backend, connection, camera)


@router.put("/blackout", dependencies=[OPERATOR], summary="Set blackout areas")
def put_blackout(backend: BackendDep, camera: OwnCamera, blackout: Blackout) -> CameraPrivacy:
    """Sets the areas that are black in every frame, and for good in those that are stored."""
    with backend.database.write() as connection:
        if set_blackout(connection, camera.pk, blackout.areas):
            expire_sheets(connection, camera.pk)  # A crop does not say where in the frame it was.
        return _privacy_of(backend, connection, camera_by_pk(connection, camera.pk))


@router.delete("/frames", dependencies=[OPERATOR], summary="Erase frames")
def erase(backend: BackendDep, camera: OwnCamera, start: Bound, end: Bound) -> Erased:
    """Erases the frames and crops from `start` until before `end`. History and students stay."""
    return erase_period(
        backend, camera.pk, instant_of(start, camera.zone), instant_of(end, camera.zone)
    )


@router.post("/frames/mask", status_code=202, dependencies=[OPERATOR], summary="Mask stored frames")
def mask(backend: BackendDep, camera: OwnCamera, act: ActDep) -> CameraPrivacy:
    """Has the frames masked that were stored whole before an upgrade, and any fresh picture."""
    with backend.database.write() as connection:
        if not lock_camera(connection, camera.pk).masks_all:
            raise ConflictError(f"camera {camera.id} has no spaces yet that are drawn or accepted")
        act.details["frames"] = mask_frames_left_whole(connection, camera.pk)
        return _privacy_of(backend, connection, camera)


@router.post(
    "/picture-request", status_code=204, dependencies=[OPERATOR], summary="Ask for a fresh picture"
)
def ask_for_picture(backend: BackendDep, camera: OwnCamera) -> None:
    """Asks the camera for one whole picture, within an hour. It replaces any earlier one."""
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        withdraw_picture(connection, camera.pk)
        write_picture_request(connection, camera.pk, clock.now())


@router.put(
    "/picture",
    status_code=204,
    openapi_extra=documented_body("image/jpeg", "image/png"),
    summary="Send a fresh picture",
)
async def put_picture(
    backend: BackendDep, lanes: LanesDep, request: Request, camera: OwnCamera
) -> None:
    """Takes an agent's answer to a request for a fresh picture, and refuses any other."""
    picture = await request.body()
    async with lanes.large_pictures.turn(camera.id):
        await run_in_threadpool(store_picture, backend, camera, picture)


def _privacy_of(backend: Backend, connection: Connection, camera: Camera) -> CameraPrivacy:
    covered = []
    if camera.layout_version and camera.blackout:
        layout = backend.layouts.layout(connection, camera.pk, camera.layout_version)
        readable = readable_spaces(layout, outside_areas(camera.blackout_areas))
        covered = [
            key for key, is_seen in zip(layout.space_ids, readable, strict=True) if not is_seen
        ]
    stored, whole, due = connection.execute(
        select(
            func.count(),
            func.count().filter(frames.c.masking != Masking.DONE),
            func.count().filter(frames.c.blackout_due),
        ).where(frames.c.camera_pk == camera.pk, IS_STORED)
    ).one()
    picture = fresh_picture(connection, camera)
    return CameraPrivacy(
        blackout=camera.blackout_areas,
        covered_spaces=covered,
        masks_all=camera.masks_all,
        frames=stored,
        whole_frames=whole,
        frames_to_black_out=due,
        picture_asked_at=camera.picture_request,
        picture=Frame(id=picture.id, captured_at=picture.captured_at) if picture else None,
    )
