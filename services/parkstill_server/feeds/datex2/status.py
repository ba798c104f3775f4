"""The `ParkingStatusPublication`: how each record of the table stands now."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from parkstill_server.base import clock
from parkstill_server.feeds.datex2.publication import (
    TABLE_ID,
    Record,
    header,
    node,
    publication,
    table_version,
    time_node,
)
from parkstill_server.feeds.lot_status import LotStatus
from parkstill_server.occupancy.present import Counts, rate_of
from parkstill_server.occupancy.space_statuses import KindCounts

_STATUSES = {"spaces": "spacesAvailable", "full": "full"}


def status_publication(city: str, statuses: Sequence[LotStatus]) -> bytes:
    records = list(map(Record, statuses))
    table = node(
        "prk:parkingTableReference",
        targetClass="prk:ParkingTable",
        id=TABLE_ID,
        version=table_version(records),
    )
    elements = (
        _status(record, part) for record in records for part in (None, *record.status.special_kinds)
    )
    return publication("ParkingStatusPublication", city, records, table, header(), *elements)


def _status(record: Record, part: KindCounts | None) -> Element:
    status = record.status
    counts = part or status.counts
    state, updated_at = status.state(counts), status.updated_at
    return node(
        "prk:parkingStatusInformation",
        record.reference("fac:reference", part),
        time_node("fac:lastUpdated", clock.instant(updated_at)) if updated_at else None,
        node("fac:openingStatus", "closed" if state == "closed" else "open"),
        node("prk:parkingFault", "noParkingInformationAvailable")
        if state == "unknown"
        else _occupancy(counts, is_closed=state == "closed"),
        None if state == "closed" else node("prk:status", _STATUSES.get(state, "unknown")),
        xsi="prk:PlaceStatus",
    )


def _occupancy(counts: Counts, is_closed: bool) -> Element:
    rate = rate_of(counts)
    return node(
        "prk:occupancy",
        node("prk:numberOfSpacesOverride", counts["capacity"]) if counts["closed"] else None,
        node("prk:numberOfVacantSpaces", 0 if is_closed else counts["empty"]),
        None if rate is None else node("prk:numberOfOccupiedSpaces", counts["occupied"]),
        None if rate is None else node("prk:occupancy", round(100 * rate, 1)),
    )
