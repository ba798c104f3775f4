"""Taking in a frame. It is on disk and in the database before it is acknowledged."""

import hashlib

from sqlalchemy import Connection, delete, func, insert, select, update

from parkstill_core.media.images import check_image
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import BusyError
from parkstill_server.base.storage import camera_folder
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.cameras import Camera, lock_camera, record_contact, schedule_finding


def store_frame(backend: Backend, camera: Camera, captured_at: int, data: bytes) -> bool:
    """Stores a frame. Returns False if this onboarding has that very frame already."""
    clock.refuse_future(captured_at)
    local_day = clock.moment(captured_at).astimezone(camera.zone).date()
    digest = hashlib.sha256(data).hexdigest()[:32]
    key = f"{camera_folder(camera.pk)}/frames/{captured_at // clock.DAY}/{captured_at}-{digest}"
    this = (
        (frames.c.camera_pk == camera.pk)
        & (frames.c.captured_at == captured_at)
        & (frames.c.key == key)
    )

    with backend.database.read() as connection:
        if not connection.scalar(select(frames.c.id).where(this)):
            _check_backlog(connection, backend, camera)  # Before the decoding, which is the cost.
    with decoding_turn(backend.settings, data):
        check_image(data)  # Only a full decode shows that the image is whole.

    with backend.database.write() as connection:
        since = lock_camera(connection, camera.pk).onboarding_since
        record_contact(connection, [camera.pk])
        stored = connection.execute(select(frames).where(this)).first()
        if stored and stored.stage != Stage.RECEIVING and stored.received_at >= since:
            return False
        _check_backlog(connection, backend, camera)
        corrections = None
        if stored:
            connection.execute(delete(frames).where(this))
            # The same picture under the same outlines: what an operator said of it still holds.
            if stored.layout_version in (None, camera.layout_version):
                corrections = stored.corrections
        connection.execute(
            insert(frames).values(
                camera_pk=camera.pk,
                captured_at=captured_at,
                key=key,
                received_at=clock.now(),
                local_day=local_day,
                stage=Stage.RECEIVING,
                corrections=corrections,
            )
        )

    backend.store.put(key, data)
    with backend.database.write() as connection:
        if not lock_camera(connection, camera.pk).has_checked_layout:
            schedule_finding(connection, camera.pk, clock.now())
        connection.execute(
            update(frames)
            .where(this, frames.c.stage == Stage.RECEIVING)
            .values(stage=Stage.WAITING)
        )
    return True


def _check_backlog(connection: Connection, backend: Backend, camera: Camera) -> None:
    waiting = (frames.c.camera_pk == camera.pk) & (frames.c.stage == Stage.WAITING)
    backlog = connection.execute(select(func.count()).where(waiting)).scalar_one()
    if backlog >= (limit := backend.settings.max_backlog):
        awaited = "the teacher" if camera.layout_version else "a layout"
        raise BusyError(f"{limit} frames of camera {camera.id} are waiting for {awaited}")
