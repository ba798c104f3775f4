"""Deleting a camera: its images, models and token go, and the lot's history stays."""

from sqlalchemy import delete

from parkstill_server.auth.tables import tokens
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.storage import camera_folder
from parkstill_server.base.tables import jobs
from parkstill_server.learning.tables import view_monitors
from parkstill_server.sites.cameras import change_camera, lock_camera


def delete_camera(backend: Backend, camera_pk: int) -> None:
    with backend.database.write() as connection:
        names = {"id": None, "former_id": lock_camera(connection, camera_pk).id}
        change_camera(connection, camera_pk, deleted_at=clock.now(), review_at=None, **names)
        for table in (tokens, view_monitors, jobs):
            connection.execute(delete(table).where(table.c.camera_pk == camera_pk))
    # The frames' rows stay until upkeep has deleted their files again, which covers a crash
    # here and an upload that was under way.
    backend.store.delete([camera_folder(camera_pk)])
