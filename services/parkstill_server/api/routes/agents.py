"""Routes that an agent polls, and that take its health."""

import asyncio
import hashlib
import re

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from parkstill_core.wire.protocol import (
    AGENT_HEADER,
    TIME_HEADER,
    AgentHealth,
    Assignment,
    ClosedSpaces,
    Closures,
)
from parkstill_server.api.caching import etag_response
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OwnCamera
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.occupancy.space_rules import NEVER, rules_of, space_name
from parkstill_server.sites.agents import record_agent, record_health

router = APIRouter(prefix="/v1/cameras/{camera_id}", tags=["Cameras"])

_AGENT = re.compile(r"[0-9a-f]{1,32}@[A-Za-z0-9.-]{1,64}")


@router.get("/assignment", response_model=Assignment)
async def assignment(request: Request, camera: OwnCamera) -> Response:
    """Tells an agent what to do. It answers 304 while nothing has changed."""
    state, version = request.app.state, camera.layout_version
    agent = request.headers.get(AGENT_HEADER, "")
    if agent != camera.agent and _AGENT.fullmatch(agent):
        polled_before = "if-none-match" in request.headers
        await asyncio.to_thread(_record_agent, state.backend, camera.pk, agent, polled_before)
    response = _tagged(
        request,
        Assignment(
            state=camera.phase.agent_state,
            timezone=camera.timezone,
            layout_version=version,
            model_sha256=camera.model_sha256,
            privacy=camera.privacy,
            crops=camera.crop_request,
            withheld_model=camera.withheld_model,
            camera_key=f"{camera.pk}-{camera.added_at}",
            layout_digest=await state.layout_digests.of(camera.pk, version) if version else None,
        ),
    )
    response.headers[TIME_HEADER] = str(clock.now())
    return response


@router.get("/closures", response_model=Closures)
def closures(backend: BackendDep, request: Request, camera: OwnCamera) -> Response:
    """Lists the present and coming closures of the camera's spaces, by their ids in its layout."""
    found = []
    if version := camera.layout_version:
        with backend.database.read() as connection:
            rules = rules_of(connection, [camera.lot_id], clock.now())[camera.lot_id]
            space_ids = backend.layouts.positions(connection, camera.pk, version)
        for closed in rules.closures:
            places = set(map(rules.physical, closed.spaces or ()))
            own = [
                space_id
                for space_id in space_ids
                if closed.spaces is None
                or rules.physical(space_name(camera.id, space_id)) in places
            ]
            end = None if closed.end == NEVER else clock.moment(closed.end)
            if own:
                found.append(ClosedSpaces(spaces=own, start=clock.moment(closed.start), end=end))
    return _tagged(request, Closures(closures=found))


@router.put("/health", status_code=204, summary="Send an agent's health")
def put_health(backend: BackendDep, camera: OwnCamera, health: AgentHealth) -> None:
    with backend.database.write() as connection:
        record_health(connection, camera.pk, health)


def _record_agent(backend: Backend, camera_pk: int, agent: str, polled_before: bool) -> None:
    with backend.database.write() as connection:
        record_agent(connection, camera_pk, agent, polled_before)


def _tagged(request: Request, answer: BaseModel) -> Response:
    body = answer.model_dump_json().encode()
    tag = hashlib.sha256(body).hexdigest()[:16]
    return etag_response(request, tag, lambda: body, "application/json")
