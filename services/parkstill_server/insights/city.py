"""Many lots now: the city's totals, and the lots near a point."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from math import asin, cos, radians, sin, sqrt
from typing import Annotated, TypedDict

from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base.fields import example
from parkstill_server.occupancy.present import (
    COUNTS_EXAMPLE,
    Counts,
    Snapshot,
    UpdatedAt,
    add_counts,
    snapshots_of,
)
from parkstill_server.occupancy.space_settings import Kind, Point, kinds_of
from parkstill_server.occupancy.space_statuses import KindCounts, counts_by_kind
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import Lot

_EARTH_RADIUS_M = 6_371_009
LOT_EXAMPLE = COUNTS_EXAMPLE | {
    "id": "station",
    "name": "Station square",
    "latitude": 43.7189,
    "longitude": 10.4229,
    "updated_at": "2026-03-02T08:30:00Z",
}


class _Named(TypedDict):
    id: str
    name: str
    latitude: float | None
    longitude: float | None


@example(**LOT_EXAMPLE)
class LotNow(_Named, Counts):
    updated_at: UpdatedAt


@example(**LOT_EXAMPLE, distance_m=240)
class NearLot(LotNow):
    distance_m: Annotated[int, Field(description="In a straight line.")]


@example(
    lots=1,
    updated_at="2026-03-02T08:30:00Z",
    kinds=[{"kind": "standard", **COUNTS_EXAMPLE}],
    **COUNTS_EXAMPLE,
)
class City(Counts):
    lots: int
    updated_at: UpdatedAt
    kinds: list[KindCounts]


def lot_now(lot: Lot, snapshot: Snapshot) -> LotNow:
    return {
        "id": lot.id,
        "name": lot.name,
        "latitude": lot.latitude,
        "longitude": lot.longitude,
        **snapshot.counts(),
        "updated_at": snapshot.updated_at,
    }


def lots_now(connection: Connection, layouts: LayoutCache, lots: Sequence[Lot]) -> list[LotNow]:
    snapshots = snapshots_of(connection, layouts, [lot.id for lot in lots])
    return [lot_now(lot, snapshots[lot.id]) for lot in lots]


def city_of(connection: Connection, layouts: LayoutCache, lots: Sequence[Lot]) -> City:
    snapshots = snapshots_of(connection, layouts, [lot.id for lot in lots])
    kinds = kinds_of(connection, list(snapshots))
    parts: dict[Kind, list[Counts]] = defaultdict(list)
    for lot_id, snapshot in snapshots.items():
        for counts in counts_by_kind(snapshot, kinds[lot_id]):
            parts[counts["kind"]].append(counts)
    by_kind = [KindCounts(kind=kind, **add_counts(parts[kind])) for kind in Kind if kind in parts]
    times = filter(None, (snapshot.updated_at for snapshot in snapshots.values()))
    return {
        "lots": len(lots),
        **add_counts(by_kind),
        "updated_at": max(times, default=None),
        "kinds": by_kind,
    }


def distances_from(point: Point, lots: Sequence[Lot], radius_m: float) -> list[tuple[float, Lot]]:
    """Returns the lots within the radius, nearest first."""
    distances = [
        (_distance_m(point, (lot.latitude, lot.longitude)), lot)
        for lot in lots
        if lot.latitude is not None and lot.longitude is not None
    ]
    return sorted((pair for pair in distances if pair[0] <= radius_m), key=lambda pair: pair[0])


def nearest_free(
    connection: Connection,
    layouts: LayoutCache,
    distances: Sequence[tuple[float, Lot]],
    kind: Kind | None,
    free: int,
    limit: int,
) -> list[NearLot]:
    """Returns the nearest lots with free spaces. With a kind, it counts that kind alone."""
    snapshots = snapshots_of(connection, layouts, [lot.id for _, lot in distances])
    kinds = kinds_of(connection, list(snapshots) if kind else [])
    found: list[NearLot] = []
    for distance, lot in distances:
        row = NearLot(**lot_now(lot, snapshots[lot.id]), distance_m=round(distance))
        if kind:
            row.update(_of_kind(snapshots[lot.id], kinds[lot.id], kind))  # type: ignore[typeddict-item]
        if row["empty"] >= free:
            found.append(row)
        if len(found) == limit:
            break
    return found


def _of_kind(snapshot: Snapshot, kinds: Mapping[str, str], kind: Kind) -> Counts:
    return add_counts([each for each in counts_by_kind(snapshot, kinds) if each["kind"] == kind])


def _distance_m(one: Point, other: Point) -> float:
    lat1, lon1, lat2, lon2 = map(radians, (*one, *other))
    haversine = sin((lat2 - lat1) / 2) ** 2 + cos(lat1) * cos(lat2) * sin((lon2 - lon1) / 2) ** 2
    return 2 * _EARTH_RADIUS_M * asin(sqrt(min(haversine, 1)))
