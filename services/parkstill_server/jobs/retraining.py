"""The job that trains a live camera's next student on gathered crops, with no operator."""

from collections import defaultdict
from datetime import date, timedelta

import numpy as np
import structlog
from sqlalchemy import Connection, select

from parkstill_core.layouts.layout import Layout
from parkstill_learning.gate.succession import check_succession
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_server.backend import Backend
from parkstill_server.base.leases import Lease
from parkstill_server.learning.releases import read_model, release_model
from parkstill_server.learning.stored_frames import unpack_labels
from parkstill_server.learning.tables import Stage
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.phases import LIVE
from parkstill_server.spot_checks.agreement import WINDOWS_DAYS
from parkstill_server.spot_checks.retraining import (
    IS_FOR_TRAINING,
    Retraining,
    end_retraining,
    gathered_days,
    latest_retraining,
    note_refusal,
    review_agreement,
)
from parkstill_server.spot_checks.sheet_files import SheetRow, as_frame, is_kept
from parkstill_server.spot_checks.tables import (
    IS_ITS_SHEET,
    Mark,
    Outcome,
    crop_sheets,
    spot_checks,
)


def retrain_camera(backend: Backend, lease: Lease) -> None:
    with backend.database.write() as connection:
        camera, started = _if_due(connection, lease.camera_pk)
        if started is None:
            return
        days = gathered_days(connection, camera)
        crops = _training_crops(backend, connection, camera, days)

    from parkstill_learning.distill import distill  # Brings in torch, which only training needs.

    settings, serving = backend.settings, read_model(backend.store, camera)
    result = distill(
        crops,
        student=settings.student,
        untrained=settings.untrained_student,
        backbone_dir=settings.backbone_dir,
        previous=serving,
    )
    gate = result.gate
    if result.model:
        with backend.database.read() as connection:
            marked = _marked_checks(backend, connection, camera, days[0])
        gate = check_succession(gate, result.model, serving, crops, marked)

    with backend.database.write() as connection:
        camera, current = _if_due(connection, camera.pk)
        lease.confirm(connection)
        if current is None or current.started_at != started.started_at:
            return  # An operator stepped in meanwhile.
        release = None
        if result.model and gate.passed:
            release = release_model(backend.store, connection, camera.pk, result.model)
            detail = f"release {release} replaced release {camera.release}. {gate.reason}"
            end_retraining(connection, camera, Outcome.RELEASED, detail)
        else:
            gate = gate.refused(f"{gate.reason} The present student stays in use.")
            note_refusal(connection, camera, current, gate.reason)
        add_training(connection, camera.pk, days, gate, release, automatic=True)
    structlog.get_logger().info("retrained", camera=camera.id, release=release, gate=gate.reason)


def _if_due(connection: Connection, camera_pk: int) -> tuple[Camera, Retraining | None]:
    """Locks the camera, and gives its retraining if that is due as things stand now."""
    camera = lock_camera(connection, camera_pk)
    review_agreement(connection, camera)
    last = latest_retraining(connection, camera_pk)
    return camera, last if last and last.is_due and camera.phase == LIVE else None


def _training_crops(
    backend: Backend, connection: Connection, camera: Camera, days: list[date]
) -> list[LabelledFrame]:
    """Never a check: those measure students."""
    sheets = connection.execute(
        select(crop_sheets).where(
            crop_sheets.c.camera_pk == camera.pk,
            IS_FOR_TRAINING,
            is_kept(),
            crop_sheets.c.stage == Stage.LABELLED,
            crop_sheets.c.local_day.in_(days),
        )
    )
    return [as_frame(backend.store, camera, sheet, unpack_labels(sheet.labels)) for sheet in sheets]


def _marked_checks(
    backend: Backend, connection: Connection, camera: Camera, first_day: date
) -> list[LabelledFrame]:
    """Returns what people marked since agreement fell. None of it will measure the new student."""
    by_sheet: dict[int, list[SheetRow]] = defaultdict(list)
    for row in connection.execute(
        select(crop_sheets, *spot_checks.c["place", "mark"])
        .join_from(crop_sheets, spot_checks, IS_ITS_SHEET)
        .where(
            crop_sheets.c.camera_pk == camera.pk,
            is_kept(),
            crop_sheets.c.local_day >= first_day - timedelta(days=WINDOWS_DAYS[0]),
            spot_checks.c.mark.in_([Mark.EMPTY, Mark.OCCUPIED]),
        )
    ):
        by_sheet[row.id].append(row)
    frames = []
    for rows in by_sheet.values():
        spaces = len(Layout.model_validate_json(rows[0].layout).spaces)
        occupied = np.full(spaces, np.nan, np.float32)
        occupied[[row.place for row in rows]] = [row.mark == Mark.OCCUPIED for row in rows]
        frames.append(as_frame(backend.store, camera, rows[0], occupied))
    return frames
