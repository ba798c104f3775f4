"""The route that takes a whole site's polls and reports in one request.

Each call goes through the app as if it had come alone, so it meets the same guard, rate limit and
checks, and one camera's refusal is no other's.
"""

import asyncio
import gzip
import json

import structlog
from fastapi import APIRouter, Request, Response
from starlette.types import Message, Scope

from parkstill_core.wire.bundle import (
    BUNDLE_PATH,
    Answer,
    Bundle,
    BundleAnswers,
    Call,
    CallName,
    CameraCalls,
)
from parkstill_server.api.bodies import GzipRoute
from parkstill_server.api.guards import ANYONE, NOT_RECORDED

router = APIRouter(tags=["Cameras"], route_class=GzipRoute)

# Never `state`, where a call may note who made it.
_OF_THE_CONNECTION = ("type", "asgi", "http_version", "scheme", "server", "client")
_PASSED_ON = ("if-none-match", "parkstill-")
_PASSED_BACK = ("etag", "retry-after", "parkstill-")
_WORTH_PACKING = 300  # Bytes.


@router.post(BUNDLE_PATH, dependencies=[ANYONE, NOT_RECORDED], response_model=BundleAnswers)
async def post_bundle(request: Request, bundle: Bundle) -> Response:
    """Makes several cameras' calls at once. The tokens are in the body, one for each camera."""
    cameras = await asyncio.gather(*(_answers(request, camera) for camera in bundle.cameras))
    body = BundleAnswers(cameras=cameras).model_dump_json(exclude_defaults=True).encode()
    headers = {}
    if len(body) > _WORTH_PACKING and "gzip" in request.headers.get("accept-encoding", ""):
        body, headers["Content-Encoding"] = gzip.compress(body, mtime=0), "gzip"
    return Response(body, headers=headers, media_type="application/json")


async def _answers(request: Request, camera: CameraCalls) -> dict[CallName, Answer]:
    answers = {}
    for call in camera.calls:
        answer = answers[call.name] = await _answer(request, _scope(request, camera, call), call)
        if answer.status == 401:
            break
    return answers


def _scope(request: Request, camera: CameraCalls, call: Call) -> Scope:
    headers = {
        name.lower(): value
        for name, value in call.headers.items()
        if name.lower().startswith(_PASSED_ON)
    }
    headers["authorization"] = f"Bearer {camera.token}"
    return {key: request.scope[key] for key in _OF_THE_CONNECTION if key in request.scope} | {
        "method": "POST" if call.name == "statuses" else "GET",
        "path": f"/v1/cameras/{camera.id}/{call.name}",
        "query_string": b"",
        "headers": [(name.encode(), value.encode()) for name, value in headers.items()],
    }


async def _answer(request: Request, scope: Scope, call: Call) -> Answer:
    unread: list[Message] = [{"type": "http.request", "body": call.body.encode()}]
    answer, body = Answer(status=500), bytearray()

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    async def send(message: Message) -> None:
        answer.status = message.get("status", answer.status)
        body.extend(message.get("body", b""))
        for name, value in message.get("headers", ()):
            if name.decode().startswith(_PASSED_BACK):
                answer.headers[name.decode()] = value.decode()

    try:
        await request.app(scope, receive, send)
    except Exception:
        structlog.get_logger().exception("failed", path=scope["path"])
        return Answer(status=500, body=json.dumps({"detail": "the server failed: see its log"}))
    answer.body = body.decode()
    return answer
