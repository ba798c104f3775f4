"""Routes that cover many lots: the city now, nearby lots, the overview and live events."""

import asyncio
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sse_starlette import EventSourceResponse

from parkstill_server.api.answers import ALSO_CSV, Reply
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import READER, CallerDep, OpenLots, VisibleLots
from parkstill_server.api.parameters import AFTER, Ordered, Paged
from parkstill_server.auth.authenticator import Authenticator
from parkstill_server.auth.sign_ins import COOKIE
from parkstill_server.base.fields import Id, Latitude, Longitude, Page
from parkstill_server.insights.city import (
    City,
    LotNow,
    NearLot,
    city_of,
    distances_from,
    lots_now,
    nearest_free,
)
from parkstill_server.insights.live import Key, LiveEvents
from parkstill_server.insights.overview import LotHealth, LotOverview, overview_of
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.occupancy.space_statuses import KindCounts
from parkstill_server.sites.lots import get_lot, list_lots

router = APIRouter(prefix="/v1", tags=["City"])

_STREAM_EXAMPLE = (
    'event: occupancy\ndata: {"lot":"station","capacity":40,"occupied":31,"empty":7,"unknown":2,'
    '"closed":4,"updated_at":"2026-03-02T08:30:00Z"}\n\n'
    'event: spaces\ndata: {"lot":"station","statuses":{"gate:A1":"empty"}}\n\n'
)


@router.get("/occupancy", response_model=City, responses=ALSO_CSV)
def city(backend: BackendDep, visible: OpenLots, reply: Reply) -> Response:
    """Returns all the lots together now, and by kind of space."""
    with backend.database.read() as connection:
        found = city_of(connection, backend.layouts, list_lots(connection, Page(), visible))
    return reply.summary("kinds", KindCounts, found["kinds"], found)


@router.get("/occupancy/lots", response_model=list[LotNow], responses=ALSO_CSV)
def each_lot(backend: BackendDep, visible: OpenLots, reply: Reply, page: Paged) -> Response:
    """Returns each lot now."""
    with backend.database.read() as connection:
        lots = list_lots(connection, reply.extent(page), visible)
        return reply.of_lots().table(
            "occupancy", LotNow, lots_now(connection, backend.layouts, lots), page
        )


@router.get("/near", response_model=list[NearLot], responses=ALSO_CSV)
def near(
    backend: BackendDep,
    visible: OpenLots,
    reply: Reply,
    latitude: Latitude,
    longitude: Longitude,
    radius: Annotated[float, Query(gt=0, le=100_000, description="In metres.")] = 2000,
    kind: Annotated[Kind | None, Query(description="Count spaces of this kind alone.")] = None,
    free: Annotated[int, Query(ge=0, description="The fewest empty spaces to accept.")] = 1,
    limit: Annotated[int, Query(ge=1, le=200)] = 20,
) -> Response:
    """Returns the lots near a point that have free spaces, nearest first."""
    with backend.database.read() as connection:
        lots = list_lots(connection, Page(), visible)
        distances = distances_from((latitude, longitude), lots, radius)
        rows = nearest_free(connection, backend.layouts, distances, kind, free, limit)
    return reply.of_lots().table("near", NearLot, rows)


@router.get(
    "/overview", dependencies=[READER], response_model=list[LotOverview], responses=ALSO_CSV
)
def overview(
    backend: BackendDep,
    visible: VisibleLots,
    reply: Reply,
    q: Annotated[str, Query(max_length=200, description="Part of a lot's name or id.")] = "",
    troubled: Annotated[bool, Query(description="Only lots with a problem.")] = False,
    after: Annotated[Id | None, Query(description=AFTER)] = None,
    limit: Annotated[int, Query(ge=1, le=200)] = 100,
    order: Ordered = "id",
) -> Response:
    """Returns each lot's counts, last 24 hours and problems. A CSV has no trend."""
    page = reply.extent(Page(after, limit))
    with backend.database.read() as connection:
        rows = overview_of(
            connection, backend.layouts, visible, page, q, troubled, not reply.is_csv, order
        )
    return reply.of_lots().table("overview", LotHealth, rows, page)


@router.get(
    "/events",
    response_class=Response,
    responses={200: {"content": {"text/event-stream": {"example": _STREAM_EXAMPLE}}}},
)
async def events(
    request: Request,
    backend: BackendDep,
    caller: CallerDep,
    visible: OpenLots,
    lot: Annotated[Id | None, Query(description="This lot alone, with its spaces.")] = None,
    seconds: Annotated[float, Query(ge=0, le=300, description="When the stream ends.")] = 300,
) -> Response:
    """Streams server-sent events: everything as it is now, then each change.

    It also ends once its key is revoked or changed. A browser's EventSource reconnects by itself.
    """

    def find_lot(lot_id: str) -> None:
        with backend.database.read() as connection:
            get_lot(connection, lot_id)

    if lot:
        await asyncio.to_thread(find_lot, lot)
    authenticator: Authenticator = request.app.state.authenticator
    live: LiveEvents = request.app.state.live
    credentials = (request.headers.get("authorization"), request.cookies.get(COOKIE))
    key = Key(credentials, partial(authenticator.reauthenticate, request, caller), visible)
    stream = live.open(lot, None if visible.only_published else key, seconds)
    return EventSourceResponse(stream, send_timeout=30)
