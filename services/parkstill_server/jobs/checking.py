"""The job that has the teacher judge a camera's crops, sums its uptime and reviews its student."""

import time
from functools import cached_property

from sqlalchemy import Connection, select, update

from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.crops import Purpose
from parkstill_core.wire.status import Probabilities, statuses_of
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.leases import Lease
from parkstill_server.learning.frame_files import pixels_if_stored
from parkstill_server.learning.tables import LABEL_TYPE, Stage
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera, schedule_checking
from parkstill_server.spot_checks.going_back import go_back_if_better
from parkstill_server.spot_checks.retraining import review_agreement
from parkstill_server.spot_checks.sheet_files import SheetRow, is_kept
from parkstill_server.spot_checks.tables import crop_sheets, spot_checks
from parkstill_server.spot_checks.uptime import sum_uptime

_TURN_SECONDS = 2
_TURN_SHEETS = 100


class Checker:
    """Runs the job, and keeps the teacher between turns."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def __call__(self, lease: Lease) -> None:
        database = self._backend.database
        with database.read() as connection:
            camera = camera_by_pk(connection, lease.camera_pk)
            waiting = _waiting(connection, camera)
        deadline, judged = time.monotonic() + _TURN_SECONDS, []
        for sheet in waiting:
            judged.append((sheet, self._judge(camera, sheet)))
            if time.monotonic() > deadline:
                break
        has_days_left = len(judged) == len(waiting) and sum_uptime(database, camera)

        with database.write() as connection:
            camera = lock_camera(connection, camera.pk)
            lease.confirm(connection)
            for sheet, occupied in judged:
                _store_labels(connection, sheet, occupied)
            review_agreement(connection, camera)
            if not (has_days_left or _waiting(connection, camera)):
                # A camera that is down sends no crop, and its uptime must fall all the same.
                again = clock.now() + clock.HOUR if camera.checks_per_day else None
                schedule_checking(connection, camera.pk, again)
        if judged:
            go_back_if_better(self._backend, camera)

    def _judge(self, camera: Camera, sheet: SheetRow) -> Probabilities | None:
        pixels = pixels_if_stored(self._backend, camera, sheet.key)
        if pixels is None:
            return None
        return self._teacher.judge(pixels, Layout.model_validate_json(sheet.layout))

    @cached_property
    def _teacher(self) -> Teacher:
        settings = self._backend.settings
        return load_teacher(settings.teacher, backbone_dir=settings.backbone_dir)


def _waiting(connection: Connection, camera: Camera) -> list[SheetRow]:
    is_waiting = (crop_sheets.c.camera_pk == camera.pk) & (crop_sheets.c.stage == Stage.WAITING)
    query = select(crop_sheets).where(is_waiting, is_kept()).order_by(crop_sheets.c.taken_at)
    return list(connection.execute(query.limit(_TURN_SHEETS)))


def _store_labels(connection: Connection, sheet: SheetRow, occupied: Probabilities | None) -> None:
    change = update(crop_sheets).where(crop_sheets.c.id == sheet.id, crop_sheets.c.key == sheet.key)
    if occupied is None:
        connection.execute(change.values(stage=Stage.UNUSABLE))
        return
    labels = occupied.astype(LABEL_TYPE).tobytes()
    connection.execute(change.values(stage=Stage.LABELLED, labels=labels))
    if sheet.purpose == Purpose.CHECK:
        checks = spot_checks.c
        own = update(spot_checks).where(
            checks.camera_pk == sheet.camera_pk, checks.taken_at == sheet.taken_at
        )
        for place, status in enumerate(statuses_of(occupied)):
            if is_confident(occupied)[place]:
                connection.execute(own.where(checks.place == place).values(teacher=status))
