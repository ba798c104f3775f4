"""Routes for stored frames, their labels and an operator's corrections."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from parkstill_core.layouts.layout import SpaceId
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPERATOR, OwnCamera
from parkstill_server.api.pictures import JPEG, LookDep, picture_response
from parkstill_server.api.turns import LanesDep
from parkstill_server.learning.corrections import Correction, correct
from parkstill_server.learning.stored_frames import (
    LabelledView,
    NewestFrame,
    get_frame,
    labelled_view,
    latest_frame,
    layout_of,
    pixels_of,
)
from parkstill_server.learning.tables import Stage
from parkstill_server.learning.uncertain_labels import UncertainLabel, close_up, least_certain

# A planner never sees a picture, nor does whoever holds the camera's token.
router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Frames"], dependencies=[OPERATOR])

FrameId = Annotated[int, Path(ge=1, lt=2**53)]


async def _decoding_turn(lanes: LanesDep) -> AsyncIterator[None]:
    """Waits as if the frame were large, since its size is not known until it is read."""
    async with lanes.large_pictures.turn("an operator"):
        yield


_DECODES = [Depends(_decoding_turn, scope="function")]


@router.get("/frames/latest")
def latest(backend: BackendDep, camera: OwnCamera) -> NewestFrame:
    with backend.database.read() as connection:
        frame = latest_frame(connection, camera)
    unusable = frame.stage == Stage.UNUSABLE
    return NewestFrame(id=frame.id, captured_at=frame.captured_at, unusable=unusable)


@router.get(
    "/frames/{frame_id}/image",
    dependencies=_DECODES,
    response_class=Response,
    responses=JPEG,
    summary="Look at a frame",
)
def image(backend: BackendDep, act: LookDep, camera: OwnCamera, frame_id: FrameId) -> Response:
    """Returns the frame as the models see it: upright, and without the file's metadata."""
    with backend.database.read() as connection:
        frame = get_frame(connection, camera, frame_id)
    act.note_picture(frame.captured_at)
    return picture_response(pixels_of(backend, camera, frame))


@router.get(
    "/frames/{frame_id}/close-up",
    dependencies=_DECODES,
    response_class=Response,
    responses=JPEG,
    summary="Look at a space in a frame",
)
def space_close_up(
    backend: BackendDep, act: LookDep, camera: OwnCamera, frame_id: FrameId, space_id: SpaceId
) -> Response:
    """Returns one space of a labelled frame, with some of its surroundings."""
    with backend.database.read() as connection:
        frame = get_frame(connection, camera, frame_id)
        layout = layout_of(connection, backend.layouts, frame)
    act.note_picture(frame.captured_at)
    return picture_response(
        close_up(pixels_of(backend, camera, frame), layout, frame.shift, space_id)
    )


@router.put("/frames/{frame_id}/correction", status_code=204, summary="Correct a label")
def put_correction(
    backend: BackendDep, camera: OwnCamera, frame_id: FrameId, correction: Correction
) -> None:
    """Replaces one of the teacher's labels for later trainings. History is left as it is."""
    with backend.database.write() as connection:
        correct(connection, backend.layouts, camera, frame_id, correction)


@router.get("/labels/latest")
def latest_labels(backend: BackendDep, camera: OwnCamera) -> LabelledView:
    """Returns the teacher's view of the newest frame that it labelled."""
    with backend.database.read() as connection:
        frame = latest_frame(connection, camera, labelled=True)
        return labelled_view(connection, backend.layouts, frame)


@router.get("/labels/least-certain")
def least_certain_labels(
    backend: BackendDep, camera: OwnCamera, limit: Annotated[int, Query(ge=1, le=120)] = 12
) -> list[UncertainLabel]:
    with backend.database.read() as connection:
        return least_certain(connection, backend.layouts, camera, limit)
