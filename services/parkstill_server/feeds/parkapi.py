"""A city in the format of ParkAPI version 1, which the ParkenDD apps read."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from importlib.metadata import version
from statistics import fmean
from typing import Any

from parkstill_server.base import clock
from parkstill_server.feeds.lot_status import LotStatus, total_of
from parkstill_server.sites.lots import Lot

CITY_ID = "city"
_STATES = {"closed": "closed", "unknown": "nodata"}


def parkapi_index(name: str, lots: Sequence[Lot], address: str) -> dict[str, Any]:
    """Builds the list of cities that the apps start from. It has one, amid the lots."""
    latitudes = [lot.latitude for lot in lots if lot.latitude is not None]
    longitudes = [lot.longitude for lot in lots if lot.longitude is not None]
    city = {
        "name": name,
        "coords": {"lat": fmean(latitudes), "lng": fmean(longitudes)} if latitudes else None,
        "source": address,
        "url": address,
        "active_support": True,
    }
    return {
        "api_version": "1.0",
        "server_version": version("parkstill"),
        "reference": address,
        "cities": {CITY_ID: city},
    }


def parkapi_city(lots: Sequence[LotStatus], zone: tzinfo | None = UTC) -> dict[str, Any]:
    """Builds a city. Its times are in UTC, and with `zone=None` they do not say so."""
    now = clock.moment(clock.now())
    updated = max(filter(None, (lot.updated_at for lot in lots)), default=now)
    return {
        "last_downloaded": now.replace(microsecond=0, tzinfo=zone),
        "last_updated": updated.replace(microsecond=0, tzinfo=zone),
        "lots": [_lot(lot) for lot in lots],
    }


def _lot(status: LotStatus) -> dict[str, Any]:
    lot, state = status.lot, _STATES.get(status.state(), "open")
    details = {
        "address": lot.address,
        "region": lot.district,
        "opening_hours": lot.opening_hours,
        "fee_hours": lot.charging_hours,
    }
    return {
        "id": lot.id,
        "name": lot.name,
        "coords": None if lot.latitude is None else {"lat": lot.latitude, "lng": lot.longitude},
        # True would promise ParkAPI's own `timespan` call, which is not served.
        "forecast": False,
        "total": total_of(status.counts),
        "state": state,
        # The spaces seen empty, even with no data: the apps refuse a city if one lot lacks this.
        "free": 0 if state == "closed" else status.counts["empty"],
    } | {name: value for name, value in details.items() if value}
