"""Limits on what a request may carry."""

import zlib

from fastapi import HTTPException, Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parkstill_core.errors import InputError, TooLargeError
from parkstill_core.media.images import MAX_IMAGE_BYTES
from parkstill_core.wire.protocol import MAX_CSV_BYTES

MAX_JSON_BYTES = 2 * 2**20
# LabelMe keeps the picture in its file, and COCO many pictures' spaces.
MAX_LAYOUT_FILE_BYTES = 16 * 2**20
_LIMITS = {"frames": MAX_IMAGE_BYTES, "statuses": MAX_CSV_BYTES, "convert": MAX_LAYOUT_FILE_BYTES}


class BodyLimit:
    """Middleware that refuses a request whose body is too large.

    Refuses on the declared length before reading, and on the bytes read where there is none.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = _LIMITS.get(scope["path"].rpartition("/")[2], MAX_JSON_BYTES)
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            # FastAPI turns any other exception met while reading into a plain 400.
            raise HTTPException(413, f"the body is too large: over {limit // 2**20} MB")

        return await self._app(scope, receive_within_limit, send)


async def read_csv_body(request: Request) -> bytes:
    body = await request.body()
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding == "identity":
        return body
    if encoding != "gzip":
        raise HTTPException(415, "the only Content-Encoding accepted is gzip")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        data = inflater.decompress(body, MAX_CSV_BYTES + 1)
    except zlib.error as error:
        raise InputError(f"the body is not valid gzip ({error})") from error
    if len(data) > MAX_CSV_BYTES:
        raise TooLargeError(f"the CSV is too large: over {MAX_CSV_BYTES // 2**20} MB unpacked")
    if not inflater.eof or inflater.unused_data:
        raise InputError("the gzip body is truncated, or has more than one member")
    return data


def documented_body(*media_types: str) -> dict[str, object]:
    """Describes, for OpenAPI, a body that the route reads itself."""
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}
    return {"requestBody": {"required": True, "content": content}}
