"""Masking frames that are stored already: once a layout is settled, or an area is blacked out."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, select, update

from parkstill_core.errors import ImageError
from parkstill_core.layouts.layout import Area, Layout, shifted
from parkstill_core.media.images import decode_image
from parkstill_core.privacy.masking import mask_frame
from parkstill_core.privacy.regions import Bitmap, readable_spaces
from parkstill_core.privacy.stamps import stamp_of
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.leases import Lease
from parkstill_server.learning.frame_files import read_frame
from parkstill_server.learning.large_pictures import decoding_turn
from parkstill_server.learning.placing import Placer
from parkstill_server.learning.stored_frames import FrameRow, label_columns, unpack_labels
from parkstill_server.learning.stored_views import forget_views
from parkstill_server.learning.tables import IS_STORED, Masking, Stage, frames
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera
from parkstill_server.sites.privacy import MASKS_ALL, write_blackout
from parkstill_server.sites.tables import cameras

_TURN_SECONDS = 2
_TURN_FRAMES = 100
_IS_WHOLE = frames.c.masking == Masking.NOT_YET


def has_frames_to_mask() -> ColumnElement[bool]:
    """Builds the condition on `cameras` under which the job has work."""
    whole, due = (
        cameras.c.pk.in_(select(frames.c.camera_pk).where(condition, IS_STORED))
        for condition in (_IS_WHOLE, frames.c.blackout_due == True)  # noqa: E712 (for the index)
    )
    return (MASKS_ALL & whole) | due


def set_blackout(connection: Connection, camera_pk: int, areas: Sequence[Area]) -> bool:
    """Sets a camera's blackout areas, and has new ones blacked out of its stored frames too.

    Returns whether any is new.
    """
    before = lock_camera(connection, camera_pk).blackout_areas
    write_blackout(connection, camera_pk, areas)
    if has_new := any(area not in before for area in areas):
        own = update(frames).where(frames.c.camera_pk == camera_pk)
        connection.execute(own.values(blackout_due=True))
        forget_views(connection, camera_pk)
    return has_new


def mask_stored_frames(backend: Backend, lease: Lease) -> int:
    """Works for one turn, and gives how long to rest, so that labels are made meanwhile."""
    with backend.database.read() as connection:
        camera = camera_by_pk(connection, lease.camera_pk)
        due = frames.c.blackout_due | _IS_WHOLE if camera.masks_all else frames.c.blackout_due
        rows = connection.execute(
            select(frames)
            .where(frames.c.camera_pk == camera.pk, IS_STORED, due)
            .order_by(frames.c.captured_at)
            .limit(_TURN_FRAMES)
        ).all()
        version = camera.layout_version
        placer = Placer(backend, connection, camera.pk, version) if version else None
    deadline = time.monotonic() + _TURN_SECONDS
    for row in rows:
        if time.monotonic() > deadline:
            return _TURN_SECONDS * clock.SECOND
        masked = _masked(backend, camera, row, placer)
        with backend.database.write() as connection:
            if lock_camera(connection, camera.pk).blackout != camera.blackout:
                break
            lease.confirm(connection)
            _replace(backend, connection, row, masked)
    return 0


def _masked(backend: Backend, camera: Camera, row: FrameRow, placer: Placer | None) -> bytes | None:
    """None for a file that is lost or damaged."""
    try:
        data = read_frame(backend.store, camera.pk, row.key)
        with decoding_turn(backend.settings, data):
            frame, layout = decode_image(data), None
            if row.masking == Masking.NOT_YET and camera.masks_all and placer:
                with backend.database.read() as connection:
                    layout = _as_labelled(backend, connection, row)
                is_old = row.stage == Stage.OLD_VIEW
                place = placer.spaces_in_old_view if is_old else placer.spaces_in
                layout = layout or place(frame, row.captured_at)
            return mask_frame(data, frame, layout, camera.blackout_areas, overwrite=True)
    except ImageError:
        return None


def _replace(backend: Backend, connection: Connection, row: FrameRow, masked: bytes | None) -> None:
    this = (frames.c.id == row.id) & (frames.c.key == row.key) & IS_STORED
    # The row stays locked until the file is written, so that erasing cannot leave the file behind.
    now = connection.execute(select(frames).where(this).with_for_update()).first()
    if now is None:
        return
    values: dict[str, Any] = {"stage": Stage.ERASING}  # What cannot be masked cannot be kept.
    if masked:
        stamp = stamp_of(masked)
        values = {"blackout_due": False} | ({} if stamp.is_whole else {"masking": Masking.DONE})
        if layout := _as_labelled(backend, connection, now):
            values |= _without_destroyed_labels(now, layout, stamp.intact)
        backend.store.put(row.key, masked)
    connection.execute(update(frames).where(this).values(values))


def _as_labelled(backend: Backend, connection: Connection, row: FrameRow) -> Layout | None:
    if row.stage != Stage.LABELLED:
        return None
    layout = backend.layouts.layout(connection, row.camera_pk, row.layout_version)
    return shifted(layout, row.shift or (0, 0))


def _without_destroyed_labels(row: FrameRow, layout: Layout, intact: Bitmap) -> dict[str, Any]:
    """Drops the labels and corrections of spaces that no student could learn from any more."""
    readable = readable_spaces(layout, intact)
    kept = {
        space_id for space_id, is_kept in zip(layout.space_ids, readable, strict=True) if is_kept
    }
    corrections = {key: status for key, status in (row.corrections or {}).items() if key in kept}
    occupied = np.where(readable, unpack_labels(row.labels), np.nan)
    return label_columns(occupied) | {"corrections": corrections or None}
