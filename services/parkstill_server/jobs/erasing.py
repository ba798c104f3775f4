"""The job that deletes expired frames and crops, and the files of deleted cameras.

It is apart from upkeep, so that a store that is away or denies deletions holds up no alert or sum.
"""

import time

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.learning.deleted_cameras import erase_deleted_cameras
from parkstill_server.learning.frame_files import delete_expired_frames
from parkstill_server.spot_checks.sheet_files import delete_expired_sheets

_TURN_SECONDS = 2


def run_erasing(backend: Backend) -> int:
    """Works for one turn, and gives how long to rest before the next."""
    deadline = time.monotonic() + _TURN_SECONDS
    try:
        erase_deleted_cameras(backend)
        while delete_expired_sheets(backend) or delete_expired_frames(backend):
            if time.monotonic() > deadline:
                return clock.SECOND
    finally:
        backend.database.empty_log()
    return clock.MINUTE
