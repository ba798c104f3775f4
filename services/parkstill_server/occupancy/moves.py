"""Moving a camera to another lot, from now on or with its past."""

from sqlalchemy import Connection, delete, insert, select, update

from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.rollups import invalidate_totals, last_sealed_day, lock_lot
from parkstill_server.occupancy.space_rules import NEVER, SpaceRules, rules_of, split_name
from parkstill_server.occupancy.tables import closures, former_lots, rollups, space_settings
from parkstill_server.occupancy.tenures import Tenure, Tenures, camera_tenures
from parkstill_server.sites.cameras import lock_camera
from parkstill_server.sites.lots import LotFilter, get_lot
from parkstill_server.sites.tables import cameras


def move_camera(
    connection: Connection, camera_pk: int, lot_id: str, with_history: bool, allowed: LotFilter
) -> int | None:
    """Moves the camera, and returns since when it counts for the lot. None means always.

    With its history, it goes as far back as the totals of the `allowed` lots can still change.
    """
    lock_lot(connection, lot_id, *camera_tenures(connection, camera_pk).lot_ids)
    camera, tenures = lock_camera(connection, camera_pk), camera_tenures(connection, camera_pk)
    get_lot(connection, lot_id)
    since = _earliest(connection, tenures, lot_id, allowed) if with_history else clock.now()
    kept = [each._replace(until=min(each.until, since)) for each in tenures if each.since < since]
    lost = [
        each._replace(since=max(each.since, since))
        for each in tenures
        if since < each.until and each.lot_id != lot_id
    ]
    joined = since
    if kept and kept[-1].lot_id == lot_id and kept[-1].until == since:
        joined = kept.pop().since
    moved_at = None if joined == -NEVER else joined

    connection.execute(delete(former_lots).where(former_lots.c.camera_pk == camera_pk))
    for tenure in kept:
        connection.execute(insert(former_lots).values(camera_pk=camera_pk, **tenure._asdict()))
    change = update(cameras).where(cameras.c.pk == camera_pk)
    connection.execute(change.values(lot_id=lot_id, moved_at=moved_at))
    for tenure in lost:
        _sum_again(connection, tenure, lot_id)
        rules = rules_of(connection, [tenure.lot_id], NEVER)[tenure.lot_id]
        _copy_closures(connection, camera.id, rules, tenure, lot_id)
        if tenure.until == NEVER:
            _copy_settings(connection, camera.id, rules, tenure.lot_id, lot_id)
    return moved_at


def _earliest(connection: Connection, tenures: Tenures, lot_id: str, allowed: LotFilter) -> int:
    limits = [-NEVER]
    for since, until, other in tenures:
        if other == lot_id:
            continue
        if not allowed.admits(other, published=False):
            limits.append(until)
        for each in (other, lot_id):
            if (day := last_sealed_day(connection, each, since, until)) is not None:
                limits.append(min((day + 1) * clock.DAY, until))
    return max(limits)


def _sum_again(connection: Connection, lost: Tenure, lot_id: str) -> None:
    """Has both lots sum the days of a span that passed from one to the other."""
    of_span = rollups.c.day.between(lost.since // clock.DAY, (lost.until - 1) // clock.DAY)
    days = connection.scalars(select(rollups.c.day).where(rollups.c.lot_id == lost.lot_id, of_span))
    marks = {(lot_id, day) for day in days}
    if lost.since > -NEVER:  # The day's reports are deleted only once both lots have sealed it.
        marks |= {(each, lost.since // clock.DAY) for each in (lost.lot_id, lot_id)}
    staleness.mark(connection, marks)
    for each in (lost.lot_id, lot_id):
        invalidate_totals(connection, each, lost.since, lost.until)


def _own_names(camera_id: str, rules: SpaceRules, names: list[str]) -> list[str]:
    """Returns the camera's own names for some spaces, which another camera may have named."""
    every = rules.names_of(dict.fromkeys(map(rules.physical, names)))
    return [name for name in every if split_name(name)[0] == camera_id]


def _copy_closures(
    connection: Connection, camera_id: str, rules: SpaceRules, lost: Tenure, lot_id: str
) -> None:
    """Closed spaces stay closed. A closure of the whole lot stays behind."""
    overlaps = (closures.c.starts_at < lost.until) & (closures.c.ends_at > lost.since)
    query = select(closures).where(closures.c.lot_id.in_([lost.lot_id, lot_id]), overlaps)
    found = connection.execute(query).all()
    for closure in (each for each in found if each.lot_id == lost.lot_id):
        spaces = _own_names(camera_id, rules, closure.spaces or [])
        start, end = max(closure.starts_at, lost.since), min(closure.ends_at, lost.until)
        is_there = any(  # As for a camera that moves back.
            each.lot_id == lot_id
            and set(each.spaces or ()) >= set(spaces)
            and each.starts_at <= start < end <= each.ends_at
            for each in found
        )
        if spaces and not is_there:
            copy = {"spaces": spaces, "starts_at": start, "ends_at": end, "reason": closure.reason}
            connection.execute(insert(closures).values(lot_id=lot_id, **copy))


def _copy_settings(
    connection: Connection, camera_id: str, rules: SpaceRules, old_lot: str, lot_id: str
) -> None:
    """An accessible space stays so. The old lot keeps the settings too, for its history."""
    query = select(space_settings).where(space_settings.c.lot_id == old_lot)
    for row in connection.execute(query).all():
        if rules.physical(row.space) == row.space:
            for name in _own_names(camera_id, rules, [row.space]):
                copy = row._asdict() | {"lot_id": lot_id, "space": name}
                connection.execute(replacing(connection, space_settings), copy)
