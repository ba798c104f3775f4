"""What is known of lots' spaces at one moment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, Self, TypedDict

import numpy as np
from pydantic import Field
from sqlalchemy import Connection, Row, bindparam, exists, select

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, IS_LATEST, Cells, Entry
from parkstill_server.occupancy.lot_spaces import LotCamera, Roster
from parkstill_server.occupancy.space_rules import rules_of
from parkstill_server.occupancy.tables import closures, reports, shares
from parkstill_server.sites.layouts import IS_CURRENT, LayoutCache
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras, layouts

State = Literal["unknown", "empty", "occupied", "closed"]
# By code. Where two cameras share a space the higher wins, so a car that either sees counts.
STATES: tuple[State, ...] = ("unknown", "empty", "occupied", "closed")
CLOSED = STATES.index("closed")
COUNTS_EXAMPLE = {"capacity": 40, "occupied": 31, "empty": 7, "unknown": 2, "closed": 4}

SIGHTING_COLUMNS = (*ENTRY_COLUMNS, reports.c.occupied, reports.c.empty)
# Most lots have no rules, and asking here spares them two more statements.
_HAS_RULES = exists().where(shares.c.lot_id == cameras.c.lot_id) | exists().where(
    closures.c.lot_id == cameras.c.lot_id, closures.c.ends_at > bindparam("since")
)
_LATEST = (
    select(*SIGHTING_COLUMNS, *cameras.c["pk", "id"], *layouts.c["version", "capacity"])
    .add_columns(cameras.c.lot_id, _HAS_RULES)
    .join_from(cameras, layouts, IS_CURRENT)
    .outerjoin(reports, IS_LATEST)
    .where(cameras.c.deleted_at.is_(None))
    .order_by(cameras.c.id)
)
_OF_LOT = _LATEST.where(cameras.c.lot_id == bindparam("lot"))
_OF_LOTS = _LATEST.where(cameras.c.lot_id.in_(bindparam("lots")))

UpdatedAt = Annotated[datetime | None, Field(description="When the newest status was captured.")]


class Counts(TypedDict):
    capacity: Annotated[int, Field(description="Open spaces: occupied + empty + unknown.")]
    occupied: int
    empty: int
    unknown: int
    closed: int


@example(lot="station", updated_at="2026-03-02T08:30:00Z", **COUNTS_EXAMPLE)
class Occupancy(Counts):
    lot: str
    updated_at: UpdatedAt


class Sighting(NamedTuple):
    """A camera's newest report."""

    entry: Entry
    occupied: int
    empty: int

    @classmethod
    def of_row(cls, row: Row[*tuple[Any, ...]]) -> Self:
        """From a row that starts with `SIGHTING_COLUMNS`."""
        return cls(Entry.of_row(row), *row[len(Entry._fields) : len(SIGHTING_COLUMNS)])


@dataclass
class Snapshot:
    roster: Roster
    at: int
    sightings: Mapping[int, Sighting]

    @property
    def updated_at(self) -> datetime | None:
        times = [sighting.entry.observed_at for sighting in self.sightings.values()]
        return clock.moment(max(times)) if times else None

    def observed_at(self, camera: LotCamera) -> int | None:
        sighting = self.sightings.get(camera.pk)
        return sighting.entry.observed_at if sighting else None

    def counts(self) -> Counts:
        holding = self.holding()
        if self.roster.rules.apply_in(self.at, self.at + 1) or any(
            sighting.entry.layout_version != camera.version for camera, sighting in holding
        ):
            return count_codes(self.codes())
        occupied = sum(sighting.occupied for _, sighting in holding)
        empty = sum(sighting.empty for _, sighting in holding)
        capacity = sum(camera.capacity for camera in self.roster.cameras)
        return _counts(capacity - occupied - empty, empty, occupied, 0)

    def codes(self) -> Cells:
        """For each physical space, by its number in the roster."""
        roster = self.roster
        codes = np.zeros(len(roster.places), np.uint8)
        for camera, sighting in self.holding():
            own = roster.positions(camera, sighting.entry.layout_version)
            seen, columns = (
                sighting.entry.statuses(own, roster.positions(camera)),
                roster.columns(camera),
            )
            codes[columns] = np.maximum(codes[columns], seen)
        for closed in roster.rules.closed_in(self.at, self.at + 1):
            codes[roster.rules.places_closed(closed, roster.places)] = CLOSED
        return codes

    def statuses(self) -> dict[str, State]:
        states = [STATES[code] for code in self.codes().tolist()]
        return dict(zip(self.roster.places, states, strict=True))

    def holding(self) -> list[tuple[LotCamera, Sighting]]:
        return [
            (camera, sighting)
            for camera in self.roster.cameras
            if (sighting := self.sightings.get(camera.pk)) and self.at < sighting.entry.expires_at
        ]


def snapshots_of(
    connection: Connection, cache: LayoutCache, lot_ids: Sequence[str]
) -> dict[str, Snapshot]:
    """Each lot now. Its roster's rules reach a day back."""
    now = clock.now()
    since = now - clock.DAY
    # A list is expanded anew on each call, which the commonest query can do without.
    if len(lot_ids) == 1:
        rows = connection.execute(_OF_LOT, {"lot": lot_ids[0], "since": since})
    else:
        rows = connection.execute(_OF_LOTS, {"lots": lot_ids, "since": since})
    found: dict[str, list[LotCamera]] = defaultdict(list)
    sightings: dict[str, dict[int, Sighting]] = defaultdict(dict)
    ruled = set()
    for row in rows.all():
        *fields, lot_id, has_rules = row[len(SIGHTING_COLUMNS) :]
        found[lot_id].append(camera := LotCamera(*fields))
        if row[0] is not None:
            sightings[lot_id][camera.pk] = Sighting.of_row(row)
        if has_rules:
            ruled.add(lot_id)
    cache.read_ahead(
        connection, ((each.pk, each.version) for lot in found.values() for each in lot)
    )
    rules = rules_of(connection, list(ruled), since)
    return {
        id_: Snapshot(Roster(connection, cache, id_, found[id_], rules[id_]), now, sightings[id_])
        for id_ in lot_ids
    }


def snapshot_of(connection: Connection, cache: LayoutCache, lot_id: str) -> Snapshot:
    snapshot = snapshots_of(connection, cache, [lot_id])[lot_id]
    if not snapshot.roster.cameras:
        get_lot(connection, lot_id)
    return snapshot


def occupancy_of(snapshot: Snapshot) -> Occupancy:
    return {"lot": snapshot.roster.lot_id, **snapshot.counts(), "updated_at": snapshot.updated_at}


def count_codes(codes: Cells) -> Counts:
    return _counts(*np.bincount(codes, minlength=len(STATES)).tolist())


def add_counts(parts: Sequence[Counts]) -> Counts:
    return _counts(*(sum(part[state] for part in parts) for state in STATES))


def rate_of(counts: Counts) -> float | None:
    known = counts["occupied"] + counts["empty"]
    return round(counts["occupied"] / known, 3) if known else None


def _counts(unknown: int, empty: int, occupied: int, closed: int) -> Counts:
    return {
        "capacity": occupied + empty + unknown,
        "occupied": occupied,
        "empty": empty,
        "unknown": unknown,
        "closed": closed,
    }
