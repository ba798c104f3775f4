"""Answers that are a camera's picture."""

from typing import Any

from fastapi import Response

from parkstill_core.media.images import Pixels, encode_jpeg

JPEG: dict[int | str, dict[str, Any]] = {200: {"content": {"image/jpeg": {}}}}


def picture_response(pixels: Pixels) -> Response:
    # A picture must not outlive its sign-in, or its retention, in a browser's cache.
    headers = {"Cache-Control": "no-store"}
    return Response(encode_jpeg(pixels), media_type="image/jpeg", headers=headers)
