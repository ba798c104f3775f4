"""FIWARE's OffStreetParking and ParkingSpot, as key-value entities."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import quote

from sqlalchemy import Connection

from parkstill_server.feeds.geojson import point_of
from parkstill_server.insights.city import LotNow, lot_now
from parkstill_server.occupancy.present import rate_of, snapshots_of
from parkstill_server.occupancy.space_settings import points_of
from parkstill_server.occupancy.space_statuses import SpaceStatus, spaces_of
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import Lot

EntityType = Literal["OffStreetParking", "ParkingSpot"]


def entities_of(
    connection: Connection, layouts: LayoutCache, lots: Sequence[Lot], only: EntityType | None
) -> Iterator[dict[str, Any]]:
    """Builds the entities of lots, which must have coordinates: both models need a location."""
    snapshots = snapshots_of(connection, layouts, [lot.id for lot in lots])
    with_spots = only != "OffStreetParking"
    points = points_of(connection, list(snapshots) if with_spots else [])
    for lot in lots:
        if only != "ParkingSpot":
            yield _site(lot_now(lot, snapshots[lot.id]))
        if with_spots:
            for space in spaces_of(lot, snapshots[lot.id], {}, points[lot.id]):
                yield _spot(lot.id, space)


def _site_id(lot_id: str) -> str:
    return f"urn:ngsi-ld:OffStreetParking:{lot_id}"


def _site(lot: LotNow) -> dict[str, Any]:
    entity: dict[str, Any] = {
        "id": _site_id(lot["id"]),
        "type": "OffStreetParking",
        "name": lot["name"],
        "location": point_of(lot),
        "occupancyDetectionType": ["singleSpaceDetection"],
        "outOfServiceSlotNumber": lot["closed"],
    }
    if total := lot["capacity"] + lot["closed"]:
        entity["totalSpotNumber"] = total
    if lot["updated_at"]:
        entity["observationDateTime"] = lot["updated_at"]
    if (rate := rate_of(lot)) is not None:
        entity |= {
            "availableSpotNumber": lot["empty"],
            "occupiedSpotNumber": lot["occupied"],
            "occupancy": rate,
            "status": ["spacesAvailable" if lot["empty"] else "open" if lot["unknown"] else "full"],
        }
    elif total and not lot["capacity"]:
        entity |= {"availableSpotNumber": 0, "status": ["closed"]}
    return entity


def _spot(lot_id: str, space: SpaceStatus) -> dict[str, Any]:
    entity = {
        "id": f"urn:ngsi-ld:ParkingSpot:{lot_id}:{space['camera']}:{_quoted(space['space_id'])}",
        "type": "ParkingSpot",
        "name": space["space_id"],
        "status": "free" if space["status"] == "empty" else space["status"],
        "location": point_of(space),
        "category": ("offStreet",),
        "refParkingSite": _site_id(lot_id),
    }
    return entity | {"timeInstant": space["observed_at"]} if space["observed_at"] else entity


@lru_cache(maxsize=4096)
def _quoted(space_id: str) -> str:
    return quote(space_id, safe="")
