"""Tells the rollups which days a report bears on. Callers hold the camera's lock."""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from parkstill_core.errors import InputError
from parkstill_core.wire.status import MAX_STATUS_LIFE
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.tables import rollups
from parkstill_server.occupancy.tenures import Tenures

LONGEST_LIFE = clock.span(MAX_STATUS_LIFE)

_RESET = (
    update(rollups)
    .where(
        rollups.c.lot_id == bindparam("lot"), rollups.c.day == bindparam("when"), ~rollups.c.sealed
    )
    .values(totals=None, summed_at=None, stays_summed=False)
)


def days_to_mark(changed: Sequence[Entry], latest: Entry | None) -> set[int]:
    days = days_of(changed)
    if latest:
        # An open day is never summed, so the mark that the latest report left still stands.
        today = clock.now() // clock.DAY
        days -= {day for day in days_of([latest]) if day >= today}
    return days


def summed_days(connection: Connection, tenures: Tenures, among: set[int]) -> set[int]:
    query = select(rollups.c.day).where(
        rollups.c.lot_id.in_(tenures.lot_ids),
        rollups.c.day.in_(among),
        rollups.c.summed_at.is_not(None),
    )
    return set(connection.scalars(query))


def mark(connection: Connection, lot_days: set[tuple[str, int]]) -> None:
    today = clock.now() // clock.DAY
    ordered = sorted(lot_days)
    if ordered:
        connection.execute(
            upsert(connection, rollups).on_conflict_do_nothing(),
            [{"lot_id": lot_id, "day": day} for lot_id, day in ordered],
        )
    if past := [{"lot": lot_id, "when": day} for lot_id, day in ordered if day < today]:
        connection.execute(_RESET, past)


def sealed_days(connection: Connection, tenures: Tenures, *among: ColumnElement[bool]) -> list[int]:
    """Returns in order the days that are sealed in a lot that the camera was in on that day."""
    query = select(*rollups.c["lot_id", "day"]).where(
        rollups.c.lot_id.in_(tenures.lot_ids), rollups.c.sealed, *among
    )
    return sorted({day for lot, day in connection.execute(query) if lot in tenures.lots_on(day)})


def refuse_sealed(connection: Connection, tenures: Tenures, entries: Sequence[Entry]) -> None:
    today = clock.now() // clock.DAY
    past = [day for day in days_of(entries) if day < today]
    if past and (sealed := sealed_days(connection, tenures, rollups.c.day.in_(past))):
        day = sealed[0]
        raise InputError(
            f"too late for {clock.moment(day * clock.DAY):%Y-%m-%d}: only its totals are still kept"
        )


def days_of(entries: Iterable[Entry]) -> set[int]:
    """Returns the UTC days in which these reports may hold."""
    return {
        (entry.observed_at + reach) // clock.DAY for entry in entries for reach in (0, LONGEST_LIFE)
    }
