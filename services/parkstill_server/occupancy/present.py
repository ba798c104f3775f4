"""What is known of lots' spaces at one moment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection, Row, bindparam, exists, select

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, IS_LATEST, Cells, Entry
from parkstill_server.occupancy.lot_spaces import LotCamera, LotSpaces
from parkstill_server.occupancy.space_rules import rules_of
from parkstill_server.occupancy.tables import closures, latest_counts, reports, shares
from parkstill_server.sites.layouts import IS_CURRENT, LayoutCache
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras, layouts

State = Literal["unknown", "empty", "occupied", "closed"]
# By code. Where two cameras share a space the higher wins, so a car that either sees counts.
STATES: tuple[State, ...] = ("unknown", "empty", "occupied", "closed")
CLOSED_CODE = STATES.index("closed")
NOT_KNOWN = -1
"""Stored as the number of cars, where a barrier's count was of no use."""
COUNTS_EXAMPLE = {"capacity": 40, "occupied": 31, "empty": 7, "unknown": 2, "closed": 4}

LATEST_REPORT_COLUMNS = (*ENTRY_COLUMNS, reports.c.occupied, reports.c.empty)
# Most lots have no rules, and asking here spares them two more statements.
_HAS_RULES = exists().where(shares.c.lot_id == cameras.c.lot_id) | exists().where(
    closures.c.lot_id == cameras.c.lot_id, closures.c.ends_at > bindparam("since")
)
_LATEST = (
    select(*LATEST_REPORT_COLUMNS, *cameras.c["pk", "id"], *layouts.c["version", "capacity"])
    .add_columns(cameras.c.lot_id, _HAS_RULES)
    .join_from(cameras, layouts, IS_CURRENT)
    .outerjoin(reports, IS_LATEST)
    .where(cameras.c.deleted_at.is_(None))
    .order_by(cameras.c.id)
)
_OF_LOT = _LATEST.where(cameras.c.lot_id == bindparam("lot"))
_OF_LOTS = _LATEST.where(cameras.c.lot_id.in_(bindparam("lots")))
_COUNTED = select(
    latest_counts,
    exists().where(
        closures.c.lot_id == latest_counts.c.lot_id, closures.c.ends_at > bindparam("since")
    ),
).where(latest_counts.c.lot_id.in_(bindparam("lots")))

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


class LatestReport(NamedTuple):
    """A camera's newest report."""

    entry: Entry
    occupied: int
    empty: int

    @classmethod
    def of_row(cls, row: Row[*tuple[Any, ...]]) -> Self:
        """Builds one from a row that starts with `LATEST_REPORT_COLUMNS`."""
        return cls(Entry.of_row(row), *row[len(Entry._fields) : len(LATEST_REPORT_COLUMNS)])


class LatestCount(NamedTuple):
    """A lot's newest count, whose `life` is in seconds."""

    at: int
    occupied: int
    capacity: int
    life: int

    def holds_at(self, at: int) -> bool:
        return self.occupied != NOT_KNOWN and at < self.at + self.life * clock.SECOND


@dataclass
class Snapshot:
    lot_spaces: LotSpaces
    at: int
    latest_reports: Mapping[int, LatestReport]
    count: LatestCount | None = None
    """Set for a lot that barriers count, which has no cameras and no single spaces."""

    @property
    def updated_at(self) -> datetime | None:
        if self.count:
            return clock.moment(self.count.at)
        times = [report.entry.observed_at for report in self.latest_reports.values()]
        return clock.moment(max(times)) if times else None

    def observed_at(self, camera: LotCamera) -> int | None:
        report = self.latest_reports.get(camera.pk)
        return report.entry.observed_at if report else None

    def observed_times(self) -> NDArray[np.int64]:
        """Returns the time of the newest report of each physical space's cameras, or 0."""
        times = np.zeros(len(self.lot_spaces.places), np.int64)
        for camera in self.lot_spaces.cameras:
            np.maximum.at(times, self.lot_spaces.columns(camera), self.observed_at(camera) or 0)
        return times

    def counts(self) -> Counts:
        if self.count:
            return self._counted(self.count)
        if not self.lot_spaces.rules.apply_in(self.at, self.at + 1) and (sums := self.sums()):
            return counts_of(*sums)
        return count_codes(self.codes())

    def sums(self) -> list[int] | None:
        """Adds up by code the reports that hold, with no rule applied.

        None if one of them is of an earlier layout.
        """
        capacity = empty = occupied = 0
        for camera in self.lot_spaces.cameras:
            capacity += camera.capacity
            if report := self.holding_of(camera):
                if report.entry.layout_version != camera.version:
                    return None
                empty, occupied = empty + report.empty, occupied + report.occupied
        return [capacity - empty - occupied, empty, occupied, 0]

    def codes(self) -> Cells:
        """Each physical space's status code, by its number in `lot_spaces`."""
        lot_spaces = self.lot_spaces
        codes = np.zeros(len(lot_spaces.places), np.uint8)
        for camera, report in self.holding():
            own = lot_spaces.positions(camera, report.entry.layout_version)
            seen, columns = (
                report.entry.statuses(own, lot_spaces.positions(camera)),
                lot_spaces.columns(camera),
            )
            codes[columns] = np.maximum(codes[columns], seen)
        for closed in lot_spaces.rules.closed_in(self.at, self.at + 1):
            codes[lot_spaces.rules.places_closed(closed, lot_spaces.places)] = CLOSED_CODE
        return codes

    def statuses(self) -> dict[str, State]:
        states = [STATES[code] for code in self.codes().tolist()]
        return dict(zip(self.lot_spaces.places, states, strict=True))

    def holding(self) -> list[tuple[LotCamera, LatestReport]]:
        return [(each, own) for each in self.lot_spaces.cameras if (own := self.holding_of(each))]

    def holding_of(self, camera: LotCamera) -> LatestReport | None:
        report = self.latest_reports.get(camera.pk)
        return report if report and self.at < report.entry.expires_at else None

    def _counted(self, count: LatestCount) -> Counts:
        if self.lot_spaces.rules.lot_closed_in(self.at, self.at + 1):
            return counts_of(0, 0, 0, count.capacity)
        if count.holds_at(self.at):
            return counts_of(0, count.capacity - count.occupied, count.occupied, 0)
        return counts_of(count.capacity, 0, 0, 0)


