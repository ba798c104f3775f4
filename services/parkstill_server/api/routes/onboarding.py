"""Routes that take frames, and that start a camera's learning again."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from parkstill_core.text.times import parse_time, to_utc
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPERATOR, OwnCamera
from parkstill_server.api.picture_forms import picture_in_form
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


_PICTURE = documented_body("image/jpeg", "image/png")


@router.put("/frames", status_code=202, openapi_extra=_PICTURE, summary="Send a frame")
@router.post("/frames", status_code=202, openapi_extra=_PICTURE, summary="Send a frame")
async def post_frame(
    backend: BackendDep,
    lanes: LanesDep,
    request: Request,
    camera: OwnCamera,
    captured_at: CapturedAt = None,
) -> StoredFrame:
    """Stores an image, sent as the body or in a form, to be judged in the background."""
    at = clock.instant(to_utc(parse_time(captured_at), camera.zone)) if captured_at else clock.now()
    data = await _read_image(request)
    is_small = await run_in_threadpool(is_small_picture, data)
    async with (lanes.pictures if is_small else lanes.large_pictures).turn(camera.id):
        is_new = await run_in_threadpool(store_frame, backend, camera, at, data)
    return StoredFrame(captured_at=at, repeat=not is_new)


# Cameras add a slash or a file name to the address that they were given, and follow no redirect.
for _path in ("/frames/", "/frames/{name}.{suffix}"):
    router.add_api_route(
        _path,
        post_frame,
        methods=["POST", "PUT"],
        status_code=202,
        openapi_extra=_PICTURE,
        include_in_schema=False,
        summary="Send a frame",
    )


@router.post("/reopen", status_code=204, dependencies=[OPERATOR], summary="Learn afresh")
def reopen_onboarding(backend: BackendDep, camera: OwnCamera) -> None:
    """Collects new days for a new student, as after a change of season."""
    with backend.database.write() as connection:
        reopen(connection, camera.pk)


@router.post(
    "/retrain", status_code=202, dependencies=[OPERATOR], response_class=Response, summary="Retrain"
)
def retrain(backend: BackendDep, camera: OwnCamera) -> None:
    """Trains now on the stored labels and their corrections.

    A live camera goes on running its release meanwhile, and keeps it on a refusal.
    """
    with backend.database.write() as connection:
        request_retraining(connection, camera.pk)


async def _read_image(request: Request) -> bytes:
    kind, body = request.headers.get("content-type", ""), await request.body()
    if kind.lower().startswith("multipart/"):
        return await run_in_threadpool(picture_in_form, kind, body)
    return body
