"""Each summed day's changes of status, which are kept when its reports are deleted.

Stays, and the history of a kind of space, are worked out from them until they too are deleted.
"""

import json
from collections.abc import Callable, Sequence
from compression import zstd
from functools import cache
from itertools import chain
from statistics import median

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, delete, select, tuple_, update

from parkstill_server.base import clock
from parkstill_server.base.database import Database, replacing
from parkstill_server.occupancy.changes import ABSENT_CODE, Changes
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.tables import day_changes, rollups
from parkstill_server.occupancy.totals import LotReports

CHANGES_DELETED = rollups.c.sealed & (rollups.c.summed_at == NEVER)
"""Finds the days that have only totals left. That time keeps them out of every search by age."""
_STORED = np.dtype("<u4")
_DELETED_AT_ONCE = 200
_STORED_DAYS = (
    select(*day_changes.c["day", "packed"])
    .join(rollups, (rollups.c.lot_id == bindparam("lot")) & (rollups.c.day == day_changes.c.day))
    .where(
        day_changes.c.lot_id == bindparam("lot"),
        day_changes.c.day.between(bindparam("first"), bindparam("last")),
        rollups.c.summed_at.is_not(None),
    )
    .order_by(day_changes.c.day)
)


def store_changes(connection: Connection, lot_id: str, day: int, changes: Changes) -> None:
    """Stores the changes of one UTC day. They are read only while the day is summed."""
    connection.execute(
        replacing(connection, day_changes),
        {"lot_id": lot_id, "day": day, "packed": _pack(changes, day * clock.DAY)},
    )


def delete_old_changes(database: Database, summed_before: int) -> bool:
    """Deletes the changes of some sealed days whose stays are summed. False if none is due."""
    due = select(rollups.c.lot_id, rollups.c.day).where(
        rollups.c.sealed, rollups.c.summed_at < summed_before, rollups.c.stays_summed
    )
    with database.write() as connection:
        days = [tuple(row) for row in connection.execute(due.limit(_DELETED_AT_ONCE))]
        if days:
            connection.execute(
                delete(day_changes).where(tuple_(*day_changes.primary_key).in_(days))
            )
            of_days = tuple_(*rollups.primary_key).in_(days)
            connection.execute(update(rollups).where(of_days).values(summed_at=NEVER))
    return bool(days)


def _pack(changes: Changes, midnight: int) -> bytes:
    header = json.dumps([changes.places, changes.interval]).encode()
    columns = np.stack([changes.place, changes.at - midnight, changes.after]).astype(_STORED)
    return zstd.compress(header + b"\n" + columns.tobytes())


def lot_changes(
    lot: LotReports, start: int, end: int, is_wanted: Callable[[str], bool] | None = None
) -> Changes:
    """Returns a lot's changes in a range: as stored where they are, and else from its reports."""
    bounds = {"lot": lot.lot_id, "first": start // clock.DAY, "last": (end - 1) // clock.DAY}
    stored = lot.connection.execute(_STORED_DAYS, bounds).all()
    parts, reached = [], start
    for day, packed in stored:
        if reached < day * clock.DAY:
            parts.append(lot.changes(reached, day * clock.DAY))
        parts.append(_unpack(packed, day * clock.DAY))
        reached = (day + 1) * clock.DAY
    if reached < end or not stored:
        parts.append(lot.changes(reached, end))
    if is_wanted:
        is_wanted = cache(is_wanted)
        parts = [part.only(is_wanted) for part in parts]
    return _joined(parts, start, end) if stored else parts[0]


def _unpack(packed: bytes, midnight: int) -> Changes:
    header, _, body = zstd.decompress(packed).partition(b"\n")
    places, interval = json.loads(header)
    place, at, after = np.frombuffer(body, _STORED).reshape(3, -1).astype(np.int64)
    before = np.concatenate([after[-1:], after[:-1]])
    return Changes(places, place, at + midnight, before, after, interval)


def _joined(parts: Sequence[Changes], start: int, end: int) -> Changes:
    """Joins the changes of spans that follow one another, and cuts them to a range."""
    places = list(dict.fromkeys(chain.from_iterable(part.places for part in parts)))

    def renumbered(part: Changes) -> NDArray[np.int64]:
        if part.places == places:
            return part.place
        numbers = {name: number for number, name in enumerate(places)}
        return np.array([numbers[name] for name in part.places], np.int64)[part.place]

    place = np.concatenate(list(map(renumbered, parts)))
    order = np.argsort(place, kind="stable")
    at = np.concatenate([part.at for part in parts])[order].clip(start, end)
    after = np.where(at == end, ABSENT_CODE, np.concatenate([part.after for part in parts])[order])
    intervals = [part.interval for part in parts if part.interval is not None]
    # Where one span ends and the next begins, a space is absent for no time.
    return Changes.of_codes(
        places, place[order], at, after, median(intervals) if intervals else None
    )
