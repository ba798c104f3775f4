"""Stores each local day's totals of stays, and reads them for many lots and days at once.

A stored day is never deleted to outdate it. It is passed over while a rollup that bears on it is
not marked `stays_summed`, or while its lot is marked `stays_outdated`. Once the changes that it
was worked out from are deleted, it is final.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from itertools import batched, chain, groupby
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.insights.sessions import FOLLOWED
from parkstill_server.insights.stay_totals import (
    MINUTE_TYPE,
    SUM_TYPE,
    SUMS,
    StayTotals,
    local_day,
    local_midnight,
    stays_by_day,
)
from parkstill_server.insights.tables import stay_totals
from parkstill_server.occupancy.areas import Area
from parkstill_server.occupancy.lot_totals import LOTS_AT_ONCE
from parkstill_server.occupancy.rollups import lock_lot
from parkstill_server.occupancy.stored_changes import CHANGES_DELETED
from parkstill_server.occupancy.tables import rollups
from parkstill_server.occupancy.totals import reports_of, reports_of_lots
from parkstill_server.sites.lots import Lot, get_lot
from parkstill_server.sites.tables import lots

_DAYS_A_TURN = 14
_STORED = select(*stay_totals.c["lot_id", "day", "sums", "minutes"]).where(
    stay_totals.c.lot_id.in_(bindparam("lots")),
    stay_totals.c.day.between(bindparam("first"), bindparam("last")),
)
_UNSUMMED = select(rollups.c.lot_id, rollups.c.day).where(
    ~rollups.c.stays_summed, rollups.c.lot_id.in_(bindparam("lots"))
)
_DELETED = select(rollups.c.lot_id, rollups.c.day).where(
    CHANGES_DELETED,
    rollups.c.lot_id.in_(bindparam("lots")),
    rollups.c.day.between(bindparam("first"), bindparam("last")),
)


def sum_some_stays(database: Database) -> bool:
    """Stores the totals of stays for a few summed days of one lot. False if none is due."""
    due = ~rollups.c.stays_summed & rollups.c.summed_at.is_not(None)
    with database.write() as connection:
        if lot_id := connection.scalar(select(lots.c.id).where(lots.c.stays_outdated).limit(1)):
            _start_again(connection, lot_id)
            return True
        lot_id = connection.scalar(select(rollups.c.lot_id).where(due).limit(1))
        if lot_id is None:
            return False
        lock_lot(connection, lot_id)
        due &= rollups.c.lot_id == lot_id
        query = select(rollups.c.day).where(due).order_by(rollups.c.day).limit(_DAYS_A_TURN)
        if days := connection.scalars(query).all():
            last = max(day for day in days if day < days[0] + _DAYS_A_TURN)
            _store(connection, get_lot(connection, lot_id), days[0], last)
            done = update(rollups).where(due, rollups.c.day <= last).values(stays_summed=True)
            connection.execute(done)
    return True


def stays_of_lots(connection: Connection, area: Area, start: int, end: int) -> Iterator[StayTotals]:
    """Yields the totals of the stays that began in a range, for each of an area's lots in turn."""
    area.check_size(start, end)
    outdated = set(connection.scalars(select(lots.c.id).where(lots.c.stays_outdated)))
    bounds = {"first": start // clock.DAY - 1, "last": end // clock.DAY + 1}
    for some in batched(area.lots, LOTS_AT_ONCE, strict=False):
        ids = {"lots": [lot.id for lot in some]}
        stored: dict[str, dict[int, tuple[bytes, bytes]]] = defaultdict(dict)
        for lot_id, day, sums, minutes in connection.execute(_STORED, ids | bounds).all():
            stored[lot_id][day] = sums, minutes
        final = cache(partial(_final_days, connection, some, **bounds))
        unsummed: dict[str, list[int]] = defaultdict(list)
        for lot_id, day in connection.execute(_UNSUMMED, ids).all():
            unsummed[lot_id].append(day)
        for lot, reports in zip(some, reports_of_lots(connection, ids["lots"]), strict=True):
            totals, is_wanted, spans = StayTotals(), area.spaces_of(lot.id), [(start, end)]
            if not is_wanted:
                touched = _days_of(lot.zone, start, end)[0]
                reached = (_days_reached(lot.zone, day, day) for day in unsummed[lot.id])
                stale = {*touched} if lot.id in outdated else {*chain(*reached)}
                if stale := {day for day in stale if day in touched}:
                    stale -= final()[lot.id]
                spans = _add_stored(totals, lot.zone, stored[lot.id], stale, start, end)
            for low, high in spans:
                for stays in stays_by_day(lot, reports, low, high, is_wanted):
                    totals.add(stays.sums, stays.minutes)
            yield totals


def _add_stored(
    totals: StayTotals,
    zone: ZoneInfo,
    stored: dict[int, tuple[bytes, bytes]],
    stale: set[int],
    start: int,
    end: int,
) -> list[tuple[int, int]]:
    """Adds the stored days that hold, and returns the spans of the range that are left."""
    touched, whole = _days_of(zone, start, end)
    left = stale | {day for day in (touched[0], touched[-1]) if day in stored and day not in whole}
    if held := [row for day, row in stored.items() if day in whole and day not in left]:
        sums, minutes = map(b"".join, zip(*held, strict=True))
        by_day = np.frombuffer(sums, SUM_TYPE).reshape(-1, SUMS)
        totals.add(by_day.sum(0), np.frombuffer(minutes, MINUTE_TYPE))
    runs = ([day for _, day in run] for _, run in groupby(enumerate(sorted(left)), _run_of))
    return [
        (max(start, local_midnight(run[0], zone)), min(end, local_midnight(run[-1] + 1, zone)))
        for run in runs
    ]


def _run_of(numbered: tuple[int, int]) -> int:
    return numbered[1] - numbered[0]


@lru_cache(maxsize=4096)
def _days_of(zone: ZoneInfo, start: int, end: int) -> tuple[range, range]:
    """Returns the local days that a range touches, and those that it covers."""
    touched = range(local_day(start, zone), local_day(end - 1, zone) + 1)
    return touched, range(local_day(start - 1, zone) + 1, local_day(end, zone))


@lru_cache(maxsize=4096)
def _days_reached(zone: ZoneInfo, first: int, last: int) -> range:
    """Returns the local days whose stays may change with some UTC days' statuses."""
    start, end = first * clock.DAY - FOLLOWED, (last + 1) * clock.DAY
    return range(local_day(start, zone), local_day(end, zone) + 1)


def _final_days(
    connection: Connection, some: Sequence[Lot], first: int, last: int
) -> dict[str, set[int]]:
    """Returns by lot the local days, from `first` to `last`, of which some changes were deleted."""
    zones = {lot.id: lot.zone for lot in some}
    final: dict[str, set[int]] = defaultdict(set)
    near = {"lots": list(zones), "first": first - 1, "last": last + 1}
    for lot_id, day in connection.execute(_DELETED, near).all():
        final[lot_id].update(_days_of(zones[lot_id], day * clock.DAY, (day + 1) * clock.DAY)[0])
    return final


def _store(connection: Connection, lot: Lot, first: int, last: int) -> None:
    # A day more than they reach, for any row that the lot's last time zone left there.
    days = _days_reached(lot.zone, first, last + 1)
    wanted = set(days) - _final_days(connection, [lot], days[0], days[-1])[lot.id]
    span = local_midnight(days.start, lot.zone), local_midnight(days.stop, lot.zone)
    rows = [
        {"lot_id": lot.id, "day": day, "sums": sums.tobytes(), "minutes": minutes.tobytes()}
        for day, sums, minutes in stays_by_day(lot, reports_of(connection, lot.id), *span)
        if sums.any() and day in wanted
    ]
    of_days = (stay_totals.c.lot_id == lot.id) & stay_totals.c.day.in_(wanted)
    connection.execute(delete(stay_totals).where(of_days))
    if rows:
        connection.execute(stay_totals.insert(), rows)


def _start_again(connection: Connection, lot_id: str) -> None:
    lock_lot(connection, lot_id)
    connection.execute(update(lots).where(lots.c.id == lot_id).values(stays_outdated=False))
    kept = (rollups.c.lot_id == lot_id) & rollups.c.stays_summed & ~CHANGES_DELETED
    connection.execute(update(rollups).where(kept).values(stays_summed=False))