def snapshots_of(
    connection: Connection, cache: LayoutCache, lot_ids: Sequence[str]
) -> dict[str, Snapshot]:
    """Returns a snapshot of each lot now. Its rules reach a day back."""
    now = clock.now()
    since = now - clock.DAY
    # A list is expanded anew on each call, which the commonest query can do without.
    if len(lot_ids) == 1:
        rows = connection.execute(_OF_LOT, {"lot": lot_ids[0], "since": since})
    else:
        rows = connection.execute(_OF_LOTS, {"lots": lot_ids, "since": since})
    found: dict[str, list[LotCamera]] = defaultdict(list)
    latest_reports: dict[str, dict[int, LatestReport]] = defaultdict(dict)
    ruled = set()
    for row in rows.all():
        *fields, lot_id, has_rules = row[len(LATEST_REPORT_COLUMNS) :]
        found[lot_id].append(camera := LotCamera(*fields))
        if row[0] is not None:
            latest_reports[lot_id][camera.pk] = LatestReport.of_row(row)
        if has_rules:
            ruled.add(lot_id)
    counted = {}
    if unwatched := [id_ for id_ in lot_ids if id_ not in found]:
        rows = connection.execute(_COUNTED, {"lots": unwatched, "since": since})
        for lot_id, *fields, has_rules in rows.all():
            counted[lot_id] = LatestCount(*fields)
            if has_rules:
                ruled.add(lot_id)
    cache.prefetch(connection, ((each.pk, each.version) for lot in found.values() for each in lot))
    rules = rules_of(connection, list(ruled), since)
    return {
        id_: Snapshot(
            LotSpaces(connection, cache, id_, found[id_], rules[id_]),
            now,
            latest_reports[id_],
            counted.get(id_),
        )
        for id_ in lot_ids
    }


def snapshot_of(connection: Connection, cache: LayoutCache, lot_id: str) -> Snapshot:
    snapshot = snapshots_of(connection, cache, [lot_id])[lot_id]
    if not snapshot.lot_spaces.cameras:
        get_lot(connection, lot_id)
    return snapshot


def occupancy_of(snapshot: Snapshot) -> Occupancy:
    return {
        "lot": snapshot.lot_spaces.lot_id,
        **snapshot.counts(),
        "updated_at": snapshot.updated_at,
    }


def count_codes(codes: Cells) -> Counts:
    return counts_of(*np.bincount(codes, minlength=len(STATES)).tolist())


def add_counts(parts: Sequence[Counts]) -> Counts:
    unknown = empty = occupied = closed = 0
    for part in parts:
        unknown, empty = unknown + part["unknown"], empty + part["empty"]
        occupied, closed = occupied + part["occupied"], closed + part["closed"]
    return counts_of(unknown, empty, occupied, closed)


def rate_of(counts: Counts) -> float | None:
    known = counts["occupied"] + counts["empty"]
    return round(counts["occupied"] / known, 3) if known else None


def counts_of(unknown: int, empty: int, occupied: int, closed: int) -> Counts:
    return {
        "capacity": occupied + empty + unknown,
        "occupied": occupied,
        "empty": empty,
        "unknown": unknown,
        "closed": closed,
    }
