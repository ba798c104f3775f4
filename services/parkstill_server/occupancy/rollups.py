"""Quarter-hour totals for each closed day, which keep long histories quick and small.

Quarter hours, because every time zone's hours begin on one.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.stored_changes import lot_changes, store_changes
from parkstill_server.occupancy.tables import reports, rollups
from parkstill_server.occupancy.tenures import LOT_COLUMNS, TENURES, tenures_of
from parkstill_server.occupancy.totals import LotReports, Totals, reports_of, totals_of
from parkstill_server.sites.tables import cameras

QUARTER = 15 * clock.MINUTE
_DAY_EDGES = np.arange(0, clock.DAY + 1, QUARTER)
# A day is stored in the narrow type where it fits, as it does up to 4,772 spaces.
_NARROW, _WIDE = np.dtype("<u4"), np.dtype("<i8")
_VALUES_A_DAY = 3 * (len(_DAY_EDGES) - 1)
# Allows for servers whose clocks disagree about midnight.
_GRACE = 10 * clock.MINUTE
_SUMMED = select(*rollups.c["lot_id", "day", "totals", "sealed"]).where(
    rollups.c.lot_id.in_(bindparam("lots")),
    rollups.c.day.between(bindparam("first"), bindparam("last")),
    rollups.c.totals.is_not(None),
)


def camera_totals(
    connection: Connection, lots: Sequence[LotReports], edges: Instants
) -> Iterator[Totals]:
    """Yields each lot's cameras' totals between `edges`, from rollups wherever they are exact.

    Where an edge splits a quarter hour of a sealed day, that quarter is shared out evenly.
    """
    start, end = int(edges[0]), int(edges[-1])
    split_days = set((edges[edges % QUARTER != 0] // clock.DAY).tolist())
    by_quarter = not split_days and end - start == (len(edges) - 1) * QUARTER
    summed: dict[str, dict[int, bytes]] = defaultdict(dict)
    lot_ids = [lot.lot_id for lot in lots]
    bounds = {"lots": lot_ids, "first": start // clock.DAY, "last": (end - 1) // clock.DAY}
    for lot_id, day, packed, sealed in connection.execute(_SUMMED, bounds).all():
        if sealed or day not in split_days:
            summed[lot_id][day] = packed

    for lot in lots:
        days = summed.pop(lot.lot_id, {})
        midnights = np.array(sorted(days), np.int64) * clock.DAY
        if days:
            quarters = _unpack([days[day] for day in sorted(days)])
            totals = (_lay_out if by_quarter else _rebucket)(midnights, quarters, edges)
        else:
            totals = np.zeros((3, len(edges) - 1), np.int64)
        lows, highs = np.append(start, midnights + clock.DAY), np.append(midnights, end)
        for low, high in zip(lows[lows < highs], highs[lows < highs], strict=True):
            first, last = np.searchsorted(edges, low, "right"), np.searchsorted(edges, high)
            totals[:, first - 1 : last] += lot.totals(np.r_[low, edges[first:last], high])
        yield totals


def sum_a_day(database: Database) -> bool:
    """Sums one closed day that lacks its totals. False if there is none."""
    today = (clock.now() - _GRACE) // clock.DAY
    with database.write() as connection:
        found = _lock_a_day(connection, rollups.c.summed_at.is_(None) & (rollups.c.day < today))
        if found:
            lot_id, day = found
            lot, edges = reports_of(connection, lot_id), day * clock.DAY + _DAY_EDGES
            changes = lot.changes(*edges[[0, -1]].tolist())
            store_changes(connection, lot_id, day, changes)
            connection.execute(
                update(rollups)
                .where(rollups.c.lot_id == lot_id, rollups.c.day == day)
                .values(totals=pack_totals(totals_of(changes, edges)), summed_at=clock.now())
            )
    return found is not None


def seal_a_day(database: Database, summed_before: int) -> bool:
    """Deletes the reports of one day that has long been summed. False if there is none.

    Age counts from the summing, so that a replay of old footage is kept as long as any other.
    """
    with database.write() as connection:
        found = _lock_a_day(connection, rollups.c.summed_at < summed_before)
        if found:
            lot_id, day = found
            of_lot = rollups.c.lot_id == lot_id
            # A day that an earlier version summed has no stored changes yet.
            changes = lot_changes(
                reports_of(connection, lot_id), day * clock.DAY, (day + 1) * clock.DAY
            )
            store_changes(connection, lot_id, day, changes)
            connection.execute(
                update(rollups).where(of_lot, rollups.c.day == day).values(sealed=True)
            )
            _delete_reports(connection, lot_id, day)
    return found is not None


def pack_totals(quarters: Totals) -> bytes:
    return quarters.astype(_NARROW if quarters.max() <= np.iinfo(_NARROW).max else _WIDE).tobytes()


def lock_lot(connection: Connection, *lot_ids: str) -> None:
    """Locks all cameras that a lot has had, which keeps out its reports and its days' summing."""
    of_lot = select(cameras.c.pk).where(_has_been_in(*lot_ids)).order_by(cameras.c.pk)
    connection.execute(of_lot.with_for_update(key_share=True))


