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
from parkstill_server.occupancy.lot_spaces import LotCamera
from parkstill_server.occupancy.present import (
    COUNTS_EXAMPLE,
    STATES,
    Counts,
    LatestReport,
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
    observed: dict[str, datetime] = {}
    # The newest report comes last, and has the last word on the time.
    for camera in sorted(lot_spaces.cameras, key=lambda camera: snapshot.observed_at(camera) or 0):
        names = [space_name(camera.id, space_id) for space_id in lot_spaces.positions(camera)]
        places = list(map(lot_spaces.rules.physical, names))
        for name, place in zip(names, places, strict=True):
            seen_as[place].append(name)
        if at := snapshot.observed_at(camera):
            observed |= dict.fromkeys(places, clock.moment(at))
    spaces: list[SpaceStatus] = []
    for place, status in snapshot.statuses().items():
        camera_id, space_id = split_name(place)
        latitude, longitude = points.get(place, (lot.latitude, lot.longitude))
        spaces.append(
            {
                "id": place,
                "camera": camera_id,
                "space_id": space_id,
                "status": status,
                "observed_at": observed.get(place),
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
    if snapshot.is_sum_of(holding := snapshot.holding()):
        return _from_special_spaces(snapshot, dict(holding), kinds)
    places, codes = snapshot.lot_spaces.places, snapshot.codes()
    numbers = np.zeros(len(places), np.uint8)
    for place in kinds.keys() & places.keys():
        numbers[places[place]] = _KIND_NUMBERS[kinds[place]]
    return [
        {"kind": _KINDS[number], **count_codes(codes[numbers == number])}
        for number in sorted(set(numbers.tolist()))
    ]


def _from_special_spaces(
    snapshot: Snapshot, holding: Mapping[LotCamera, LatestReport], kinds: Mapping[str, str]
) -> list[KindCounts]:
    """Looks at the few spaces that are not standard, and takes them from the reports' own sums.

    For a city's lots that is several times quicker than numbering every space.
    """
    lot_spaces = snapshot.lot_spaces
    cameras = {
        camera.id: (lot_spaces.positions(camera), holding.get(camera))
        for camera in lot_spaces.cameras
    }
    whole = snapshot.counts()
    standard = [whole[state] for state in STATES]
    by_code: dict[str, list[int]] = {Kind.STANDARD: standard}
    for place, kind in kinds.items():
        camera_id, space_id = split_name(place)
        positions, report = cameras.get(camera_id, ({}, None))
        if space_id in positions:
            code = report.entry.status_at(positions[space_id]) if report else UNKNOWN_CODE
            by_code.setdefault(kind, [0] * len(STATES))[code] += 1
            standard[code] -= 1
    return [
        {"kind": kind, **counts_of(*by_code[kind])} for kind in _KINDS if any(by_code.get(kind, ()))
    ]
