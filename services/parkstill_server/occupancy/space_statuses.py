"""A lot's physical spaces now, one by one and by kind."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Literal, TypedDict

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.entries import UNKNOWN_CODE
from parkstill_server.occupancy.present import (
    CLOSED_CODE,
    COUNTS_EXAMPLE,
    Counts,
    Snapshot,
    count_codes,
    counts_of,
    snapshot_of,
)
from parkstill_server.occupancy.space_rules import space_name, split_name
from parkstill_server.occupancy.space_settings import Kind, Point, kinds_of, points_of
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import Lot

_KINDS = list(Kind)
_KIND_NUMBERS = {kind.value: number for number, kind in enumerate(_KINDS)}
SPACE_EXAMPLE = {
    "id": "gate:A1",
    "camera": "gate",
    "space_id": "A1",
    "status": "occupied",
    "observed_at": "2026-03-02T08:30:00Z",
    "kind": "accessible",
    "latitude": 43.7189,
    "longitude": 10.4229,
    "seen_as": ["gate:A1", "roof:17"],
}


@example(**SPACE_EXAMPLE)
class SpaceStatus(TypedDict):
    id: str
    camera: str
    space_id: str
    status: Literal["occupied", "empty", "unknown", "closed"]
    observed_at: datetime | None
    kind: Annotated[str, Field(json_schema_extra={"enum": list(Kind)})]
    latitude: float | None
    longitude: float | None
    seen_as: Annotated[list[str], Field(description="Its name in each camera that sees it.")]


class _OfKind(TypedDict):
    kind: Kind


@example(kind="accessible", **COUNTS_EXAMPLE)
class KindCounts(_OfKind, Counts):
    pass


def space_statuses(connection: Connection, layouts: LayoutCache, lot: Lot) -> list[SpaceStatus]:
    kinds, points = kinds_of(connection, [lot.id]), points_of(connection, [lot.id])
    return spaces_of(lot, snapshot_of(connection, layouts, lot.id), kinds[lot.id], points[lot.id])


def spaces_of(
    lot: Lot, snapshot: Snapshot, kinds: Mapping[str, str], points: Mapping[str, Point]
) -> list[SpaceStatus]:
    lot_spaces = snapshot.lot_spaces
    seen_as: dict[str, list[str]] = {place: [] for place in lot_spaces.places}
    for camera in lot_spaces.cameras:
        for space_id in lot_spaces.positions(camera):
            name = space_name(camera.id, space_id)
            seen_as[lot_spaces.rules.physical(name)].append(name)
    times = snapshot.observed_times().tolist()
    moments = {at: clock.moment(at) for at in set(times) if at}
    spaces: list[SpaceStatus] = []
    for (place, status), at in zip(snapshot.statuses().items(), times, strict=True):
        camera_id, space_id = split_name(place)
        latitude, longitude = points.get(place, (lot.latitude, lot.longitude))
        spaces.append(
            {
                "id": place,
                "camera": camera_id,
                "space_id": space_id,
                "status": status,
                "observed_at": moments.get(at),
                "kind": kinds.get(place, Kind.STANDARD.value),
                "latitude": latitude,
                "longitude": longitude,
                "seen_as": sorted(seen_as[place]),
            }
        )
    return spaces


def counts_by_kind(snapshot: Snapshot, kinds: Mapping[str, str]) -> list[KindCounts]:
    """Counts a lot's spaces by status, for each kind that it has."""
    if snapshot.count or (snapshot.lot_spaces.cameras and not kinds):
        return [{"kind": Kind.STANDARD, **snapshot.counts()}]
    rules, at = snapshot.lot_spaces.rules, snapshot.at
    if not (rules.same_as or rules.lot_closed_in(at, at + 1)) and (sums := snapshot.sums()):
        return _from_special_spaces(snapshot, sums, kinds)
    places, codes = snapshot.lot_spaces.places, snapshot.codes()
    numbers = np.zeros(len(places), np.uint8)
    for place in kinds.keys() & places.keys():
        numbers[places[place]] = _KIND_NUMBERS[kinds[place]]
    return [
        {"kind": _KINDS[number], **count_codes(codes[numbers == number])}
        for number in sorted(set(numbers.tolist()))
    ]


def _from_special_spaces(
    snapshot: Snapshot, standard: list[int], kinds: Mapping[str, str]
) -> list[KindCounts]:
    """Takes the few spaces that are closed or not standard out of the reports' own sums.

    For a city's lots that is several times quicker than numbering every space.
    """
    lot_spaces, at = snapshot.lot_spaces, snapshot.at
    cameras = {
        camera.id: (lot_spaces.positions(camera), snapshot.holding_of(camera))
        for camera in lot_spaces.cameras
    }
    closed = {name for each in lot_spaces.rules.closed_in(at, at + 1) for name in each.spaces or ()}
    by_code: dict[str, list[int]] = {Kind.STANDARD: standard}
    for place, kind in (dict.fromkeys(closed, Kind.STANDARD.value) | dict(kinds)).items():
        camera_id, space_id = split_name(place)
        positions, report = cameras.get(camera_id, ({}, None))
        if space_id in positions:
            code = report.entry.status_at(positions[space_id]) if report else UNKNOWN_CODE
            standard[code] -= 1
            by_code.setdefault(kind, [0, 0, 0, 0])[CLOSED_CODE if place in closed else code] += 1
    return [
        {"kind": kind, **counts_of(*own)} for kind in _KINDS if any(own := by_code.get(kind, ()))
    ]
