"""Erasing a camera's frames of a period, on an operator's word."""

import time

from sqlalchemy import func, select, update

from parkstill_core.errors import InputError
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import StorageError
from parkstill_server.learning.frame_files import delete_frames
from parkstill_server.learning.tables import IS_STORED, Stage, frames
from parkstill_server.sites.cameras import lock_camera, schedule_review

_PATIENCE_SECONDS = 10


def erase_frames(backend: Backend, camera_pk: int, start: int, end: int) -> tuple[int, int]:
    """Erases the frames taken from `start` until before `end`, with their labels.

    Returns how many there were, and how many files are left for the erasing job.
    """
    if start >= end:
        raise InputError("start must be before end")
    own = frames.c.camera_pk == camera_pk
    with backend.database.write() as connection:
        lock_camera(connection, camera_pk)
        count = connection.execute(
            update(frames)
            .where(own, IS_STORED, frames.c.captured_at >= start, frames.c.captured_at < end)
            .values(stage=Stage.ERASING)
        ).rowcount
        schedule_review(connection, camera_pk, clock.now())  # It may have lost a day.
    going, deadline = own & (frames.c.stage == Stage.ERASING), time.monotonic() + _PATIENCE_SECONDS
    try:
        while delete_frames(backend, going) and time.monotonic() < deadline:
            pass
    except StorageError as error:
        raise StorageError(
            f"the frames are withdrawn, and their files go once the store allows it: {error}"
        ) from error
    finally:
        backend.database.empty_log()
    with backend.database.read() as connection:
        return count, connection.execute(select(func.count()).where(going)).scalar_one()
