"""Conditional requests, which keep an agent's polls small."""

from collections.abc import Callable

from fastapi import Request, Response
from starlette.datastructures import Headers


def etag_response(request: Request, tag: str, body: Callable[[], bytes], kind: str) -> Response:
    """Returns the body under its ETag, or 304 where the caller already has it."""
    headers = {"ETag": f'"{tag}"'}
    if has_tag(request.headers, tag):
        return Response(status_code=304, headers=headers)
    return Response(body(), headers=headers, media_type=kind)


def has_tag(asked: Headers, tag: str) -> bool:
    """Tells whether a request says that its caller has the body with that ETag."""
    known = asked.get("if-none-match", "").split(",")
    return tag in (each.strip().removeprefix("W/").strip('"') for each in known)
