"""Storing and deleting a lot's barrier counts."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, TypedDict

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection, delete, select

from parkstill_core.errors import TooLargeError
from parkstill_core.wire.count_csv import Count, odd_row_notes
from parkstill_core.wire.freshness import GAPS_KEPT, status_life
from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.base.errors import ConflictError, NotFoundError
from parkstill_server.base.fields import example
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.counts import STORED_COUNT, StoredCounts
from parkstill_server.occupancy.present import NOT_KNOWN
from parkstill_server.occupancy.tables import counts, latest_counts
from parkstill_server.sites.tables import cameras, lots

MAX_COUNTS_A_DAY = 50_000
# A barrier's count drifts by a few cars. One that is out by over this share of the lot is a fault.
_LARGEST_DRIFT = 0.5


@example(
    rows=1312,
    stored=1303,
    repeated=9,
    conflicting=0,
    replaced=0,
    negative=2,
    over_capacity=0,
    not_known=0,
    notes=["Repeated rows, counted once: 9", "Negative counts, taken as empty: 2"],
)
class CountsTaken(TypedDict):
    """What was done with each row: rows = stored + repeated + conflicting."""

    rows: int
    stored: Annotated[int, Field(description="Different times, whether new or known before.")]
    repeated: Annotated[int, Field(description="The same as another row, and left out.")]
    conflicting: Annotated[int, Field(description="Left out for a higher count of its time.")]
    replaced: Annotated[int, Field(description="Earlier counts of the same times that differed.")]
    negative: Annotated[int, Field(description="Taken as empty.")]
    over_capacity: Annotated[int, Field(description="Taken as full.")]
    not_known: Annotated[int, Field(description="Blank, or out by over half the capacity.")]
    notes: Annotated[list[str], Field(description="The same in words.")]


def store_counts(connection: Connection, lot_id: str, given: Sequence[Count]) -> CountsTaken:
    """Stores counts in any order. One for a time that has a count already corrects it."""
    new, tally = _cleaned(given)
    clock.refuse_future(int(new["at"][-1]))
    _lock(connection, lot_id)
    query = select(cameras.c.id).where(cameras.c.lot_id == lot_id, cameras.c.deleted_at.is_(None))
    if camera_id := connection.scalar(query.limit(1)):
        raise ConflictError(
            f"lot {lot_id!r} has the camera {camera_id}: counts are for a lot with no camera"
        )
    first, last = (new["at"][[0, -1]] // clock.DAY).tolist()
    days = _days_around(connection, lot_id, first, last)
    old = _unpacked(days)
    _, in_old, in_new = np.intersect1d(old["at"], new["at"], True, return_indices=True)
    values = ["occupied", "capacity"]
    tally["replaced"] = int((old[values][in_old] != new[values][in_new]).sum())
    merged = np.concatenate([np.delete(old, in_old), new])
    _save(connection, lot_id, days, merged[np.argsort(merged["at"], kind="stable")], first)
    return CountsTaken(**tally, notes=odd_row_notes(tally))  # type: ignore[typeddict-item,no-any-return]


def delete_counts(connection: Connection, lot_id: str, start: int, end: int) -> int:
    """Deletes the counts of a range, and returns how many there were."""
    _lock(connection, lot_id)
    days = _days_around(connection, lot_id, start // clock.DAY, end // clock.DAY)
    old = _unpacked(days)
    kept = old[(old["at"] < start) | (old["at"] >= end)]
    _save(connection, lot_id, days, kept, start // clock.DAY)
    return len(old) - len(kept)


def _cleaned(given: Sequence[Count]) -> tuple[StoredCounts, dict[str, int]]:
    """Returns one count for each time, within its capacity, and what had to be done."""
    rows = np.array(given, np.float64)  # None becomes NaN, and milliseconds fit exactly.
    rows[np.isnan(rows)] = -np.inf
    at, occupied, capacity = rows[np.lexsort(rows.T[::-1])].T
    same_time = at[:-1] == at[1:]
    same_row = same_time & (occupied[:-1] == occupied[1:]) & (capacity[:-1] == capacity[1:])
    within = occupied.clip(0, capacity)
    usable = np.abs(occupied - within) <= _LARGEST_DRIFT * capacity
    new = np.zeros(len(at), STORED_COUNT)
    new["at"], new["capacity"] = at, capacity
    new["occupied"] = np.where(usable, within, NOT_KNOWN)
    kept = np.append(~same_time, True)
    # Odd values are told of for every row, as someone who looks at the file would count them.
    found = {
        "stored": kept,
        "repeated": same_row,
        "conflicting": same_time & ~same_row,
        "negative": usable & (occupied < 0),
        "over_capacity": usable & (occupied > capacity),
        "not_known": ~usable,
    }
    return new[kept], {"rows": len(at)} | {name: int(each.sum()) for name, each in found.items()}


def _lock(connection: Connection, lot_id: str) -> None:
    query = select(lots.c.id).where(lots.c.id == lot_id).with_for_update(key_share=True)
    if connection.scalar(query) is None:
        raise NotFoundError(f"there is no lot {lot_id!r}")


def _days_around(connection: Connection, lot_id: str, first: int, last: int) -> dict[int, bytes]:
    """Reads a range's rows, those that its counts' lives depend on, and those that depend on it."""
    day = counts.c.day
    query = select(day, counts.c.packed).where(counts.c.lot_id == lot_id)
    parts = (
        query.where(day < first).order_by(day.desc()).limit(GAPS_KEPT),
        query.where(day.between(first, last)),
        query.where(day > last).order_by(day).limit(GAPS_KEPT),
    )
    return {row.day: row.packed for part in parts for row in connection.execute(part)}


def _unpacked(days: dict[int, bytes]) -> StoredCounts:
    return np.frombuffer(b"".join(days[day] for day in sorted(days)), STORED_COUNT)


def _save(
    connection: Connection, lot_id: str, before: dict[int, bytes], stored: StoredCounts, first: int
) -> None:
    """Replaces the rows `before` with `stored`, which differs from the day `first` on."""
    stored["life"] = _lives(stored["at"])
    days, starts, sizes = np.unique(stored["at"] // clock.DAY, True, return_counts=True)
    if sizes.max(initial=0) > MAX_COUNTS_A_DAY:
        raise TooLargeError(f"that makes over {MAX_COUNTS_A_DAY} counts in one day of a lot")
    packed = {
        day: stored[start : start + size].tobytes()
        for day, start, size in zip(days.tolist(), starts.tolist(), sizes.tolist(), strict=True)
    }
    of_lot = counts.c.lot_id == lot_id
    if emptied := before.keys() - packed.keys():
        connection.execute(
            delete(counts).where(of_lot, counts.c.day.between(min(emptied), max(emptied)))
        )
    if changed := [
        {"lot_id": lot_id, "day": day, "packed": own}
        for day, own in packed.items()
        if day >= first and own != before.get(day)
    ]:
        connection.execute(replacing(connection, counts), changed)

    newest = select(counts.c.packed).where(of_lot).order_by(counts.c.day.desc()).limit(1)
    if last_day := connection.scalar(newest):
        values = (lot_id, *np.frombuffer(last_day, STORED_COUNT)[-1].tolist())
        row = dict(zip(latest_counts.c.keys(), values, strict=True))
        connection.execute(replacing(connection, latest_counts), row)
    else:
        connection.execute(delete(latest_counts).where(latest_counts.c.lot_id == lot_id))


def _lives(at: Instants) -> NDArray[np.int64]:
    """Returns the seconds for which each count holds, by the rule for a camera's reports."""

    def life(gaps: Sequence[int]) -> int:
        return status_life([timedelta(seconds=gap) for gap in gaps]).seconds

    gaps = np.diff(at) // clock.SECOND
    lives = [life(gaps[:n].tolist()) for n in range(min(len(at), GAPS_KEPT))]
    if len(at) <= GAPS_KEPT:
        return np.array(lives, np.int64)
    # Only the median gap has a say, and a year of counts has few different ones.
    medians = np.sort(sliding_window_view(gaps, GAPS_KEPT))[:, GAPS_KEPT // 2]
    different, which = np.unique(medians, return_inverse=True)
    later = np.array([life([median] * GAPS_KEPT) for median in different.tolist()])
    return np.concatenate([lives, later[which]])
