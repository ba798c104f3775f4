"""Dated closures. A closed space is outside its lot's capacity, now and in history."""

from datetime import datetime
from itertools import batched
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, Row, delete, insert, select, update

from parkstill_core.errors import InputError
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.base.fields import Name, Page, example
from parkstill_server.occupancy.buckets import instant_of
from parkstill_server.occupancy.rollups import invalidate_totals, last_sealed_day, lock_lot
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.space_settings import SpaceNames
from parkstill_server.occupancy.tables import closures
from parkstill_server.sites.lots import Lot


class NewClosure(BaseModel):
    """A closure to add. A time with no offset is the lot's local time."""

    # A misspelt `spaces` would close the whole lot.
    model_config = ConfigDict(extra="forbid")

    spaces: SpaceNames | None = Field(default=None, description="By default the whole lot.")
    start: str | None = Field(default=None, description="By default now.", examples=["2026-03-02"])
    end: str | None = Field(default=None, description="By default never.", examples=["2026-03-09"])
    reason: Name | None = Field(default=None, examples=["Resurfacing"])


class ClosureEnd(BaseModel):
    model_config = ConfigDict(extra="forbid")

    end: str | None = Field(default=None, description="By default now.", examples=["2026-03-06"])


class CorrectedClosure(BaseModel):
    """All that a closure says, but for its spaces."""

    model_config = ConfigDict(extra="forbid")

    start: str = Field(examples=["2026-03-02"])
    end: str | None = Field(default=None, description="By default never.", examples=["2026-03-09"])
    reason: Name | None = Field(default=None, examples=["Resurfacing"])


@example(
    id=1,
    spaces=["gate:A1"],
    start="2026-03-01T23:00:00Z",
    end="2026-03-08T23:00:00Z",
    reason="Resurfacing",
)
class Closure(TypedDict):
    id: int
    spaces: Annotated[list[str] | None, Field(description="Null for the whole lot.")]
    start: datetime
    end: datetime | None
    reason: str | None


def list_closures(connection: Connection, lot_id: str, page: Page) -> list[Closure]:
    query = page.of(select(closures).where(closures.c.lot_id == lot_id), closures.c.id)
    return [_closure(row) for row in connection.execute(query)]


def add_closure(connection: Connection, lot: Lot, new: NewClosure) -> Closure:
    start = instant_of(new.start, lot.zone) if new.start else clock.now()
    end = instant_of(new.end, lot.zone) if new.end else NEVER
    _check_order(start, end)
    lock_lot(connection, lot.id)
    _invalidate_rollups(connection, lot.id, start, end)
    added = insert(closures).values(
        lot_id=lot.id, spaces=new.spaces, starts_at=start, ends_at=end, reason=new.reason
    )
    return _closure(connection.execute(added.returning(closures)).one())


def end_closure(connection: Connection, lot: Lot, closure_id: int, when: str | None) -> Closure:
    row = _lock_closure(connection, lot.id, closure_id)
    # Ending one that is over must not stretch it to the present.
    end = instant_of(when, lot.zone) if when else min(clock.now(), row.ends_at)
    return _rewrite(connection, row, row.starts_at, end, row.reason)


def correct_closure(
    connection: Connection, lot: Lot, closure_id: int, corrected: CorrectedClosure
) -> Closure:
    row = _lock_closure(connection, lot.id, closure_id)
    start = instant_of(corrected.start, lot.zone)
    end = instant_of(corrected.end, lot.zone) if corrected.end else NEVER
    return _rewrite(connection, row, start, end, corrected.reason)


def delete_closure(connection: Connection, lot_id: str, closure_id: int) -> None:
    row = _lock_closure(connection, lot_id, closure_id)
    _invalidate_rollups(connection, lot_id, row.starts_at, row.ends_at)
    connection.execute(delete(closures).where(closures.c.id == closure_id))


def _lock_closure(connection: Connection, lot_id: str, closure_id: int) -> Row[*tuple[Any, ...]]:
    lock_lot(connection, lot_id)
    query = select(closures).where(closures.c.lot_id == lot_id, closures.c.id == closure_id)
    row = connection.execute(query.with_for_update()).first()
    if row is None:
        raise NotFoundError(f"lot {lot_id!r} has no closure {closure_id}")
    return row


def _rewrite(
    connection: Connection, row: Row[*tuple[Any, ...]], start: int, end: int, reason: str | None
) -> Closure:
    _check_order(start, end)
    # What changes is the time in just one of the two spans: the edges in order, taken in pairs.
    for low, high in batched(sorted((start, end, row.starts_at, row.ends_at)), 2, strict=True):
        if low < high:
            _invalidate_rollups(connection, row.lot_id, low, high)
    values = {"starts_at": start, "ends_at": end, "reason": reason}
    changed = update(closures).where(closures.c.id == row.id).values(values)
    return _closure(connection.execute(changed.returning(closures)).one())


def _check_order(start: int, end: int) -> None:
    if end <= start:
        raise InputError("a closure must end after it starts: delete one that has not started")


def _invalidate_rollups(connection: Connection, lot_id: str, start: int, end: int) -> None:
    if (day := last_sealed_day(connection, lot_id, start, end)) is not None:
        raise ConflictError(
            f"that would change {clock.moment(day * clock.DAY):%Y-%m-%d}, "
            "of which only the totals are still kept"
        )
    invalidate_totals(connection, lot_id, start, end)


def _closure(row: Row[*tuple[Any, ...]]) -> Closure:
    return {
        "id": row.id,
        "spaces": row.spaces,
        "start": clock.moment(row.starts_at),
        "end": None if row.ends_at == NEVER else clock.moment(row.ends_at),
        "reason": row.reason,
    }
