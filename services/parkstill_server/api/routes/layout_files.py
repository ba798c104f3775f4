"""The route that converts other tools' layout files."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request

from parkstill_core.errors import InputError, PictureSizeError
from parkstill_core.layouts.files import parse_layout
from parkstill_core.layouts.layout import Layout, Side
from parkstill_server.api.bodies import documented_body
from parkstill_server.api.guards import ADMIN

router = APIRouter(prefix="/v1/layouts", tags=["Cameras"], dependencies=[ADMIN])

PictureSide = Annotated[
    Side | None, Query(description="Of the picture drawn on, where the file does not state it.")
]


@router.post("/convert", openapi_extra=documented_body("application/octet-stream"))
async def convert_layout(
    request: Request,
    width: PictureSide = None,
    height: PictureSide = None,
    image: Annotated[str | None, Query(description="Picks one image of a COCO file.")] = None,
) -> Layout:
    """Reads PKLot XML, CNRPark CSV, Ultralytics, COCO, LabelMe or our own JSON. Stores nothing."""
    if (width is None) != (height is None):
        raise InputError("give both the width and the height of the picture, or neither")
    size = (width, height) if width and height else None
    try:
        return await asyncio.to_thread(parse_layout, await request.body(), size, image)
    except PictureSizeError as error:
        raise PictureSizeError(f"{error}: give its width and height") from error
