"""The route that converts other tools' layout files."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from parkstill_core.errors import InputError, PictureSizeError
from parkstill_core.layouts.files import parse_layout
from parkstill_core.layouts.layout import Layout, Side
from parkstill_core.layouts.replacing import replacing
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ABOUT_NO_LOT, NOT_RECORDED, OPERATOR
from parkstill_server.backend import Backend
from parkstill_server.base.fields import Id
from parkstill_server.learning.camera_overview import overview_of
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.layouts import ids_ever_used

router = APIRouter(prefix="/v1/layouts", tags=["Cameras"], dependencies=[OPERATOR])

PictureSide = Annotated[
    Side | None, Query(description="Of the picture drawn on, where the file does not state it.")
]
_MOVED = (
    "The camera has moved, so the spaces cannot be matched by place, and have the file's ids. "
    "Check them: history follows the ids."
)


class ConvertedLayout(Layout):
    notes: list[str] = Field(description="What was left out, guessed or renamed. Show these.")
    renamed: dict[str, str] = Field(description="Each id of the file that changed, and to what.")


@router.post(
    "/convert",
    dependencies=[ABOUT_NO_LOT, NOT_RECORDED],
    openapi_extra=documented_body("application/octet-stream"),
)
async def convert_layout(
    request: Request,
    backend: BackendDep,
    width: PictureSide = None,
    height: PictureSide = None,
    image: Annotated[str | None, Query(description="Picks one image of several.")] = None,
    camera: Annotated[
        Id | None, Query(description="Gives each space the id that this camera has at its place.")
    ] = None,
) -> ConvertedLayout:
    """Reads polygons or boxes from JSON, YAML, XML, rows of text or a mask. Stores nothing."""
    if (width is None) != (height is None):
        raise InputError("give both the width and the height of the picture, or neither")
    size = (width, height) if width and height else None
    try:
        own, notes = await asyncio.to_thread(parse_layout, await request.body(), size, image)
    except PictureSizeError as error:
        raise PictureSizeError(f"{error}: give its width and height") from error
    layout = await asyncio.to_thread(_matched, backend, camera, own) if camera else own
    if layout is None:
        layout, notes = own, [*notes, _MOVED]
    pairs = zip(own.space_ids, layout.space_ids, strict=True)
    if renamed := {was: now for was, now in pairs if was != now}:
        some = ", ".join(f"{was!r} is {now!r}" for was, now in list(renamed.items())[:3])
        notes.append(
            f"Matched the spaces by place, so that each keeps its history. That changed "
            f"{len(renamed)} of the file's ids: {some}{' and so on' * (len(renamed) > 3)}."
        )
    return ConvertedLayout.model_construct(
        image_size=layout.image_size, spaces=layout.spaces, notes=notes, renamed=renamed
    )


def _matched(backend: Backend, camera_id: str, layout: Layout) -> Layout | None:
    """The layout under the camera's ids, or None if its places no longer hold."""
    with backend.database.read() as connection:
        camera = get_camera(connection, camera_id)
        if not camera.layout_version:
            return layout
        if any(fault.code == "moved" for fault in overview_of(connection, camera).faults):
            return None
        before = backend.layouts.layout(connection, camera.pk, camera.layout_version)
        used = ids_ever_used(connection, camera.pk)
    return replacing(before, layout, used)
