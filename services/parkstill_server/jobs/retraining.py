"""The job that trains a live camera's next student on gathered crops, with no operator."""

from dataclasses import replace
from datetime import date, datetime, timedelta

import structlog
from sqlalchemy import ColumnElement, Connection

from parkstill_learning.gate.succession import check_succession
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_server.backend import Backend
from parkstill_server.base.leases import Lease
from parkstill_server.learning.releases import read_model, release_model
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.phases import LIVE
from parkstill_server.spot_checks.agreement import WINDOWS_DAYS
from parkstill_server.spot_checks.labelled_crops import LabelledCrops
from parkstill_server.spot_checks.retraining import (
    Retraining,
    end_retraining,
    gathered_days,
    latest_retraining,
    note_refusal,
    review_agreement,
)
from parkstill_server.spot_checks.tables import (
    Outcome,
    spot_checks,
)


def retrain_camera(backend: Backend, lease: Lease) -> None:
    with backend.database.write() as connection:
        camera, started = _if_due(connection, lease.camera_pk)
        if started is None:
            return
        days = gathered_days(connection, camera)
        crops = _crops_to_learn(LabelledCrops(backend.store, connection, camera), days)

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
            stored = LabelledCrops(backend.store, connection, camera)
            marked = stored.checks(_is_of_new_look(days), marked_only=True)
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


def _crops_to_learn(stored: LabelledCrops, days: list[date]) -> list[LabelledFrame]:
    """Returns the gathered crops, and older checks, without which it would forget the old look.

    Those measured earlier students, and never this one. They are dated on the first day, since
    days of a few labels would upset the choice of validation days.
    """
    if not days:
        return []
    return stored.for_training(days) + [
        replace(check, local_time=datetime.combine(days[0], check.local_time.time()))
        for check in stored.checks(~_is_of_new_look(days))
    ]


def _is_of_new_look(days: list[date]) -> ColumnElement[bool]:
    """Holds for the checks since agreement fell, which are kept out of training for the gate."""
    return spot_checks.c.local_day >= days[0] - timedelta(days=WINDOWS_DAYS[0])
