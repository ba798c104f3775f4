"""Routes that take frames, and that start a camera's learning again."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile

from parkstill_core.errors import ImageError, InputError
from parkstill_core.text.times import parse_time, to_utc
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ADMIN, OwnCamera
from parkstill_server.api.turns import LanesDep
from parkstill_server.base import clock
from parkstill_server.base.fields import Moment
from parkstill_server.learning.large_pictures import is_small_picture
from parkstill_server.learning.progress import request_retraining
from parkstill_server.learning.uploads import store_frame
from parkstill_server.sites.life_cycle import reopen

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Onboarding"])

CapturedAt = Annotated[
    str | None, Query(description="With no offset, the lot's local time. By default, now.")
]


class StoredFrame(BaseModel):
    captured_at: Moment
    repeat: bool = Field(description="This very frame was already stored.")


@router.post("/frames", status_code=202, openapi_extra=documented_body("image/jpeg", "image/png"))
async def post_frame(
    backend: BackendDep,
    lanes: LanesDep,
    request: Request,
    camera: OwnCamera,
    captured_at: CapturedAt = None,
) -> StoredFrame:
    """Stores an image, sent as the body or as a form's one file, to be judged in the background."""
    at = clock.instant(to_utc(parse_time(captured_at), camera.zone)) if captured_at else clock.now()
    data = await _read_image(request)
    is_small = await run_in_threadpool(is_small_picture, data)
    async with (lanes.pictures if is_small else lanes.large_pictures).turn(camera.id):
        is_new = await run_in_threadpool(store_frame, backend, camera, at, data)
    return StoredFrame(captured_at=at, repeat=not is_new)


@router.post("/reopen", status_code=204, dependencies=[ADMIN])
def reopen_onboarding(backend: BackendDep, camera: OwnCamera) -> None:
    """Collects new days for a new student, as after a change of season."""
    with backend.database.write() as connection:
        reopen(connection, camera.pk)


@router.post("/retrain", status_code=202, dependencies=[ADMIN], response_class=Response)
def retrain(backend: BackendDep, camera: OwnCamera) -> None:
    """Trains now on the stored labels and their corrections.

    A live camera goes on running its release meanwhile, and keeps it on a refusal.
    """
    with backend.database.write() as connection:
        request_retraining(connection, camera.pk)


async def _read_image(request: Request) -> bytes:
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        return await request.body()
    async with request.form(max_files=1, max_fields=50) as form:
        # Cameras add fields of their own, but this one would date the frame wrongly if dropped.
        if "captured_at" in form:
            raise InputError("give captured_at in the address, not as a field of the form")
        for _, part in form.multi_items():
            if isinstance(part, UploadFile):
                return await part.read()
    raise ImageError("the form holds no file")
