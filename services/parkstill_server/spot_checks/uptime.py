"""Sums how long a camera reported and how much it knew, while its reports are still stored."""

from collections import defaultdict

import numpy as np
from sqlalchemy import Connection, delete, func, insert, select

from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.occupancy.camera_timeline import CameraTimeline, camera_timelines
from parkstill_server.occupancy.rollups import QUARTER
from parkstill_server.occupancy.tables import reports, rollups
from parkstill_server.occupancy.tenures import Tenures, camera_tenures
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.lots import Lot, get_lot
from parkstill_server.spot_checks.daylight import periods_of
from parkstill_server.spot_checks.tables import check_states, spot_checks, uptimes

_DAYS_AT_ONCE = 31


def sum_uptime(database: Database, camera: Camera) -> bool:
    """Sums the camera's days that are new or have changed. Returns True if some are left."""
    now = clock.now()
    with database.read() as connection:
        tenures = camera_tenures(connection, camera.pk)
        days = _stale_days(connection, camera, tenures, now)
        lot = get_lot(connection, camera.lot_id)
        timelines = [
            timeline
            for of_lot in camera_timelines(connection, tenures.lot_ids).values()
            for timeline in of_lot
            if timeline.camera_pk == camera.pk
        ]
        rows = [
            {"camera_pk": camera.pk, "day": day, "summed_at": now, **row}
            for day in (days[:_DAYS_AT_ONCE] if timelines else ())
            for row in _sum_day(connection, lot, timelines, day, now)
        ]
    if not rows:
        return False
    with database.write() as connection:
        lock_camera(connection, camera.pk)
        summed = uptimes.c.day.in_(days[:_DAYS_AT_ONCE])
        connection.execute(delete(uptimes).where(uptimes.c.camera_pk == camera.pk, summed))
        connection.execute(insert(uptimes), rows)
    return len(days) > _DAYS_AT_ONCE


def _stale_days(connection: Connection, camera: Camera, tenures: Tenures, now: int) -> list[int]:
    """Finds the UTC days to sum, the longest waiting first.

    The days that count are those since spot checks were turned on, and those of replayed footage.
    """
    since = connection.scalar(
        select(check_states.c.since).where(check_states.c.camera_pk == camera.pk)
    )
    days = set(range(since // clock.DAY, now // clock.DAY + 1) if since else ())
    checked = select(spot_checks.c.taken_at // clock.DAY).distinct()
    days.update(connection.scalars(checked.where(spot_checks.c.camera_pk == camera.pk)))
    own = select(uptimes.c.day, func.min(uptimes.c.summed_at)).group_by(uptimes.c.day)
    summed = dict(connection.execute(own.where(uptimes.c.camera_pk == camera.pk)).all())
    # Whatever changes a day's reports has the lot's day summed again, which shows the change here.
    of_lots = select(*rollups.c["lot_id", "day", "summed_at", "sealed"])
    changed: dict[int, int] = {}
    for row in connection.execute(of_lots.where(rollups.c.lot_id.in_(tenures.lot_ids))):
        if row.lot_id in tenures.lots_on(row.day):
            changed[row.day] = max(changed.get(row.day, 0), row.summed_at or now)
            if row.sealed:
                days.discard(row.day)
    stale = (d for d in days if summed.get(d, 0) < max(changed.get(d, 0), (d + 1) * clock.DAY))
    return sorted(stale, key=lambda day: summed.get(day, 0))


def _sum_day(
    connection: Connection, lot: Lot, timelines: list[CameraTimeline], day: int, now: int
) -> list[dict[str, object]]:
    edges = day * clock.DAY + np.arange(0, clock.DAY + 1, QUARTER)
    quarters = np.zeros((3, len(edges) - 1), np.int64)
    for timeline in timelines:
        segments = timeline.segments(connection, edges, reports.c.occupied, reports.c.empty)
        due = timeline.capacities[segments.version]
        known = np.sum(segments.columns, axis=0)[segments.report]
        spaces = np.stack([due, due * (segments.report > 0), known])
        firsts = np.searchsorted(segments.points[:-1], edges[:-1])
        quarters += np.add.reduceat(spaces * np.diff(segments.points.clip(max=now)), firsts, axis=1)
    by_period: dict[tuple[str, bool], list[int]] = defaultdict(list)
    for quarter, period in enumerate(periods_of(lot, edges[:-1] + QUARTER // 2)):
        by_period[period].append(quarter)
    return [
        {"month": month, "night": night}
        | dict(zip(("due", "reported", "known"), quarters[:, own].sum(1).tolist(), strict=True))
        for (month, night), own in by_period.items()
    ]
