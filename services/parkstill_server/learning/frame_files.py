"""Reading frames back, and deleting them when their time is up."""

import structlog
from sqlalchemy import ColumnElement, delete, select

from parkstill_core.errors import ImageError
from parkstill_core.media.images import Pixels, decode_image
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import StorageError
from parkstill_server.base.storage import FileStore, camera_folder
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.tables import cameras

_BATCH = 200


def read_frame(store: FileStore, camera_pk: int, key: str) -> bytes:
    data = store.get(key)
    if data is not None:
        return data
    # One lost file must not jam the camera, nor a store left unmounted cost it every frame.
    if store.exists(camera_folder(camera_pk)):
        raise ImageError("the frame's file is missing from the store")
    raise StorageError("the camera's frames are not in this worker's store: is it the API's?")


def pixels_if_stored(backend: Backend, camera: Camera, key: str) -> Pixels | None:
    """Decodes a frame for a job. A lost or damaged file is logged, and gives None."""
    try:
        data = read_frame(backend.store, camera.pk, key)
        with decoding_turn(backend.settings, data):
            return decode_image(data)
    except ImageError as error:
        structlog.get_logger().warning("frame lost", camera=camera.id, reason=str(error))
        return None


def delete_expired_frames(backend: Backend) -> bool:
    """Deletes one batch of expired frames. Returns False if there was none."""
    for expired in _expiries(backend):
        with backend.database.read() as connection:
            rows = connection.execute(
                select(frames.c.id, frames.c.key).join(cameras).where(expired).limit(_BATCH)
            ).all()
        if rows:
            backend.store.require_mounted()
            # Files first: a row without its file is found again, and a file without its row never.
            backend.store.delete([row.key for row in rows])
            with backend.database.write() as connection:
                connection.execute(delete(frames).where(frames.c.id.in_([row.id for row in rows])))
            return True
    return False


def _expiries(backend: Backend) -> list[ColumnElement[bool]]:
    """Builds the conditions under which a frame has expired.

    Ages count from arrival, so that old footage can be replayed.
    """

    def ago(days: float) -> int:
        return clock.now() - round(days * clock.DAY)

    received, settings = frames.c.received_at, backend.settings
    return [
        received < ago(settings.frame_days),
        (cameras.c.live_since < ago(settings.frame_days_after_live))
        & (received <= cameras.c.live_since),
        # Nothing learns from these.
        frames.c.stage.in_([Stage.RECEIVING, Stage.JUDGED, Stage.UNUSABLE]) & (received < ago(1)),
    ]
