"""Conditional requests, which keep an agent's polls small."""

from collections.abc import Callable

from fastapi import Request, Response


def etag_response(request: Request, tag: str, body: Callable[[], bytes], kind: str) -> Response:
    """Returns the body under its ETag, or 304 where the caller already has it."""
    headers = {"ETag": f'"{tag}"'}
    known = request.headers.get("if-none-match", "").split(",")
    if tag in (each.strip().removeprefix("W/").strip('"') for each in known):
        return Response(status_code=304, headers=headers)
    return Response(body(), headers=headers, media_type=kind)
