"""Deleting a camera: its images, models and token go, and the lot's history stays."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, update

from parkstill_server.auth.tables import tokens
from parkstill_server.backend import Backend
from parkstill_server.base.errors import StorageError
from parkstill_server.base.tables import jobs
from parkstill_server.finding.tables import looks, proposals, searches
from parkstill_server.learning.deleted_cameras import erase_camera
from parkstill_server.learning.tables import view_monitors
from parkstill_server.sites.life_cycle import mark_deleted
from parkstill_server.sites.tables import layouts
from parkstill_server.spot_checks.tables import check_states, crop_sheets, retrainings


def delete_camera(backend: Backend, camera_pk: int) -> None:
    with backend.database.write() as connection:
        retire_camera(connection, camera_pk)
    erase_cameras(backend, [camera_pk])


def retire_camera(connection: Connection, camera_pk: int) -> None:
    """The part of a deletion that is in the database. `erase_cameras` follows its commit."""
    mark_deleted(connection, camera_pk)
    of_checks = check_states, crop_sheets, retrainings
    for table in (tokens, view_monitors, jobs, looks, proposals, searches, *of_checks):
        connection.execute(delete(table).where(table.c.camera_pk == camera_pk))
    # Its layouts stay for the lot's history, without the edges of the pictures they were drawn on.
    connection.execute(update(layouts).where(layouts.c.camera_pk == camera_pk).values(view=None))


def erase_cameras(backend: Backend, camera_pks: Sequence[int]) -> None:
    try:
        for camera_pk in camera_pks:
            erase_camera(backend, camera_pk)
    except StorageError as error:
        raise StorageError(
            f"the camera is deleted, and its files will follow once the store allows it: {error}"
        ) from error
    finally:
        backend.database.empty_log()
