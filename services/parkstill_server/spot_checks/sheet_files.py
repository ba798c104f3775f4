"""Deleting crops when their time is up or an operator says so."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, select, update

from parkstill_server.backend import Backend
from parkstill_server.base import clock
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
