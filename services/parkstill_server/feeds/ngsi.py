"""FIWARE's parking sites, groups and spots, as key-value entities."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal
from urllib.parse import quote

from sqlalchemy import Connection

from parkstill_server.feeds.geojson import point_of
from parkstill_server.feeds.lot_status import LotStatus, total_of
from parkstill_server.occupancy.present import Counts, rate_of
from parkstill_server.occupancy.space_settings import Kind, kinds_of, points_of
from parkstill_server.occupancy.space_statuses import KindCounts, SpaceStatus, spaces_of
from parkstill_server.sites.lots import Lot

EntityType = Literal["OffStreetParking", "OnStreetParking", "ParkingGroup", "ParkingSpot"]
_SITE_TYPES = {"off_street": "OffStreetParking", "on_street": "OnStreetParking"}
_SIDES = {"off_street": "offStreet", "on_street": "onStreet"}
_STATUSES = {"closed": "closed", "spaces": "spacesAvailable", "none_seen": "open", "full": "full"}
# An off-street site has no category for loading bays.
_OFF_STREET = {Kind.ACCESSIBLE: "forDisabled", Kind.CHARGING: "forElectricalCharging"}
_SITE_CATEGORIES = {
    "off_street": _OFF_STREET,
    "on_street": _OFF_STREET | {Kind.LOADING: "forLoadUnload"},
}
_GROUP_CATEGORIES = {
    Kind.ACCESSIBLE: "onlyDisabled",
    Kind.CHARGING: "onlyElectricalCharging",
    Kind.LOADING: "loadUnloadZone",
}


def entities_of(
    connection: Connection, statuses: Sequence[LotStatus], only: EntityType | None
) -> Iterator[dict[str, Any]]:
    """Builds the entities of lots, which must have coordinates: the models need a location.

    Groups come only when they are asked for.
    """
    with_spots = only in (None, "ParkingSpot")
    lot_ids = [status.lot.id for status in statuses] if with_spots else []
    kinds, points = kinds_of(connection, lot_ids), points_of(connection, lot_ids)
    for status in statuses:
        lot = status.lot
        if only in (None, _SITE_TYPES[lot.placement]):
            yield _site(status)
        if only == "ParkingGroup":
            yield from (_group(status, counts) for counts in status.special_kinds)
        if with_spots:
            for space in spaces_of(lot, status.snapshot, kinds[lot.id], points[lot.id]):
                yield _spot(lot, space)


def _site_id(lot: Lot) -> str:
    return f"urn:ngsi-ld:{_SITE_TYPES[lot.placement]}:{lot.id}"


def _group_id(lot: Lot, kind: str) -> str:
    return f"urn:ngsi-ld:ParkingGroup:{lot.id}:{kind}"


def _site(status: LotStatus) -> dict[str, Any]:
    lot, counts = status.lot, status.counts
    categories = _SITE_CATEGORIES[lot.placement]
    known = rate_of(counts) is not None
    entity = {
        "id": _site_id(lot),
        "type": _SITE_TYPES[lot.placement],
        "name": lot.name,
        "location": point_of(vars(lot)),
        "address": lot.address and {"streetAddress": lot.address},
        "areaServed": lot.district,
        "openingHours": lot.opening_hours,
        "category": [categories[k["kind"]] for k in status.kinds if k["kind"] in categories]
        or None,
        "occupancyDetectionType": ["balancing" if status.is_counted else "singleSpaceDetection"],
        "outOfServiceSlotNumber": counts["closed"],
        "observationDateTime": status.updated_at,
        "occupiedSpotNumber": counts["occupied"] if known else None,
        "occupancy": rate_of(counts),
        "status": [_STATUSES[state]] if (state := status.state()) != "unknown" else None,
    }
    return {name: value for name, value in entity.items() if value is not None} | _numbers(
        status, counts
    )


def _group(status: LotStatus, counts: KindCounts) -> dict[str, Any]:
    lot, kind = status.lot, counts["kind"]
    return {
        "id": _group_id(lot, kind),
        "type": "ParkingGroup",
        "category": [_SIDES[lot.placement], _GROUP_CATEGORIES[kind]],
        "refParkingSite": _site_id(lot),
    } | _numbers(status, counts)


def _numbers(status: LotStatus, counts: Counts) -> dict[str, int]:
    numbers = {"totalSpotNumber": total} if (total := total_of(counts)) else {}
    if (state := status.state(counts)) != "unknown":
        numbers["availableSpotNumber"] = 0 if state == "closed" else counts["empty"]
    return numbers


def _spot(lot: Lot, space: SpaceStatus) -> dict[str, Any]:
    entity = {
        "id": f"urn:ngsi-ld:ParkingSpot:{lot.id}:{space['camera']}:{_quoted(space['space_id'])}",
        "type": "ParkingSpot",
        "name": space["space_id"],
        "status": "free" if space["status"] == "empty" else space["status"],
        "location": point_of(space),
        "category": (_SIDES[lot.placement],),
        "refParkingSite": _site_id(lot),
    }
    if space["kind"] != Kind.STANDARD:
        entity["refParkingGroup"] = _group_id(lot, space["kind"])
    return entity | {"timeInstant": space["observed_at"]} if space["observed_at"] else entity


@lru_cache(maxsize=4096)
def _quoted(space_id: str) -> str:
    return quote(space_id, safe="")
