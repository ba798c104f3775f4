"""A city in the format of ParkAPI version 1, which the ParkenDD apps read."""

from collections.abc import Sequence
from typing import Any

from parkstill_server.base import clock
from parkstill_server.insights.city import LotNow


def parkapi_city(lots: Sequence[LotNow]) -> dict[str, Any]:
    now = clock.moment(clock.now())
    updated = max(filter(None, (lot["updated_at"] for lot in lots)), default=now)
    return {
        "last_downloaded": now.replace(microsecond=0),
        "last_updated": updated.replace(microsecond=0),
        "lots": [_lot(lot) for lot in lots],
    }


def _lot(lot: LotNow) -> dict[str, Any]:
    if lot["closed"] and not lot["capacity"]:
        state = {"state": "closed", "free": 0}
    elif lot["occupied"] or lot["empty"]:
        state = {"state": "open", "free": lot["empty"]}
    else:
        state = {"state": "nodata"}
    located = lot["latitude"] is not None
    return {
        "id": lot["id"],
        "name": lot["name"],
        "coords": {"lat": lot["latitude"], "lng": lot["longitude"]} if located else None,
        "forecast": False,
        "total": lot["capacity"] + lot["closed"],
        **state,
    }
