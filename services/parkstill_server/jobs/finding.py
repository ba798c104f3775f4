"""The job that finds the spaces of a camera whose layout nobody has drawn or accepted."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from sqlalchemy import Connection, func, insert, select

from parkstill_core.media.images import Pixels
from parkstill_learning.finding.detections import Detections
from parkstill_learning.finding.finder import Finder, load_finder
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.schedule import MAX_FRAMES
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError
from parkstill_server.base.leases import Lease
from parkstill_server.finding.adoption import adopt_unchecked, has_moved, under_known_ids
from parkstill_server.finding.proposals import LOOKED_AT, current_proposal, read_field, write_fields
from parkstill_server.finding.reaiming import leave_view, start_of_new_view
from parkstill_server.finding.schedule import (
    DAYS_TO_ADOPT,
    Candidate,
    Look,
    may_show_first_car,
    next_frame,
)
from parkstill_server.finding.tables import looks
from parkstill_server.learning.frame_files import pixels_if_stored
from parkstill_server.learning.progress import end_of_day, progress_of
from parkstill_server.learning.tables import IS_STORED, Masking, Stage, frames
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera, schedule_finding
from parkstill_server.sites.phases import NEEDS_LAYOUT, ONBOARDING
from parkstill_server.sites.privacy import end_finding
from parkstill_server.sites.tables import cameras

_THUMBNAIL_WH = (320, 240)
_CHANGED = 0.25  # In log brightness, over a patch the size of a far car.


def find_spaces(backend: Backend, lease: Lease) -> None:
    """Looks at one frame. With none left to look at, adopts the proposal if its time has come."""
    with backend.database.read() as connection:
        woken_at = _find_at(connection, lease.camera_pk)
        camera = camera_by_pk(connection, lease.camera_pk)
    next_at = None
    if not camera.has_checked_layout:
        if camera.phase in (NEEDS_LAYOUT, ONBOARDING) and (frame := _frame_due(backend, camera)):
            _look(backend, lease, camera, frame)
            return
        next_at = _adopt_if_due(backend, lease, camera)
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        lease.confirm(connection)
        seen = connection.execute(select(func.count()).where(looks.c.camera_pk == camera.pk))
        if camera.layout_version and seen.scalar_one() >= MAX_FRAMES:
            end_finding(connection, camera.pk)
        if _find_at(connection, camera.pk) == woken_at:  # Or else a frame has come meanwhile.
            schedule_finding(connection, camera.pk, next_at)


def detect(backend: Backend, frame: Pixels) -> Detections:
    """Runs the finder, which a worker loads on first use and keeps."""
    return _finder(backend.settings.backbone_dir).detect(frame)


@cache
def _finder(backbone_dir: Path | None) -> Finder:
    return load_finder(backbone_dir=backbone_dir)


def _frame_due(backend: Backend, camera: Camera) -> Candidate | None:
    # Once there is a layout, the teacher's check keeps out frames that are blind or moved.
    stage = Stage.LABELLED if camera.layout_version else Stage.WAITING
    with backend.database.read() as connection:
        rows = connection.execute(
            select(*frames.c[Candidate._fields])
            .where(frames.c.camera_pk == camera.pk, frames.c.stage == stage)
            .where(frames.c.masking != Masking.DONE, ~frames.c.is_blind)
            .order_by(frames.c.captured_at)
        )
        stored = [Candidate._make(row) for row in rows]
        rows = connection.execute(
            select(*looks.c[Look._fields])
            .where(looks.c.camera_pk == camera.pk)
            .order_by(looks.c.captured_at)
        )
        seen = [Look._make(row) for row in rows]
    if frame := next_frame(stored, seen, camera.days):
        return frame
    if may_show_first_car(stored, seen, camera.days):
        return _newest_if_changed(backend, camera, stored, seen[-1])
    return None


def _newest_if_changed(
    backend: Backend, camera: Camera, stored: Sequence[Candidate], last: Look
) -> Candidate | None:
    newest = stored[-1]
    with backend.database.read() as connection:
        if read_field(connection, camera.pk, "watched_until") == newest.captured_at:
            return None
    before = next(frame for frame in stored if frame.captured_at >= last.captured_at)
    old, new = (_texture(pixels_if_stored(backend, camera, f.key)) for f in (before, newest))
    if old is None or new is None or cv2.blur(abs(new - old), (5, 5)).max() > _CHANGED:
        return newest
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        write_fields(connection, camera.pk, watched_until=newest.captured_at)
    return None


def _texture(frame: Pixels | None) -> cv2.typing.MatLike | None:
    """A small grey copy that is the same in brighter or dimmer light."""
    if frame is None:
        return None
    small = cv2.resize(frame, _THUMBNAIL_WH, interpolation=cv2.INTER_AREA)
    light = np.log(small.mean(axis=2) + 20)  # The offset keeps a dark frame's grain small.
    return np.asarray(light - cv2.blur(light, (31, 31)))


def _look(backend: Backend, lease: Lease, camera: Camera, frame: Candidate) -> None:
    pixels = pixels_if_stored(backend, camera, frame.key)
    found = None if pixels is None else detect(backend, pixels)
    document = None
    if found:
        document = _proposed(backend, camera, [*_seen(backend, camera), (frame.captured_at, found)])

    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        lease.confirm(connection)
        if not connection.scalar(select(frames.c.id).where(frames.c.id == frame.id, IS_STORED)):
            return  # An operator started again meanwhile.
        connection.execute(
            insert(looks).values(
                camera_pk=camera.pk,
                captured_at=frame.captured_at,
                local_day=frame.local_day,
                frame_id=frame.id,
                detections=found.to_bytes() if found else None,
                cars=found.cars if found else 0,
            )
        )
        if document:
            write_fields(connection, camera.pk, document=document)


def _seen(backend: Backend, camera: Camera) -> list[tuple[int, Detections]]:
    with backend.database.read() as connection:
        rows = connection.execute(
            select(*looks.c["captured_at", "detections"]).where(
                looks.c.camera_pk == camera.pk, looks.c.detections.is_not(None)
            )
        )
        return [(at, Detections.from_bytes(data)) for at, data in rows]


def _proposed(backend: Backend, camera: Camera, seen: Sequence[tuple[int, Detections]]) -> str:
    proposal = propose([(clock.moment(at), detections) for at, detections in seen])
    with backend.database.read() as connection:
        return under_known_ids(backend, connection, camera, proposal).model_dump_json()


def _follow_reaiming(backend: Backend, lease: Lease, camera: Camera) -> bool:
    """Goes on from what was seen since the camera was aimed elsewhere. False if it never was."""
    with backend.database.read() as connection:
        proposal = current_proposal(connection, camera.pk)
        looked_at = connection.execute(
            LOOKED_AT.where(looks.c.camera_pk == camera.pk).order_by(looks.c.captured_at)
        ).all()
    if not (proposal and proposal.spaces):
        return False
    shots = (
        (row.captured_at, pixels)
        for row in looked_at
        if (pixels := pixels_if_stored(backend, camera, row.key)) is not None
    )
    if (since := start_of_new_view(proposal.layout(), shots)) is None:
        return False
    kept = [(at, found) for at, found in _seen(backend, camera) if at >= since]
    document = _proposed(backend, camera, kept) if kept else None
    # A conflict means that an operator saved spaces just now.
    with suppress(ConflictError), backend.database.write() as connection:
        leave_view(connection, camera.pk, since)
        lease.confirm(connection)
        write_fields(connection, camera.pk, document=document)
    return True


def _adopt_if_due(backend: Backend, lease: Lease, camera: Camera) -> int | None:
    """Adopts the proposal, or returns when to do so if no more frames come."""
    with backend.database.read() as connection:
        if camera.layout_version:
            if has_moved(connection, camera):
                return None
        # A full backlog takes no more frames, so its second day might never end.
        elif progress_of(connection, camera).frames_waiting < backend.settings.max_backlog:
            due_at = end_of_day(connection, camera, DAYS_TO_ADOPT, backend.settings)
            if due_at is None or due_at > clock.now():
                return due_at
    if not camera.layout_version and _follow_reaiming(backend, lease, camera):
        return clock.now()
    adopt_unchecked(backend, camera.pk)
    return None


def _find_at(connection: Connection, camera_pk: int) -> int | None:
    at: int | None = connection.scalar(select(cameras.c.find_at).where(cameras.c.pk == camera_pk))
    return at
