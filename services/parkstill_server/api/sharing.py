"""Opens published data to other origins and to caches, and keeps all else from both.

What decides is how the guards admitted the call. An answer that took a key or a sign-in never
gets a CORS header, whatever its route, so no other site can read it.
"""

import asyncio
import gzip
import hashlib
from collections.abc import Iterable

from fastapi.routing import APIRoute
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from parkstill_server.api.caching import has_tag
from parkstill_server.api.guards import access_of
from parkstill_server.auth.callers import Role

MAX_AGE_SECONDS = 15
_COMPRESSED_FROM_BYTES = 4096
_ANY_ORIGIN = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Expose-Headers": "ETag, Link, Retry-After",
}
_ALLOWED_HEADERS = {"accept", "cache-control", "content-type", "if-none-match", "last-event-id"}
_PREFLIGHT = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET",
    "Access-Control-Allow-Headers": ", ".join(sorted(_ALLOWED_HEADERS)),
    "Access-Control-Max-Age": "86400",
}


class Sharing:
    """Middleware that sets the CORS and cache headers of the API's reads."""

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = [route for route in routes if isinstance(route, APIRoute)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "OPTIONS" and self._is_public_preflight(scope):
            await Response(status_code=204, headers=_PREFLIGHT)(scope, receive, send)
            return
        if scope.get("method") != "GET" or not scope["path"].startswith("/v1/"):
            await self._app(scope, receive, send)
            return
        state = scope.setdefault("state", {})
        held: list[Message] = []

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                role = state["caller"].role if "caller" in state else None
                is_public = role is Role.PUBLIC and _is_public(scope["route"])
                # No cache keeps the answer to a token, and an agent may pay by the byte.
                if role is not Role.CAMERA and _mark(message, is_public):
                    held.append(message)
                    return
            elif held:
                await send(await _tagged(held.pop(), message, Headers(scope=scope)))
            await send(message)

        await self._app(scope, receive, send_with_headers)

    def _is_public_preflight(self, scope: Scope) -> bool:
        """Tells whether a browser asks leave for a read that needs no key, and carries none."""
        headers = Headers(scope=scope)
        asked = headers.get("access-control-request-headers", "").lower().replace(",", " ").split()
        return (
            headers.get("access-control-request-method") == "GET"
            and _ALLOWED_HEADERS.issuperset(asked)
            and any(
                route.path_regex.match(scope["path"])
                and "GET" in (route.methods or ())
                and _is_public(route)
                for route in self._routes
            )
        )


def _is_public(route: APIRoute) -> bool:
    return Role.PUBLIC in (access_of(route).roles or ())


def _mark(start: Message, is_public: bool) -> bool:
    """Adds an answer's headers. True if it may be cached, and so wants a tag for its body."""
    headers = MutableHeaders(scope=start)
    headers.add_vary_header("Authorization, Cookie")
    if is_public and start["status"] != 401:
        headers.update(_ANY_ORIGIN)
    # A stream of events has no length.
    is_cached = is_public and start["status"] == 200 and "content-length" in headers
    caching = f"public, max-age={MAX_AGE_SECONDS}" if is_cached else "private, no-cache"
    headers.setdefault("Cache-Control", caching)
    return is_cached


async def _tagged(start: Message, body: Message, asked: Headers) -> Message:
    """Gives an answer its ETag, and empties it into a 304 if the caller has that already.

    A large one is compressed, since a phone asks for every lot twice a minute.
    """
    headers, content = MutableHeaders(scope=start), body.get("body", b"")
    if len(content) >= _COMPRESSED_FROM_BYTES:
        headers.add_vary_header("Accept-Encoding")
        if "gzip" in asked.get("accept-encoding", "").replace(",", " ").split():
            content = body["body"] = await asyncio.to_thread(gzip.compress, content, 1, mtime=0)
            headers.update({"Content-Encoding": "gzip", "Content-Length": str(len(content))})
    tag = hashlib.blake2b(content, digest_size=12).hexdigest()
    headers["ETag"] = f'"{tag}"'
    if has_tag(asked, tag):
        start["status"], body["body"] = 304, b""
        del headers["content-length"]
    return start
