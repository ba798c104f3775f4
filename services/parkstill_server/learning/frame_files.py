"""Reading frames back, and deleting them when their time is up."""

import structlog
from sqlalchemy import ColumnElement, delete, select, update

from parkstill_core.errors import ImageError
from parkstill_core.media.images import Pixels, decode_image
from parkstill_core.privacy.regions import Bitmap
from parkstill_core.privacy.stamps import stamp_of
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import StorageError
from parkstill_server.base.storage import FileStore, camera_folder
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.tables import cameras

PICTURE_KEPT = 4 * clock.HOUR  # Long enough to draw a large lot on.
_BATCH = 200


def read_frame(store: FileStore, camera_pk: int, key: str) -> bytes:
    data = store.get(key)
    if data is not None:
        return data
    # One lost file must not jam the camera, nor a store left unmounted cost it every frame.
    if store.exists(camera_folder(camera_pk)):
        raise ImageError("the frame's file is missing from the store")
    raise StorageError("the camera's frames are not in this worker's store: is it the API's?")


def decode_frame(backend: Backend, camera_pk: int, key: str) -> tuple[Pixels, Bitmap]:
    """Decodes a stored frame in its turn, and tells which parts of it masking has left intact."""
    data = read_frame(backend.store, camera_pk, key)
    with decoding_turn(backend.settings, data):
        return decode_image(data), stamp_of(data).intact


def frame_if_stored(backend: Backend, camera: Camera, key: str) -> tuple[Pixels, Bitmap] | None:
    """Decodes a frame for a job. A lost or damaged file is logged, and gives None."""
    try:
        return decode_frame(backend, camera.pk, key)
    except ImageError as error:
        structlog.get_logger().warning("frame lost", camera=camera.id, reason=str(error))
        return None


def pixels_if_stored(backend: Backend, camera: Camera, key: str) -> Pixels | None:
    found = frame_if_stored(backend, camera, key)
    return found[0] if found else None


def delete_expired_frames(backend: Backend) -> bool:
    """Deletes one batch of expired frames. Returns False if there was none."""
    return any(delete_frames(backend, expired) for expired in _expiries(backend))


def delete_frames(backend: Backend, which: ColumnElement[bool]) -> bool:
    """Deletes one batch of the frames that meet a condition. Returns False if there was none."""
    with backend.database.read() as connection:
        ids = connection.scalars(select(frames.c.id).join(cameras).where(which).limit(_BATCH)).all()
    if not ids:
        return False
    backend.store.require_mounted()
    batch = frames.c.id.in_(ids)
    with backend.database.write() as connection:  # Or masking might write a deleted file again.
        withdrawn = update(frames).where(batch).values(stage=Stage.ERASING)
        keys = connection.scalars(withdrawn.returning(frames.c.key)).all()
    # Files first: a row without its file is found again, and a file without its row never.
    backend.store.delete(keys)
    with backend.database.write() as connection:
        connection.execute(delete(frames).where(batch, frames.c.stage == Stage.ERASING))
    return True


def _expiries(backend: Backend) -> list[ColumnElement[bool]]:
    """Builds the conditions under which a frame has expired.

    Ages count from arrival, so that old footage can be replayed.
    """

    def ago(days: float) -> int:
        return clock.now() - round(days * clock.DAY)

    received, settings = frames.c.received_at, backend.settings
    return [
        frames.c.stage == Stage.ERASING,
        (frames.c.stage == Stage.PICTURE) & (received < clock.now() - PICTURE_KEPT),
        received < ago(settings.frame_days),
        (cameras.c.live_since < ago(settings.frame_days_after_live))
        & (received <= cameras.c.live_since),
        # Nothing learns from these.
        frames.c.stage.in_([Stage.RECEIVING, Stage.JUDGED, Stage.UNUSABLE]) & (received < ago(1)),
    ]
