"""Taking in a frame. It is masked, on disk and in the database before it is acknowledged."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from parkstill_core.media.images import decode_image
from parkstill_core.privacy.masking import SAMPLE_EVERY, mask_frame, sample_slot
from parkstill_core.privacy.stamps import Stamp, stamp_of
from parkstill_core.view.monitor import blindness_of
from parkstill_core.wire.protocol import MAX_CLOCK_AHEAD, Fault
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import BusyError, ConflictError
from parkstill_server.base.storage import camera_folder
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.placing import Placer
from parkstill_server.learning.tables import Masking, Stage, frames, view_monitors
from parkstill_server.sites.cameras import Camera, lock_camera, record_contact, schedule_finding
from parkstill_server.sites.privacy import is_erased, refuse_erased, write_picture_request


def store_frame(backend: Backend, camera: Camera, captured_at: int, data: bytes) -> bool:
    """Stores a frame. Returns False if this onboarding has that very frame already."""
    clock.refuse_future(captured_at)
    stamp = stamp_of(data)
    key = _key(camera, captured_at, stamp.original.hex())
    this = _is_row(camera, captured_at, key)
    # A camera with no agent, or with one of the first release, cannot be asked. Its frames will do.
    asked_at = camera.picture_request
    if asked_at and stamp.is_whole and captured_at >= asked_at - clock.span(MAX_CLOCK_AHEAD):
        _store_picture(backend, camera, data)

    with backend.database.read() as connection:
        if not connection.scalar(select(frames.c.id).where(this)):
            _check_backlog(connection, backend, camera)  # Before the decoding, which is the cost.
        placer = None
        if camera.layout_version and not _is_sample(connection, camera, captured_at, stamp):
            placer = Placer(backend, connection, camera.pk, camera.layout_version)
    data, fault = _masked(backend, camera, captured_at, data, placer)

    with backend.database.write() as connection:
        now = lock_camera(connection, camera.pk)
        refuse_erased(now, captured_at)
        record_contact(connection, [camera.pk])
        stored = connection.execute(select(frames).where(this).with_for_update()).first()
        if stored and stored.stage == Stage.ERASING:
            raise BusyError("an earlier copy of this frame is being erased: send it again")
        if (
            stored
            and stored.stage != Stage.RECEIVING
            and stored.received_at >= now.onboarding_since
        ):
            return False
        _check_backlog(connection, backend, camera)
        corrections = None
        if stored:
            connection.execute(delete(frames).where(this))
            # The same picture under the same outlines: what an operator said of it still holds.
            if stored.layout_version in (None, camera.layout_version):
                corrections = stored.corrections
        masking = Masking.NOT_YET if stamp.is_whole and placer is None else Masking.DONE
        others = {"corrections": corrections, "is_blind": fault is not None}
        _add_row(connection, camera, now, captured_at, key, masking, **others)
        if not now.layout_version:
            _note_view(connection, camera.pk, captured_at, fault)

    backend.store.put(key, data)
    with backend.database.write() as connection:
        now = lock_camera(connection, camera.pk)
        if not now.has_checked_layout:
            schedule_finding(connection, camera.pk, clock.now())
        _finish(connection, this, Stage.ERASING if is_erased(now, captured_at) else Stage.WAITING)
    return True


def store_picture(backend: Backend, camera: Camera, data: bytes) -> None:
    """Stores the fresh picture that an operator asked for, whole but for its blackout areas."""
    if not (camera.picture_request and _store_picture(backend, camera, data)):
        raise ConflictError(f"nobody is waiting for a picture from camera {camera.id}")


def _store_picture(backend: Backend, camera: Camera, data: bytes) -> bool:
    """Returns False if the request was answered or withdrawn meanwhile."""
    at = clock.now()
    key = _key(camera, at, f"{stamp_of(data).original.hex()}-picture")
    data, _ = _masked(backend, camera, at, data, None)
    with backend.database.write() as connection:
        now = lock_camera(connection, camera.pk)
        if not now.picture_request:
            return False
        _add_row(connection, camera, now, at, key, Masking.LEFT_WHOLE)
    backend.store.put(key, data)
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        withdraw_picture(connection, camera.pk)
        _finish(connection, _is_row(camera, at, key), Stage.PICTURE)
    return True


def withdraw_picture(connection: Connection, camera_pk: int) -> None:
    """Closes any request for a fresh picture, and has the last one erased."""
    write_picture_request(connection, camera_pk, None)
    earlier = (frames.c.camera_pk == camera_pk) & (frames.c.stage == Stage.PICTURE)
    connection.execute(update(frames).where(earlier).values(stage=Stage.ERASING))


def _masked(
    backend: Backend, camera: Camera, captured_at: int, data: bytes, placer: Placer | None
) -> tuple[bytes, Fault | None]:
    """Gives the file to store and, for a camera with no layout, what is wrong with its view.

    It also masks what an agent says it has masked, since any program may say so.
    """
    with decoding_turn(backend.settings, data):
        frame = decode_image(data)  # Only a full decode shows that the image is whole.
        fault = None if camera.layout_version else blindness_of(frame)
        layout = placer.spaces_in(frame, captured_at) if placer else None
        return mask_frame(data, frame, layout, camera.blackout_areas, overwrite=True), fault


def _note_view(connection: Connection, camera_pk: int, at: int, fault: Fault | None) -> None:
    """Keeps the newest frame's fault, until there is a layout and the labelling job does so."""
    found = {"seen_at": at, "fault": fault and fault.model_dump()}
    row = upsert(connection, view_monitors).values(
        camera_pk=camera_pk, layout_version=0, memory=b"", **found
    )
    is_newer = view_monitors.c.seen_at <= at
    connection.execute(
        row.on_conflict_do_update(index_elements=["camera_pk"], set_=found, where=is_newer)
    )


