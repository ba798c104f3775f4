"""Quarter-hour totals for each closed day, which keep long histories quick and small.

Quarter hours, because every time zone's hours begin on one.
"""

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import reports, rollups
from parkstill_server.occupancy.totals import LotReports, Totals
from parkstill_server.sites.tables import cameras

QUARTER = 15 * clock.MINUTE
_DAY_EDGES = np.arange(0, clock.DAY + 1, QUARTER)
_STORED = "<i8"
# Allows for servers whose clocks disagree about midnight.
_GRACE = 10 * clock.MINUTE


def lot_totals(connection: Connection, lot_id: str, edges: Instants) -> Totals:
    """Returns the totals between consecutive `edges`, from rollups wherever they are exact.

    Where an edge splits a quarter hour of a sealed day, that quarter is shared out evenly.
    """
    start, end = int(edges[0]), int(edges[-1])
    split_days = set((edges[edges % QUARTER != 0] // clock.DAY).tolist())
    summed = [
        row
        for row in connection.execute(
            select(*rollups.c["day", "totals", "sealed"])
            .where(_days_of(lot_id, start, end), rollups.c.summed_at.is_not(None))
            .order_by(rollups.c.day)
        )
        if row.sealed or row.day not in split_days
    ]
    totals = np.zeros((3, len(edges) - 1), np.int64)
    midnights = np.array([row.day for row in summed], np.int64) * clock.DAY
    if summed:
        stored = np.frombuffer(b"".join(row.totals for row in summed), _STORED)
        totals += _rebucket(midnights, stored.reshape(len(summed), 3, -1), edges)

    lot = LotReports(connection, lot_id)
    for low, high in zip([start, *(midnights + clock.DAY)], [*midnights, end], strict=True):
        if low < high:
            first, last = np.searchsorted(edges, low, "right"), np.searchsorted(edges, high)
            totals[:, first - 1 : last] += lot.totals(np.r_[low, edges[first:last], high])
    return totals


def sum_a_day(database: Database) -> bool:
    """Sums one closed day that lacks its totals. False if there is none."""
    today = (clock.now() - _GRACE) // clock.DAY
    with database.write() as connection:
        found = _lock_a_day(connection, rollups.c.summed_at.is_(None) & (rollups.c.day < today))
        if found:
            lot_id, day = found
            totals = LotReports(connection, lot_id).totals(day * clock.DAY + _DAY_EDGES)
            connection.execute(
                update(rollups)
                .where(rollups.c.lot_id == lot_id, rollups.c.day == day)
                .values(totals=totals.astype(_STORED).tobytes(), summed_at=clock.now())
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
            connection.execute(
                update(rollups).where(of_lot, rollups.c.day == day).values(sealed=True)
            )
            neighbours = rollups.c.day.in_([day - 1, day + 1])
            sealed = set(
                connection.scalars(
                    select(rollups.c.day).where(of_lot, neighbours, rollups.c.sealed)
                )
            )
            # A day's last reports reach into the next day, and stay until that is sealed too.
            low = day * clock.DAY - (LONGEST_LIFE if day - 1 in sealed else 0)
            high = (day + 1) * clock.DAY - (0 if day + 1 in sealed else LONGEST_LIFE)
            connection.execute(
                delete(reports).where(
                    reports.c.camera_pk.in_(select(cameras.c.pk).where(cameras.c.lot_id == lot_id)),
                    reports.c.observed_at.between(low, high - 1),
                )
            )
    return found is not None


def lock_lot(connection: Connection, lot_id: str) -> None:
    """Locks the lot's cameras, which keeps out both its reports and the summing of its days."""
    of_lot = select(cameras.c.pk).where(cameras.c.lot_id == lot_id).order_by(cameras.c.pk)
    connection.execute(of_lot.with_for_update(key_share=True))


def invalidate_totals(
    connection: Connection, lot_id: str, start: int = 0, end: int = NEVER
) -> None:
    """Has the days of a range summed again, except sealed ones. The caller holds `lock_lot`."""
    connection.execute(
        update(rollups)
        .where(_days_of(lot_id, start, end), ~rollups.c.sealed)
        .values(totals=None, summed_at=None)
    )


def last_sealed_day(connection: Connection, lot_id: str, start: int, end: int) -> int | None:
    query = select(func.max(rollups.c.day)).where(_days_of(lot_id, start, end), rollups.c.sealed)
    day: int | None = connection.scalar(query)
    return day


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


def _rebucket(midnights: Instants, quarters: Totals, edges: Instants) -> Totals:
    """Sums quarter-hour totals, given as (days, 3, 96), into buckets."""
    times = (midnights[:, None] + _DAY_EDGES).ravel()
    # A zero leads each day, so the running sum stays flat across the days that are missing.
    running = np.pad(quarters, ((0, 0), (0, 0), (1, 0))).transpose(1, 0, 2).reshape(3, -1).cumsum(1)
    at_edges = np.stack([np.interp(edges, times, series) for series in running])
    return np.diff(at_edges.round()).astype(np.int64)
