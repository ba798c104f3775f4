"""A city in the format of ParkAPI version 1, which the ParkenDD apps read."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from importlib.metadata import version
from statistics import fmean
from typing import Any

from parkstill_server.base import clock
from parkstill_server.insights.city import LotNow
from parkstill_server.sites.lots import Lot

CITY_ID = "city"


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


def parkapi_city(lots: Sequence[LotNow], zone: tzinfo | None = UTC) -> dict[str, Any]:
    """Builds a city. Its times are in UTC, and with `zone=None` they do not say so."""
    now = clock.moment(clock.now())
    updated = max(filter(None, (lot["updated_at"] for lot in lots)), default=now)
    return {
        "last_downloaded": now.replace(microsecond=0, tzinfo=zone),
        "last_updated": updated.replace(microsecond=0, tzinfo=zone),
        "lots": [_lot(lot) for lot in lots],
    }


def _lot(lot: LotNow) -> dict[str, Any]:
    if lot["closed"] and not lot["capacity"]:
        state = "closed"
    else:
        state = "open" if lot["occupied"] or lot["empty"] else "nodata"
    located = lot["latitude"] is not None
    return {
        "id": lot["id"],
        "name": lot["name"],
        "coords": {"lat": lot["latitude"], "lng": lot["longitude"]} if located else None,
        "forecast": False,
        "total": lot["capacity"] + lot["closed"],
        "state": state,
        # The spaces seen empty, even with no data: the apps refuse a city if one lot lacks this.
        "free": lot["empty"],
    }
