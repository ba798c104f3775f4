"""Routes for drivers: a lot's forecast, and the data of the public page."""

from datetime import UTC
from typing import Annotated

from fastapi import APIRouter, Query, Response

from parkstill_core.errors import InputError
from parkstill_core.text.times import parse_time, to_utc
from parkstill_server.api.answers import ALSO_CSV, Reply, as_json
from parkstill_server.api.dependencies import BackendDep
from parkstill_server.api.guards import ABOUT_NO_LOT, OPEN_LOT
from parkstill_server.base import clock
from parkstill_server.base.fields import Id, Page
from parkstill_server.feeds.addresses import Address, addresses_of
from parkstill_server.feeds.drivers import DriverLots, driver_lots
from parkstill_server.feeds.lot_status import statuses_of
from parkstill_server.forecasts.lot_forecast import MAX_HOURS, Forecast, Step, forecast_of
from parkstill_server.occupancy.buckets import instant_of
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.sites.lots import LotFilter, get_lot, list_lots

router = APIRouter(prefix="/v1", tags=["Drivers"], dependencies=[OPEN_LOT])


@router.get("/lots/{lot_id}/forecast", response_model=Forecast, responses=ALSO_CSV)
def forecast(
    backend: BackendDep,
    reply: Reply,
    lot_id: Id,
    start: Annotated[
        str | None,
        Query(
            alias="from",
            description="By default now. With no offset, the lot's local time.",
            examples=["2026-03-02T08:30"],
        ),
    ] = None,
    hours: Annotated[float, Query(ge=0.5, le=MAX_HOURS)] = MAX_HOURS,
    kind: Annotated[Kind | None, Query(description="By default every space.")] = None,
) -> Response:
    """Forecasts the cars at each half hour after `from`. Nothing observed after it is used."""
    with backend.database.read() as connection:
        lot = get_lot(connection, lot_id)
        at = instant_of(start, lot.zone) if start else clock.now()
        found = forecast_of(connection, lot, at, hours, kind)
    return reply.summary(f"{lot_id}-forecast", Step, found["steps"], found)


@router.get("/lots/{lot_id}/addresses", response_model=list[Address])
def addresses(backend: BackendDep, lot_id: Id) -> Response:
    """Lists the pages and feeds that show the lot to anyone while it is published."""
    with backend.database.read() as connection:
        return as_json(addresses_of(get_lot(connection, lot_id)))


@router.get("/feeds/drivers", dependencies=[ABOUT_NO_LOT], response_model=DriverLots)
def drivers(
    backend: BackendDep,
    at: Annotated[
        str | None,
        Query(description="A time in the next 24 hours to forecast. With no offset, UTC."),
    ] = None,
    lots: Annotated[
        str | None,
        Query(max_length=4000, pattern=r"^[\w., -]*$", description="Ids, with commas between."),
    ] = None,
) -> Response:
    """Returns the published lots, whoever asks. An id that is not published is left out."""
    moment = clock.instant(to_utc(parse_time(at), UTC)) if at else None
    # A page that was left open may ask about a time that has just passed.
    if moment is not None and not -1 <= (moment - clock.now()) / clock.HOUR <= MAX_HOURS:
        raise InputError(f"at: choose a time in the next {MAX_HOURS} hours")
    ids = frozenset(map(str.strip, lots.split(","))) if lots else None
    with backend.database.read() as connection:
        found = list_lots(connection, Page(), LotFilter(ids, only_published=True))
        statuses = statuses_of(connection, backend.layouts, found)
        return as_json(driver_lots(connection, statuses, moment))
