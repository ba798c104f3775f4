"""Erasing a camera's pictures of a period, on an operator's word."""

import time

from pydantic import BaseModel, Field
from sqlalchemy import func, select, update

from parkstill_core.errors import InputError
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import StorageError
from parkstill_server.learning.frame_files import delete_frames
from parkstill_server.learning.stored_views import forget_views
from parkstill_server.learning.tables import IS_STORED, Stage, frames
from parkstill_server.sites.cameras import lock_camera, schedule_review
from parkstill_server.sites.privacy import add_erased_period
from parkstill_server.spot_checks.sheet_files import delete_expired_sheets, expire_sheets
from parkstill_server.spot_checks.tables import crop_sheets

_PATIENCE_SECONDS = 10


class Erased(BaseModel):
    frames: int
    crop_sheets: int = Field(description="Of spot checks. Each holds crops of one frame.")
    files_left: int = Field(description="Nothing reads them any more, and a job deletes them.")


def erase_period(backend: Backend, camera_pk: int, start: int, end: int) -> Erased:
    """Erases the frames and crops taken from `start` until before `end`, with their labels."""
    if start >= end:
        raise InputError("start must be before end")
    of_frames = (frames.c.camera_pk == camera_pk) & frames.c.captured_at.between(start, end - 1)
    of_sheets = (crop_sheets.c.camera_pk == camera_pk) & crop_sheets.c.taken_at.between(
        start, end - 1
    )
    with backend.database.write() as connection:
        add_erased_period(connection, lock_camera(connection, camera_pk), start, end)
        forget_views(connection, camera_pk)
        withdrawn = update(frames).where(of_frames, IS_STORED).values(stage=Stage.ERASING)
        count = connection.execute(withdrawn).rowcount
        sheets = expire_sheets(connection, camera_pk, of_sheets)
        schedule_review(connection, camera_pk, clock.now())  # It may have lost a day.

    going = of_frames & (frames.c.stage == Stage.ERASING)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while delete_frames(backend, going) or delete_expired_sheets(backend, of_sheets):
            if time.monotonic() > deadline:
                break
    except StorageError as error:
        raise StorageError(
            f"the pictures are withdrawn, and their files go once the store allows it: {error}"
        ) from error
    finally:
        backend.database.empty_log()
    with backend.database.read() as connection:
        counts = (select(func.count()).where(which) for which in (going, of_sheets))
        left = sum(connection.execute(query).scalar_one() for query in counts)
    return Erased(frames=count, crop_sheets=sheets, files_left=left)
