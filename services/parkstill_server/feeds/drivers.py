"""The published lots as a driver needs them: the data of the public page, widget and sign."""

from collections.abc import Sequence
from typing import Annotated, TypedDict

from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.feeds.lot_status import LotStatus
from parkstill_server.forecasts.stored import FreeSpaces, free_spaces_at
from parkstill_server.insights.city import LOT_EXAMPLE, LotNow
from parkstill_server.occupancy.space_statuses import KindCounts
from parkstill_server.sites.lots import Placement

_EXAMPLE = LOT_EXAMPLE | {
    "timezone": "Europe/Rome",
    "placement": "off_street",
    "address": "Piazza della Stazione 1",
    "opening_hours": "Mo-Sa 07:00-22:00",
    "charging_hours": "Mo-Sa 08:00-20:00",
    "time_limit_minutes": 120,
    "kinds": [],
    "is_open": True,
    "forecast": {"free": 5, "low": 1, "high": 8, "chance_of_space": 0.96},
}


@example(**_EXAMPLE)
class DriverLot(LotNow):
    timezone: str
    placement: Placement
    address: str | None
    opening_hours: str | None
    charging_hours: str | None
    time_limit_minutes: int | None
    kinds: Annotated[list[KindCounts], Field(description="Now. Empty if all are standard.")]
    is_open: Annotated[bool, Field(description="At the time asked for.")]
    forecast: Annotated[
        FreeSpaces | None, Field(description="Of its standard spaces, at the time asked for.")
    ]


@example(lots=[_EXAMPLE])
class DriverLots(TypedDict):
    lots: list[DriverLot]


def driver_lots(
    connection: Connection, statuses: Sequence[LotStatus], at: int | None
) -> DriverLots:
    """Gives each lot now and, with `at`, its forecast for that moment."""
    now = clock.now()
    forecasts = free_spaces_at(connection, [each.lot.id for each in statuses], at) if at else {}
    lots: list[DriverLot] = []
    for status in statuses:
        lot, is_open = status.lot, status.is_open_at(at or now)
        lots.append(
            {
                "id": lot.id,
                "name": lot.name,
                "latitude": lot.latitude,
                "longitude": lot.longitude,
                **status.counts,
                "updated_at": status.updated_at,
                "timezone": lot.timezone,
                "placement": lot.placement,
                "address": lot.address,
                "opening_hours": lot.opening_hours,
                "charging_hours": lot.charging_hours,
                "time_limit_minutes": lot.time_limit_minutes,
                "kinds": status.kinds,
                "is_open": is_open,
                "forecast": forecasts.get(lot.id) if is_open else None,
            }
        )
    return {"lots": lots}
