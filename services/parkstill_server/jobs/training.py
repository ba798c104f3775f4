"""The job that fine-tunes a camera's student, and releases it if it passes the gate."""

from datetime import date
from functools import cache, partial

import numpy as np
import structlog
from sqlalchemy import Connection, select

from parkstill_core.layouts.layout import Layout, shifted
from parkstill_learning.gate.report import GateReport
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.leases import Lease
from parkstill_server.learning.corrections import corrected_labels, earlier_corrections
from parkstill_server.learning.frame_files import read_frame
from parkstill_server.learning.progress import review
from parkstill_server.learning.releases import read_model, release_model
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.learning.training_records import add_training
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera
from parkstill_server.sites.life_cycle import end_retraining
from parkstill_server.sites.phases import LIVE

# A camera waits this many times its days for a class that it has not seen.
_PATIENCE = 2


def train_camera(backend: Backend, lease: Lease) -> None:
    settings = backend.settings
    with backend.database.write() as connection:
        days = review(connection, lease.camera_pk, settings)
        camera = camera_by_pk(connection, lease.camera_pk)
    if not days:
        return
    with backend.database.read() as connection:
        labelled = _labelled_frames(backend, connection, camera, days)
        labelled += earlier_corrections(backend, connection, camera, days[0])

    from parkstill_learning.distill import distill  # Brings in torch, which only this job needs.

    result = distill(
        labelled,
        student=settings.student,
        untrained=settings.untrained_student,
        backbone_dir=settings.backbone_dir,
        days_to_wait=_PATIENCE * camera.days - len(days),
        previous=read_model(backend.store, camera) if camera.release else None,
    )

    with backend.database.write() as connection:
        now = lock_camera(connection, camera.pk)
        lease.confirm(connection)
        if now.phase == LIVE or now.onboarding_since != camera.onboarding_since:
            return  # An operator chose a release, or started again, meanwhile.
        if now.blackout != camera.blackout:
            return  # It may have learnt from blackened crops, and so is trained again.
        end_retraining(connection, camera.pk)
        release = None
        if result.model:
            release = release_model(backend.store, connection, camera.pk, result.model)
        add_training(connection, camera.pk, days, _with_next_step(result.gate, now), release)
        review(connection, camera.pk, settings)
    structlog.get_logger().info(
        "trained", camera=camera.id, release=release, gate=result.gate.reason
    )


def _with_next_step(gate: GateReport, camera: Camera) -> GateReport:
    if gate.passed:
        return gate
    if camera.runs_student:
        return gate.refused(f"{gate.reason} The present student stays in use.")
    return gate.refused(
        f"{gate.reason} The teacher goes on judging, and training is tried again in a day."
    )


def _labelled_frames(
    backend: Backend, connection: Connection, camera: Camera, days: list[date]
) -> list[LabelledFrame]:
    @cache
    def layout_as_seen(version: int, shift: tuple[float, float]) -> Layout:
        return shifted(backend.layouts.layout(connection, camera.pk, version), shift)

    rows = connection.execute(
        select(*frames.c["captured_at", "key", "labels", "corrections", "layout_version", "shift"])
        .where(
            frames.c.camera_pk == camera.pk,
            frames.c.stage.in_((Stage.LABELLED, Stage.UNUSABLE)),
            frames.c.received_at >= camera.onboarding_since,
            frames.c.local_day.in_(days),
        )
        .order_by(frames.c.captured_at)
    ).all()
    return [
        LabelledFrame(
            local_time=clock.moment(row.captured_at).astimezone(camera.zone).replace(tzinfo=None),
            layout=(layout := layout_as_seen(row.layout_version, tuple(row.shift or (0, 0)))),
            # An unusable frame teaches nothing, but the gate reports its hour as unread.
            occupied=corrected_labels(row.labels, row.corrections, layout)
            if row.labels
            else np.full(len(layout.spaces), np.nan, np.float32),
            read=partial(read_frame, backend.store, camera.pk, row.key),
            corrected=tuple(row.corrections or ()),
        )
        for row in rows
    ]
