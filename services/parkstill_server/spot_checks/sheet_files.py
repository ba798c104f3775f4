"""Deleting crops when their time is up or an operator says so."""

from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, update

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import StorageError
from parkstill_server.sites.cameras import lock_camera
from parkstill_server.spot_checks.tables import crop_sheets

type SheetRow = Row[*tuple[Any, ...]]

_BATCH = 200


def is_kept() -> ColumnElement[bool]:
    """Holds for the sheets that may still be used, though others may not be deleted yet."""
    return crop_sheets.c.expires_at > clock.now()


def expire_sheets(connection: Connection, camera_pk: int, *which: ColumnElement[bool]) -> int:
    """Puts some of a camera's sheets out of use at once, and returns how many.

    The erasing job deletes them, however long the store is away.
    """
    chosen = update(crop_sheets).where(crop_sheets.c.camera_pk == camera_pk, is_kept(), *which)
    return connection.execute(chosen.values(expires_at=0)).rowcount


def erase_sheets(backend: Backend, camera_pk: int, start: int, end: int) -> tuple[int, int]:
    """Erases the sheets taken from `start` until before `end`. What was said of them stays.

    Returns how many there were, and how many files are left for the erasing job.
    """
    chosen = (crop_sheets.c.camera_pk == camera_pk) & crop_sheets.c.taken_at.between(start, end - 1)
    with backend.database.read() as connection:
        if not connection.scalar(select(func.count()).where(chosen)):
            return 0, 0
    with backend.database.write() as connection:
        lock_camera(connection, camera_pk)
        count = expire_sheets(connection, camera_pk, chosen)
    with suppress(StorageError):  # The job reports a store that stays away.
        delete_expired_sheets(backend, chosen)
    with backend.database.read() as connection:
        return count, connection.execute(select(func.count()).where(chosen)).scalar_one()


def delete_expired_sheets(backend: Backend, *which: ColumnElement[bool]) -> bool:
    """Deletes one batch of expired sheets. Returns False if there was none."""
    query = select(*crop_sheets.c["id", "key"]).where(~is_kept(), *which).limit(_BATCH)
    with backend.database.read() as connection:
        rows = connection.execute(query).all()
    if rows:
        backend.store.require_mounted()
        backend.store.delete([row.key for row in rows])
        with backend.database.write() as connection:
            deleted = crop_sheets.c.id.in_([row.id for row in rows])
            connection.execute(delete(crop_sheets).where(deleted, ~is_kept()))
    return bool(rows)
