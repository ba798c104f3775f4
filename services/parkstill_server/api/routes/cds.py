"""Routes for the Curb Data Specification feed.

Each lot has its own base address, since a CDS feed has one time zone.
"""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from parkstill_server.api.answers import as_csv, as_json, documented_response
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import OPEN_LOT, READER, CallerDep
from parkstill_server.auth.callers import Role
from parkstill_server.base import clock
from parkstill_server.base.errors import UnauthenticatedError
from parkstill_server.base.fields import Id
from parkstill_server.feeds.cds import CSV_TYPE, AggregateRow, Curb, Metric, SessionRow, event_hour
from parkstill_server.feeds.cds_filters import Places, event_places, metric_places
from parkstill_server.insights.disclosure import FEWEST_STAYS, widened
from parkstill_server.insights.sessions import MAX_SESSION_DAYS
from parkstill_server.occupancy.buckets import check_range
from parkstill_server.occupancy.present import snapshot_of

router = APIRouter(
    prefix="/v1/feeds/cds/{lot_id}",
    tags=["Feeds"],
    dependencies=[OPEN_LOT],
    default_response_class=Response,
)

Timestamp = Annotated[int | None, Query(ge=0, lt=2**43, description="Milliseconds since 1970.")]
_ID = "6f1c0b0e-5a3d-5c52-9d0a-3b1e7c2f4a88"
_DEVICE = {"data_source_type": "camera", "data_source_device_id": _ID}
_TIMES = {"event_time": 1772440200000, "event_publication_time": 1772440200000}
_ENVELOPE = {
    "version": "1.1.0",
    "time_zone": "Europe/Rome",
    "last_updated": 1772440205000,
    "currency": "XXX",
}
_EVENTS = {"events": [{"event_id": _ID, "event_type": "park_start", **_TIMES, **_DEVICE}]}
_STATUS = {"status": [{**_DEVICE, "sensor_status_is_online": True}]}


async def _range(start_time: Timestamp = None, end_time: Timestamp = None) -> tuple[int, int]:
    end = clock.now() if end_time is None else end_time
    start = end - end % clock.HOUR - clock.DAY if start_time is None else start_time
    check_range(start, end, MAX_SESSION_DAYS)
    return start, end


Range = Annotated[tuple[int, int], Depends(_range)]
EventPlaces = Annotated[Places, Depends(event_places)]
MetricPlaces = Annotated[Places, Depends(metric_places)]


def _csv_example(shape: type, row: str) -> str:
    return f"{','.join(shape.__annotations__)}\n{row}\n"


@router.get(
    "/events/events",
    dependencies=[READER],
    responses=documented_response({**_ENVELOPE, "data": _EVENTS}),
)
def events(
    backend: BackendDep,
    lot_id: Id,
    places: EventPlaces,
    event_time: Annotated[str | None, Query(examples=["2026-03-02T08"])] = None,
) -> Response:
    """Returns arrivals, departures and outages in one UTC hour, by default the last 60 minutes."""
    with backend.database.read() as connection:
        return as_json(Curb.of(connection, lot_id, places).events(*event_hour(event_time)))


@router.get("/events/status", responses=documented_response({**_ENVELOPE, "data": _STATUS}))
def status(backend: BackendDep, lot_id: Id, places: EventPlaces) -> Response:
    """Returns whether each camera is reporting."""
    with backend.database.read() as connection:
        snapshot = snapshot_of(connection, backend.layouts, lot_id)
        return as_json(Curb.of(connection, lot_id, places).status(snapshot))


@router.get(
    "/metrics/sessions",
    dependencies=[READER],
    responses=documented_response(
        _csv_example(SessionRow, f"parking,{_ID},,43.7189,10.4229,1772440200000,,{_ID},{_ID}"),
        CSV_TYPE,
    ),
)
def metric_sessions(backend: BackendDep, lot_id: Id, span: Range, places: MetricPlaces) -> Response:
    """Returns the sessions that began in the range: by default a day, and at most 31."""
    with backend.database.read() as connection:
        rows = list(Curb.of(connection, lot_id, places).sessions(*span))
    return as_csv(f"{lot_id}-cds-sessions", SessionRow, rows, CSV_TYPE)


@router.get(
    "/metrics/aggregates",
    responses=documented_response(
        _csv_example(AggregateRow, f"area,{_ID},occupancy_percent,2026-03-02,9,81.6"), CSV_TYPE
    ),
)
def metric_aggregates(
    backend: BackendDep,
    caller: CallerDep,
    lot_id: Id,
    span: Range,
    places: MetricPlaces,
    metric_type: Metric | None = None,
) -> Response:
    """Returns the lot's metrics by local hour. -1 means that under half of the hour is known."""
    is_public = caller.role is Role.PUBLIC
    if is_public and "space" in places.ids:
        raise UnauthenticatedError("one space's metrics show its stays, and so need a key")
    with backend.database.read() as connection:
        curb = Curb.of(connection, lot_id, places)
        if is_public:
            rows = curb.aggregates(*widened(*span, curb.lot.zone, "hours"), FEWEST_STAYS)
        else:
            rows = curb.aggregates(*span)
        wanted = [row for row in rows if metric_type in (None, row["metric_type"])]
    return as_csv(f"{lot_id}-cds-aggregates", AggregateRow, wanted, CSV_TYPE)
