"""Routes that turn spot checks on, take their crops, and have a person mark them."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from parkstill_core.wire.crops import CropSheet
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.gate import ActDep
from parkstill_server.api.guards import OPERATOR, OwnCamera, VisibleLots
from parkstill_server.api.pictures import JPEG, LookDep, picture_response
from parkstill_server.api.turns import LanesDep
from parkstill_server.base.fields import Id
from parkstill_server.sites.cameras import camera_by_pk, get_camera
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.intake import store_sheet
from parkstill_server.spot_checks.marking import (
    MarkingQueue,
    crop_of,
    find_check,
    marking_queue,
    set_mark,
)
from parkstill_server.spot_checks.permission import (
    MAX_TRAINING_CROPS_PER_DAY,
    Permission,
    SpotCheckState,
    state_of,
    turn_off,
    turn_on,
)
from parkstill_server.spot_checks.tables import Mark

router = APIRouter(prefix="/v1", tags=["Spot checks"])

_CHECKS = "/cameras/{camera_id}/spot-checks"
CheckId = Annotated[int, Path(ge=1, lt=2**53)]


class StoredSheet(BaseModel):
    stored: bool = Field(description="False for a repeat, or a day that its student learnt from.")


class Marking(BaseModel):
    mark: Mark | None = Field(description="Null takes the mark back.")


@router.post("/cameras/{camera_id}/crops", status_code=202, summary="Send crops")
async def post_crops(
    backend: BackendDep, lanes: LanesDep, camera: OwnCamera, sheet: CropSheet
) -> StoredSheet:
    """Takes the crops that the camera's assignment asks for, and refuses any others."""
    async with lanes.pictures.turn(camera.id):
        return StoredSheet(stored=await run_in_threadpool(store_sheet, backend, camera, sheet))


@router.get(_CHECKS, dependencies=[OPERATOR], summary="Show a camera's spot checks")
def spot_check_state(backend: BackendDep, camera: OwnCamera) -> SpotCheckState:
    with backend.database.read() as connection:
        return state_of(connection, backend.settings, camera)


@router.put(_CHECKS, dependencies=[OPERATOR], summary="Turn spot checks on")
def turn_spot_checks_on(
    backend: BackendDep, camera: OwnCamera, act: ActDep, permission: Permission
) -> SpotCheckState:
    """Has the live camera send `per_day` random crops a day, with its own answers.

    With `retrain`, it also sends crops for a new student whenever agreement with the teacher
    falls. The answer's `terms` give the limits of both.
    """
    # With the defaults filled in, so that the record says all that was allowed.
    act.details |= dict(permission)
    act.details["training_crops_per_day"] = MAX_TRAINING_CROPS_PER_DAY * permission.retrain
    with backend.database.write() as connection:
        turn_on(connection, camera.pk, permission)
        return state_of(connection, backend.settings, camera_by_pk(connection, camera.pk))


@router.delete(_CHECKS, status_code=204, dependencies=[OPERATOR], summary="Turn spot checks off")
def turn_spot_checks_off(backend: BackendDep, camera: OwnCamera) -> None:
    """Stops all crops, and any automatic retraining. The figures so far stay."""
    with backend.database.write() as connection:
        turn_off(connection, camera.pk)


@router.get("/spot-checks", dependencies=[OPERATOR], summary="List the spot checks to mark")
def unmarked_spot_checks(
    backend: BackendDep,
    visible: VisibleLots,
    lot: Id | None = None,
    camera: Id | None = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
) -> MarkingQueue:
    """Lists crops that nobody has marked, in a fixed random order and with no model's answer."""
    with backend.database.read() as connection:
        chosen = visible.on(cameras.c.lot_id)
        if lot:
            chosen &= cameras.c.lot_id == get_lot(connection, lot).id
        if camera:
            chosen &= cameras.c.pk == get_camera(connection, camera).pk
        return marking_queue(connection, chosen, limit)


@router.get(
    _CHECKS + "/{check_id}/image",
    dependencies=[OPERATOR],
    response_class=Response,
    responses=JPEG,
    summary="Look at a spot check",
)
def spot_check_image(
    backend: BackendDep, act: LookDep, camera: OwnCamera, check_id: CheckId
) -> Response:
    with backend.database.read() as connection:
        check = find_check(connection, camera, check_id)
    act.note_picture(check.taken_at)
    return picture_response(crop_of(backend, camera, check))


@router.put(
    _CHECKS + "/{check_id}/mark",
    status_code=204,
    dependencies=[OPERATOR],
    summary="Mark a spot check",
)
def put_mark(backend: BackendDep, camera: OwnCamera, check_id: CheckId, marking: Marking) -> None:
    """Says what the space really was. It can be changed for as long as the crop is kept."""
    with backend.database.write() as connection:
        set_mark(connection, camera, check_id, marking.mark)
