"""Taking in a sheet of crops, which is stored only if the operator has allowed it."""

import hashlib
import random
from contextlib import suppress
from datetime import date

import numpy as np
from sqlalchemy import Connection, exists, func, insert, select, update

from parkstill_core.errors import ImageError, InputError
from parkstill_core.media.images import decode_image, size_of
from parkstill_core.media.jpeg import jpeg_size
from parkstill_core.wire.crops import CropSheet, Purpose
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.errors import BusyError
from parkstill_server.base.storage import camera_folder
from parkstill_server.learning.tables import Stage
from parkstill_server.learning.training_records import training_of
from parkstill_server.sites.cameras import Camera, lock_camera, schedule_checking
from parkstill_server.sites.lots import get_lot
from parkstill_server.sites.privacy import refuse_erased
from parkstill_server.sites.tables import releases
from parkstill_server.spot_checks.daylight import periods_of
from parkstill_server.spot_checks.sheet_files import is_kept
from parkstill_server.spot_checks.tables import crop_sheets, spot_checks

# Leaves room for a day of 25 hours, and for a number that was changed during it.
_DAILY_SLACK = 2


def store_sheet(backend: Backend, camera: Camera, sheet: CropSheet) -> bool:
    """Stores a sheet, its row before its file as with a frame.

    Returns False for a repeat, and for a check from a day that its student learnt from.
    """
    taken_at = clock.instant(sheet.taken_at)
    clock.refuse_future(taken_at)
    _check_picture(sheet)
    day = sheet.taken_at.astimezone(camera.zone).date()
    digest = hashlib.sha256(sheet.image).hexdigest()[:32]
    key = f"{camera_folder(camera.pk)}/crops/{sheet.purpose}-{taken_at}-{digest}"
    alike = (crop_sheets.c.camera_pk == camera.pk) & (crop_sheets.c.purpose == sheet.purpose)
    this = alike & (crop_sheets.c.taken_at == taken_at)
    is_unfinished = this & (crop_sheets.c.key == key) & (crop_sheets.c.stage == Stage.RECEIVING)

    with backend.database.write() as connection:
        camera = lock_camera(connection, camera.pk)
        refuse_erased(camera, taken_at)
        per_day = _allowance(camera, sheet)
        release = _release_of(connection, camera, sheet.model_sha256)
        if sheet.purpose is Purpose.CHECK and not _may_measure(
            connection, camera, release, taken_at, day
        ):
            return False
        if not connection.scalar(select(exists().where(this))):
            _check_room(backend, connection, camera, sheet.purpose, day, per_day)
            connection.execute(
                insert(crop_sheets).values(
                    camera_pk=camera.pk,
                    purpose=sheet.purpose,
                    taken_at=taken_at,
                    local_day=day,
                    key=key,
                    expires_at=clock.now() + round(backend.settings.crop_days * clock.DAY),
                    stage=Stage.RECEIVING,
                    layout=sheet.layout.model_dump_json(),
                )
            )
        elif not connection.scalar(select(exists().where(is_unfinished, is_kept()))):
            return False

    backend.store.put(key, sheet.image)
    with backend.database.write() as connection:
        lock_camera(connection, camera.pk)
        arrived = update(crop_sheets).where(is_unfinished, is_kept()).values(stage=Stage.WAITING)
        if connection.execute(arrived).rowcount:
            if sheet.purpose is Purpose.CHECK:
                _add_checks(backend, connection, camera, sheet, release, per_day)
            schedule_checking(connection, camera.pk, clock.now())
            return True
        has_row = connection.scalar(select(exists().where(this, is_kept())))
    if not has_row:  # It was erased while its file was being written.
        backend.store.delete([key])
    return False


def _check_picture(sheet: CropSheet) -> None:
    width, height = size_wh = sheet.layout.image_size
    with suppress(ValueError):
        # The header first, so that a large picture is never decoded.
        if jpeg_size(sheet.image) == size_wh and size_of(decode_image(sheet.image)) == size_wh:
            return
    raise ImageError(f"the sheet's image must be a JPEG of {width}x{height} pixels")


def _allowance(camera: Camera, sheet: CropSheet) -> int:
    """Returns how many such sheets a day are asked for, and raises if this one is not."""
    request = camera.crop_request
    if request is None:
        raise InputError(f"camera {camera.id} takes crops only when live, with spot checks on")
    if not (per_day := request.sheets_per_day(sheet.purpose)):
        raise InputError(f"camera {camera.id} is not gathering crops for training")
    if sheet.blackout != camera.blackout_areas:
        raise InputError(f"the crops were not cut under camera {camera.id}'s blackout areas")
    return per_day


def _release_of(connection: Connection, camera: Camera, sha256: str) -> int:
    """Finds the release that answered. An agent may be a poll behind the camera's present one."""
    if camera.release and sha256 == camera.model_sha256:
        return camera.release
    same = (releases.c.camera_pk == camera.pk) & (releases.c.sha256 == sha256)
    release: int | None = connection.scalar(select(func.max(releases.c.number)).where(same))
    if release is None:
        raise InputError(f"model {sha256[:12]} is not one of camera {camera.id}'s releases")
    return release


def _may_measure(
    connection: Connection, camera: Camera, release: int, taken_at: int, day: date
) -> bool:
    """Footage that is played again must not count twice, nor measure a student that saw it."""
    known = (spot_checks.c.camera_pk == camera.pk) & (spot_checks.c.taken_at == taken_at)
    if connection.scalar(select(exists().where(known))):
        return False
    training = training_of(connection, camera.pk, release)
    return training is None or day not in training.days


def _check_room(
    backend: Backend,
    connection: Connection,
    camera: Camera,
    purpose: Purpose,
    day: date,
    per_day: int,
) -> None:
    that_day = (crop_sheets.c.purpose == purpose) & (crop_sheets.c.local_day == day)
    is_waiting = crop_sheets.c.stage == Stage.WAITING
    stored, waiting = connection.execute(
        select(func.count().filter(that_day), func.count().filter(is_waiting)).where(
            crop_sheets.c.camera_pk == camera.pk
        )
    ).one()
    if stored >= per_day + _DAILY_SLACK:
        raise InputError(f"camera {camera.id} has sent all the crops that were asked for on {day}")
    if waiting >= (limit := backend.settings.max_backlog):
        raise BusyError(f"{limit} sheets of camera {camera.id} are waiting for the teacher")


def _add_checks(
    backend: Backend,
    connection: Connection,
    camera: Camera,
    sheet: CropSheet,
    release: int,
    per_day: int,
) -> None:
    assert camera.layout_version is not None
    taken_at = clock.instant(sheet.taken_at)
    [(month, night)] = periods_of(get_lot(connection, camera.lot_id), np.array([taken_at]))
    spaces = len(backend.layouts.positions(connection, camera.pk, camera.layout_version))
    connection.execute(
        insert(spot_checks).values(
            camera_pk=camera.pk,
            taken_at=taken_at,
            release=release,
            local_day=sheet.taken_at.astimezone(camera.zone).date(),
            month=month,
            night=night,
            weight=spaces / per_day,
        ),
        [
            {"place": place, "status": status, "turn": random.getrandbits(31)}
            for place, status in enumerate(sheet.statuses)
        ],
    )
