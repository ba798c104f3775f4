"""Limits on what a request may carry."""

import asyncio
import zlib
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parkstill_core.errors import InputError, TooLargeError
from parkstill_core.media.images import MAX_IMAGE_BYTES
from parkstill_core.wire.protocol import MAX_CSV_BYTES
from parkstill_server.api.frame_addresses import takes_frame
from parkstill_server.api.refusals import RETRY
from parkstill_server.api.turns import Lanes

MAX_JSON_BYTES = 2 * 2**20
# LabelMe keeps the picture in its file, and COCO many pictures' spaces.
MAX_LAYOUT_FILE_BYTES = 16 * 2**20
_LIMITS = {
    "frames": MAX_IMAGE_BYTES,
    "searches": MAX_IMAGE_BYTES,
    "picture": MAX_IMAGE_BYTES,
    "statuses": MAX_CSV_BYTES,
    "counts": MAX_CSV_BYTES,
    "convert": MAX_LAYOUT_FILE_BYTES,
}
# The bytes that bodies of one kind may hold in memory together. An ordinary report is too small
# to count, so it is never refused for what others send.
MAX_HELD_BYTES = 100 * 2**20
_UNCOUNTED_BYTES = 64 * 2**10
# A smaller CSV is parsed in less time than it takes to hand it to a thread.
_SMALL_CSV_BYTES = 16_000


class BodyLimit:
    """Middleware that refuses a request whose body is too large, alone or with the others.

    Refuses on the declared length before reading, and on the bytes read where there is none.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._held: Counter[int] = Counter()  # By limit, which stands for the kind.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        kind = "frames" if takes_frame(scope) else scope["path"].rpartition("/")[2]
        limit = _LIMITS.get(kind, MAX_JSON_BYTES)
        declared = int(Headers(scope=scope).get("content-length", 0))
        received = held = 0

        async def receive_within_limit() -> Message:
            nonlocal received, held
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    if received > _UNCOUNTED_BYTES:
                        self._held[limit] += received - held
                        held = received
                        if self._held[limit] > MAX_HELD_BYTES:
                            detail = "too many large bodies are waiting: send this again"
                            raise HTTPException(429, detail, RETRY)
                    return message
            # FastAPI turns any other exception met while reading into a plain 400.
            raise HTTPException(413, f"the body is too large: over {limit // 2**20} MB")

        try:
            return await self._app(scope, receive_within_limit, send)
        finally:
            self._held[limit] -= held


async def parse_csv_body[T](request: Request, sender: str, parse: Callable[[bytes], T]) -> T:
    """Parses a plain or gzipped body. A large one is unpacked and parsed in `sender`'s turn."""
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise HTTPException(415, "the only Content-Encoding accepted is gzip")
    body = await request.body()

    def unpacked(limit: int) -> bytes:
        return _gunzip(body, limit) if encoding == "gzip" else body

    def parse_large() -> T:
        if len(data := unpacked(MAX_CSV_BYTES)) > MAX_CSV_BYTES:
            raise TooLargeError(f"the CSV is too large: over {MAX_CSV_BYTES // 2**20} MB unpacked")
        return parse(data)

    if (
        len(body) <= _SMALL_CSV_BYTES
        and len(data := unpacked(_SMALL_CSV_BYTES)) <= _SMALL_CSV_BYTES
    ):
        return parse(data)
    lanes: Lanes = request.app.state.lanes
    async with lanes.large_tables.turn(sender):
        return await asyncio.to_thread(parse_large)


class GzipRoute(APIRoute):
    """A route whose JSON body may come gzipped."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_unpacked(request: Request) -> Response:
            if request.headers.get("content-encoding", "").lower() != "gzip":
                return await handle(request)
            body = _gunzip(await request.body(), MAX_JSON_BYTES)
            if len(body) > MAX_JSON_BYTES:
                raise TooLargeError(f"the body is over {MAX_JSON_BYTES // 2**20} MB unpacked")
            unread: list[Message] = [{"type": "http.request", "body": body}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            return await handle(Request(request.scope, receive))

        return handle_unpacked


def _gunzip(body: bytes, limit: int) -> bytes:
    """Unpacks the body, or stops one byte past `limit`."""
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        data = inflater.decompress(body, limit + 1)
    except zlib.error as error:
        raise InputError(f"the body is not valid gzip ({error})") from error
    if len(data) <= limit and (not inflater.eof or inflater.unused_data):
        raise InputError("the gzip body is truncated, or has more than one member")
    return data


def documented_body(*media_types: str, required: bool = True) -> dict[str, object]:
    """Describes, for OpenAPI, a body that the route reads itself."""
    content = {kind: {"schema": {"type": "string", "format": "binary"}} for kind in media_types}
    return {"requestBody": {"required": required, "content": content}}