def invalidate_totals(
    connection: Connection, lot_id: str, start: int = 0, end: int = NEVER
) -> None:
    """Has the days of a range summed again, except sealed ones. The caller holds `lock_lot`."""
    connection.execute(
        update(rollups)
        .where(_days_of(lot_id, start, end), ~rollups.c.sealed)
        .values(totals=None, summed_at=None, stays_summed=False)
    )


def last_sealed_day(connection: Connection, lot_id: str, start: int, end: int) -> int | None:
    query = select(func.max(rollups.c.day)).where(_days_of(lot_id, start, end), rollups.c.sealed)
    day: int | None = connection.scalar(query)
    return day


def _has_been_in(*lot_ids: str) -> ColumnElement[bool]:
    return cameras.c.pk.in_(select(TENURES.c.camera_pk).where(TENURES.c.lot_id.in_(lot_ids)))


def _delete_reports(connection: Connection, lot_id: str, day: int) -> None:
    """Deletes a sealed day's reports, but for any that another lot or another day still needs."""
    found = connection.execute(select(*LOT_COLUMNS).where(_has_been_in(lot_id))).all()
    tenures, near = tenures_of(connection, found), (day - 1, day, day + 1)
    lot_ids = {each for own in tenures.values() for each in own.lot_ids}
    query = select(*rollups.c["lot_id", "day"]).where(
        rollups.c.lot_id.in_(lot_ids), rollups.c.day.in_(near), rollups.c.sealed
    )
    sealed = {tuple(row) for row in connection.execute(query)}
    for camera_pk, own in tenures.items():
        before, itself, after = (own.lot_days([each]) <= sealed for each in near)
        if itself:
            # A day's last reports reach into the next day, and stay until that is sealed too.
            low = day * clock.DAY - (LONGEST_LIFE if before else 0)
            high = (day + 1) * clock.DAY - (0 if after else LONGEST_LIFE)
            of_day = reports.c.observed_at.between(low, high - 1)
            connection.execute(delete(reports).where(reports.c.camera_pk == camera_pk, of_day))


def _days_of(lot_id: str, start: int, end: int) -> ColumnElement[bool]:
    days = rollups.c.day.between(start // clock.DAY, (end - 1) // clock.DAY)
    return (rollups.c.lot_id == lot_id) & days


def _lock_a_day(connection: Connection, due: ColumnElement[bool]) -> tuple[str, int] | None:
    """Finds a due day, and locks its lot's cameras so that no report slips in meanwhile."""
    query = select(rollups.c.lot_id, rollups.c.day).where(~rollups.c.sealed, due).limit(1)
    lot_id = connection.scalar(query)
    if lot_id is None:
        return None
    lock_lot(connection, lot_id)
    row = connection.execute(query.where(rollups.c.lot_id == lot_id)).first()
    return (lot_id, row.day) if row else None


def _unpack(days: Sequence[bytes]) -> NDArray[np.integer]:
    """Returns stored days' totals as (days, 3, 96)."""
    narrow = _VALUES_A_DAY * _NARROW.itemsize
    if len(joined := b"".join(days)) == len(days) * narrow:
        values = np.frombuffer(joined, _NARROW)
    else:
        values = np.stack([np.frombuffer(d, _NARROW if len(d) == narrow else _WIDE) for d in days])
    return values.reshape(len(days), 3, -1)


def _lay_out(midnights: Instants, quarters: NDArray[np.integer], edges: Instants) -> Totals:
    """Does what `_rebucket` does, many times quicker, for buckets that are quarter hours."""
    first, skipped = divmod(int(edges[0]), clock.DAY)
    days = np.zeros((3, (int(edges[-1]) - 1) // clock.DAY - first + 1, quarters.shape[2]), np.int64)
    days[:, midnights // clock.DAY - first] = quarters.transpose(1, 0, 2)
    return days.reshape(3, -1)[:, skipped // QUARTER :][:, : len(edges) - 1]


def _rebucket(midnights: Instants, quarters: NDArray[np.integer], edges: Instants) -> Totals:
    """Sums quarter-hour totals, given as (days, 3, 96), into buckets."""
    times = (midnights[:, None] + _DAY_EDGES).ravel()
    # A zero leads each day, so the running sum stays flat across the days that are missing.
    running = np.pad(quarters, ((0, 0), (0, 0), (1, 0))).transpose(1, 0, 2).reshape(3, -1).cumsum(1)
    at_edges = np.stack([np.interp(edges, times, series) for series in running])
    return np.diff(at_edges.round()).astype(np.int64)
