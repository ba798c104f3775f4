"""Answers that are a camera's picture."""

from typing import Annotated, Any

from fastapi import Depends, Query, Response

from parkstill_core.media.images import Pixels, encode_jpeg
from parkstill_server.api.gate import ActDep
from parkstill_server.auth.audit import Act

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


async def _look(
    act: ActDep,
    captured_at: Annotated[
        str | None, Query(description="As an audit entry gives it. Another picture is a 404.")
    ] = None,
) -> Act:
    return act  # Its details hold the query.


LookDep = Annotated[Act, Depends(_look)]
"""The audit entry of a look at a picture. Its route calls `note_picture`."""


def picture_response(pixels: Pixels) -> Response:
    # A picture must not outlive its sign-in, or its retention, in a browser's cache.
    headers = {"Cache-Control": "no-store"}
    return Response(encode_jpeg(pixels), media_type="image/jpeg", headers=headers)
