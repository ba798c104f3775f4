"""Erasing the frames and models of deleted cameras, however long the store is away."""

from sqlalchemy import delete, exists, select, update

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.storage import camera_folder
from parkstill_server.learning.tables import frames
from parkstill_server.sites.tables import cameras, releases

# An upload that was under way may write its file after the camera's deletion.
_LONGEST_UPLOAD = 10 * clock.MINUTE


def erase_camera(backend: Backend, camera_pk: int) -> None:
    """Deletes a deleted camera's files and then its frames' rows, or raises `StorageError`."""
    frames_of, releases_of = (table.c.camera_pk == camera_pk for table in (frames, releases))
    with backend.database.read() as connection:
        has_files = connection.scalar(
            select(exists().where(frames_of) | exists().where(releases_of))
        )
    if has_files:
        backend.store.require_mounted()
    settled = cameras.c.deleted_at < clock.now() - _LONGEST_UPLOAD
    backend.store.delete_folder(camera_folder(camera_pk))
    with backend.database.write() as connection:
        connection.execute(delete(frames).where(frames_of))
        connection.execute(
            update(cameras).where(cameras.c.pk == camera_pk, settled).values(erased_at=clock.now())
        )


def erase_deleted_cameras(backend: Backend) -> None:
    """Erases each deleted camera that may still have files."""
    due = select(cameras.c.pk).where(
        cameras.c.deleted_at.is_not(None), cameras.c.erased_at.is_(None)
    )
    with backend.database.read() as connection:
        camera_pks = connection.scalars(due).all()
    for camera_pk in camera_pks:
        erase_camera(backend, camera_pk)
