"""The `ParkingTablePublication`: what the lots are, which seldom changes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from parkstill_server.base import clock
from parkstill_server.feeds.datex2.publication import (
    TABLE_ID,
    Record,
    header,
    node,
    publication,
    table_version,
    time_node,
    words,
)
from parkstill_server.feeds.lot_status import LotStatus, total_of
from parkstill_server.occupancy.present import Counts
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.occupancy.space_statuses import KindCounts
from parkstill_server.sites.hours import DAYS, parse_hours
from parkstill_server.sites.lots import Lot


def table_publication(city: str, statuses: Sequence[LotStatus]) -> bytes:
    records = list(map(Record, statuses))
    elements: list[Element] = []
    for record in records:
        elements += [_place(record), *(_part(record, k) for k in record.status.special_kinds)]
    table = node(
        "prk:parkingTable",
        words("prk:name", city),
        time_node("prk:versionTime", clock.now()),
        *elements,
        id=TABLE_ID,
        version=table_version(records),
    )
    return publication("ParkingTablePublication", city, records, header(), table)


def _place(record: Record) -> Element:
    status, lot = record.status, record.status.lot
    # The standard's other choices are surface and structure, and which it is is not known.
    structure = (
        node("prk:structureType", "onStreet")
        if lot.placement == "on_street"
        else node("prk:structureType", "_extended", _extendedValue="offStreet")
    )
    limit = lot.time_limit_minutes
    return node(
        "prk:hierarchyElementGeneral",
        words("fac:name", lot.name),
        _opening_hours(record),
        _location(lot),
        node("prk:layer", 0),
        node("prk:type", "place"),
        *(record.reference("prk:childId", part) for part in status.special_kinds),
        _supply(status.counts),
        node(
            "prk:commonComponents",
            node(
                "prk:characteristics", structure, node("prk:spacesTotal", total_of(status.counts))
            ),
            node(
                "prk:additionalCharacteristics",
                node("prk:occupancyDetection", "balancing" if status.is_counted else "videoSpace"),
                node("prk:assignment", node("prk:maximumParkingDuration", limit * 60))
                if limit
                else None,
            ),
        ),
        xsi="prk:Place",
        id=record.id_of(),
        version=record.version,
    )


def _part(record: Record, part: KindCounts) -> Element:
    return node(
        "prk:hierarchyElementGeneral",
        words("fac:name", f"{record.status.lot.name}: {part['kind']} spaces"),
        node("prk:layer", 1),
        node("prk:type", "subplaceElement"),
        record.reference("prk:parentId"),
        _supply(part),
        node("prk:subplaceType", "logicalStructure"),
        node("prk:commonComponents", _use_of(part["kind"])),
        xsi="prk:SubplaceElement",
        id=record.id_of(part),
        version=record.version,
    )


def _use_of(kind: Kind) -> Element:
    if kind is Kind.LOADING:
        delivery = node("prk:type", "delivery")
        return node(
            "prk:operatingPattern", delivery, xsi="prk:UsageScenario", operatingPatternIndex="1"
        )
    who = (
        node("fac:userQualification", node("fac:userGroup", "personsWithDisabilities"))
        if kind is Kind.ACCESSIBLE
        else node("fac:vehicleCharacteristics", node("com:fuelType", "battery"))
    )
    only_for = node("prk:exclusivelyAssignedFor", node("fac:qualification", who))
    return node("prk:additionalCharacteristics", node("prk:assignment", only_for))


def _supply(counts: Counts) -> Element:
    quantity = node("prk:quantity", total_of(counts))
    return node("prk:supply", quantity, node("prk:viewType", "spaceView"))


def _location(lot: Lot) -> Element | None:
    lines = [
        node(
            "locx:addressLine", node("locx:type", kind), words("locx:text", text), order=str(order)
        )
        for order, (kind, text) in enumerate(
            [("generalTextLine", lot.address), ("districtTerritory", lot.district)]
        )
        if text
    ]
    address = node("loc:facilityLocation", node("locx:address", *lines))
    point = node(
        "loc:pointCoordinates",
        node("loc:latitude", lot.latitude),
        node("loc:longitude", lot.longitude),
    )
    location = node(
        "fac:locationReference",
        node("loc:_locationReferenceExtension", address) if lines else None,
        node("loc:pointByCoordinates", point) if lot.latitude is not None else None,
        xsi="loc:PointLocation",
    )
    return location if len(location) else None


def _opening_hours(record: Record) -> Element:
    lot = record.status.lot
    if lot.opening_hours in (None, "24/7"):
        return node("fac:operatingHours", xsi="fac:OpenAllHours")
    # With no period of its own it would be valid throughout, so hours of `off` end as they begin.
    periods = list(_periods(lot.opening_hours)) or [time_node("com:overallEndTime", 0)]
    return node(
        "fac:operatingHours",
        node("fac:label", lot.opening_hours),
        node("fac:overallPeriod", time_node("com:overallStartTime", 0), *periods),
        xsi="fac:OperatingHoursSpecification",
        id=f"{lot.id}:opening-hours",
        version=record.version,
    )


def _periods(hours: str) -> Iterator[Element]:
    """Yields a period for each set of days with the same local times, cut at midnight."""
    days_by_edges: dict[tuple[int, ...], list[str]] = defaultdict(list)
    for day, minutes in zip(DAYS, parse_hours(hours).minutes().reshape(7, -1), strict=True):
        if edges := np.flatnonzero(np.diff(minutes, prepend=False, append=False)).tolist():
            days_by_edges[tuple(edges)].append(day)
    for turns, days in days_by_edges.items():
        times = [f"{n // 60:02}:{n % 60:02}:00".replace("24:00:00", "23:59:59") for n in turns]
        spans = (
            node(
                "com:recurringTimePeriodOfDay",
                node("com:startTimeOfPeriod", start),
                node("com:endTimeOfPeriod", end),
            )
            for start, end in zip(times[::2], times[1::2], strict=True)
        )
        weekdays = (node("com:applicableDay", day) for day in days)
        yield node("com:validPeriod", *spans, node("com:recurringDayWeekMonthPeriod", *weekdays))