def _is_sample(connection: Connection, camera: Camera, captured_at: int, stamp: Stamp) -> bool:
    """Whether the frame is to stay whole, for found spaces to be improved from."""
    if not (camera.wants_samples and stamp.is_whole):
        return False
    length = clock.span(SAMPLE_EVERY)
    start = sample_slot(clock.moment(captured_at)) * length
    other = select(frames.c.id).where(
        frames.c.camera_pk == camera.pk,
        frames.c.captured_at.between(start, start + length - 1),
        frames.c.masking == Masking.NOT_YET,
    )
    return connection.scalar(other.limit(1)) is None


def _key(camera: Camera, captured_at: int, name: str) -> str:
    return f"{camera_folder(camera.pk)}/frames/{captured_at // clock.DAY}/{captured_at}-{name}"


def _is_row(camera: Camera, captured_at: int, key: str) -> ColumnElement[bool]:
    own = frames.c.camera_pk == camera.pk
    return own & (frames.c.captured_at == captured_at) & (frames.c.key == key)


def _add_row(
    connection: Connection,
    masked_for: Camera,
    now: Camera,
    captured_at: int,
    key: str,
    masking: Masking,
    **others: Any,
) -> None:
    connection.execute(
        insert(frames).values(
            camera_pk=now.pk,
            captured_at=captured_at,
            key=key,
            received_at=clock.now(),
            local_day=clock.moment(captured_at).astimezone(now.zone).date(),
            stage=Stage.RECEIVING,
            masking=masking,
            blackout_due=now.blackout != masked_for.blackout,
            **others,
        )
    )


def _finish(connection: Connection, this: ColumnElement[bool], stage: Stage) -> None:
    is_receiving = frames.c.stage == Stage.RECEIVING
    connection.execute(update(frames).where(this, is_receiving).values(stage=stage))


def _check_backlog(connection: Connection, backend: Backend, camera: Camera) -> None:
    waiting = (frames.c.camera_pk == camera.pk) & (frames.c.stage == Stage.WAITING)
    # Or a lens that was covered for days could never show that it is clear again.
    waiting &= ~frames.c.is_blind | (frames.c.received_at > clock.now() - clock.DAY)
    backlog = connection.execute(select(func.count()).where(waiting)).scalar_one()
    if backlog >= (limit := backend.settings.max_backlog):
        awaited = "the teacher" if camera.layout_version else "a layout"
        raise BusyError(f"{limit} frames of camera {camera.id} are waiting for {awaited}")
