"""Deleting a lot, with its history and all else that refers to it."""

from sqlalchemy import Connection, delete, select, update

from parkstill_server.api.camera_removal import erase_cameras, retire_camera
from parkstill_server.auth.audit import Act
from parkstill_server.auth.tables import accounts, tokens
from parkstill_server.backend import Backend
from parkstill_server.base.database import metadata
from parkstill_server.base.errors import ConflictError
from parkstill_server.occupancy.rollups import lock_lot
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import replays, reports, unsettled
from parkstill_server.occupancy.tenures import TENURES
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.tables import cameras, lots


def delete_lot(backend: Backend, act: Act, lot_id: str, with_cameras: bool) -> None:
    with backend.database.write() as connection:
        lock_lot(connection, lot_id)
        connection.execute(select(lots.c.id).where(lots.c.id == lot_id).with_for_update())
        if get_lot(connection, lot_id).published:
            raise ConflictError(f"lot {lot_id} is published: unpublish it first")
        query = select(*cameras.c["pk", "id"]).where(cameras.c.lot_id == lot_id)
        living = connection.execute(query.where(cameras.c.deleted_at.is_(None))).all()
        if living and not with_cameras:
            raise ConflictError(
                f"lot {lot_id} has the camera {', '.join(sorted(row.id for row in living))}: move "
                "that first, or delete it too with --with-cameras (`with_cameras` in the API)"
            )
        for camera in living:
            retire_camera(connection, camera.pk)
            act.reaches(lot_id, camera.id)
        _delete_reports(connection, lot_id)
        _withdraw_access(connection, lot_id)
        # A camera's row outlasts its lot: its key is never reused, and its files are yet to go.
        connection.execute(update(cameras).where(cameras.c.lot_id == lot_id).values(lot_id=None))
        # Found by their foreign keys, so that a new table cannot be forgotten here.
        for table in reversed(metadata.sorted_tables):
            for key in table.foreign_keys:
                if key.references(lots):
                    connection.execute(delete(table).where(key.parent == lot_id))
        connection.execute(delete(lots).where(lots.c.id == lot_id))
    erase_cameras(backend, [camera.pk for camera in living])


def _delete_reports(connection: Connection, lot_id: str) -> None:
    for tenure in connection.execute(select(TENURES).where(TENURES.c.lot_id == lot_id)).all():
        # The last ones before a move still hold in the camera's next lot.
        span = tenure.since, tenure.until - LONGEST_LIFE - 1
        for time in (reports.c.observed_at, unsettled.c.observed_at, replays.c.last_at):
            own = time.table.c.camera_pk == tenure.camera_pk
            connection.execute(delete(time.table).where(own, time.between(*span)))


def _withdraw_access(connection: Connection, lot_id: str) -> None:
    """Takes the lot from those who are limited to it, who must not gain a later lot of its id."""
    for table, key in ((accounts, accounts.c.pk), (tokens, tokens.c.digest)):
        limited = select(key, table.c.lots).where(table.c.lots.is_not(None))
        for holder, own in connection.execute(limited.with_for_update()).all():
            if lot_id in own:
                left = [each for each in own if each != lot_id]
                connection.execute(update(table).where(key == holder).values(lots=left))
