"""The job that judges a camera's waiting frames: by the teacher, or its student once live."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache
from sqlalchemy import select, update

from parkstill_core.inference.judge import Judge
from parkstill_core.inference.student import Student
from parkstill_core.pipeline import Observation, Pipeline
from parkstill_core.privacy.judging import IntactJudge
from parkstill_core.privacy.regions import outside_areas
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.base.leases import Lease
from parkstill_server.learning.frame_files import frame_if_stored
from parkstill_server.learning.layout_views import saved_pipeline
from parkstill_server.learning.progress import review
from parkstill_server.learning.releases import read_model
from parkstill_server.learning.stored_frames import FrameRow, label_columns
from parkstill_server.learning.tables import Stage, frames, view_monitors
from parkstill_server.occupancy.intake import Submission, record
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera
from parkstill_server.spot_checks.posted_frames import sheets_of, store_sheets

# A turn is short, so that one camera's backlog does not starve the others.
_TURN_SECONDS = 2
_TURN_FRAMES = 50


class Labeller:
    """Runs the labelling job, and keeps its models between turns."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._judges: LRUCache[tuple[int, str | None], Judge] = LRUCache(256)

    def __call__(self, lease: Lease) -> None:
        with self._backend.database.read() as connection:
            camera = camera_by_pk(connection, lease.camera_pk)
            waiting = connection.execute(
                select(*frames.c["id", "key", "captured_at", "masking"])
                .where(frames.c.camera_pk == camera.pk, frames.c.stage == Stage.WAITING)
                .order_by(frames.c.captured_at)
                .limit(_TURN_FRAMES)
            ).all()
        if waiting and camera.layout_version:
            self._label(lease, camera, camera.layout_version, waiting)
        with self._backend.database.write() as connection:
            review(connection, camera.pk, self._backend.settings)

    def _label(
        self, lease: Lease, camera: Camera, version: int, waiting: Sequence[FrameRow]
    ) -> None:
        live = camera.runs_student
        judge = IntactJudge(self._judge(camera, live))
        unblackened = outside_areas(camera.blackout_areas)
        with self._backend.database.read() as connection:
            layout = self._backend.layouts.layout(connection, camera.pk, version)
            last = connection.execute(
                select(view_monitors).where(view_monitors.c.camera_pk == camera.pk)
            ).first()
            saved = saved_pipeline(connection, camera.pk, version, last)
        finding: dict[str, Any] = {"seen_at": last and last.seen_at, "fault": last and last.fault}
        pipeline = Pipeline(layout, judge, smooth=live, saved=saved)
        pipeline.forget(camera.privacy)
        deadline = time.monotonic() + _TURN_SECONDS
        seen: Observation | None = None
        results: dict[FrameRow, dict[str, Any]] = {}
        reports, sheets = [], []
        for row in waiting:
            if time.monotonic() > deadline:
                break
            results[row], captured_at = {"stage": Stage.UNUSABLE}, row.captured_at
            found = frame_if_stored(self._backend, camera, row.key)
            if found is None:
                continue
            moment, judge.intact = clock.moment(captured_at), found[1] & unblackened
            seen = pipeline.observe(found[0], moment)
            sheets += sheets_of(camera, found[0], seen, captured_at, finding["seen_at"])
            del found  # Up to 120 MB, which would be kept while the next is decoded.
            if not np.isnan(seen.occupied).all():
                results[row] = {"stage": Stage.JUDGED} if live else _labels(seen)
            # A late frame says nothing of the present.
            if finding["seen_at"] is None or captured_at >= finding["seen_at"]:
                problem = seen.view.problem
                finding = {"seen_at": captured_at, "fault": problem and problem.model_dump()}
            statuses = seen.statuses_by_id
            if camera.is_withheld:
                statuses = dict.fromkeys(statuses, Status.UNKNOWN)
            reports.append(Report(moment, statuses, version))

        # The labels, their reports and the pipeline's memory are stored together or not at all.
        with self._backend.database.write() as connection:
            if lock_camera(connection, camera.pk).privacy != camera.privacy:
                return
            lease.confirm(connection)
            for row, values in results.items():
                connection.execute(
                    update(frames)
                    .where(frames.c.id == row.id, frames.c.key == row.key)
                    # Neither erased nor masked meanwhile. A masked one is judged again.
                    .where(frames.c.stage == Stage.WAITING, frames.c.masking == row.masking)
                    .values(layout_version=version, **values)
                )
            if seen:
                # A frame too late for the history is still worth its labels.
                record(
                    connection, self._backend.layouts, [Submission(camera, [r]) for r in reports]
                )
                memory = {
                    "camera_pk": camera.pk,
                    "layout_version": version,
                    "memory": pipeline.save(),
                    **finding,
                }
                connection.execute(replacing(connection, view_monitors), memory)
        store_sheets(self._backend, camera, sheets)

    def _judge(self, camera: Camera, live: bool) -> Judge:
        key = (camera.pk, camera.model_sha256 if live else None)
        if key not in self._judges:
            self._judges[key] = (
                Student(read_model(self._backend.store, camera)).judge
                if live
                else self._teacher.for_camera()
            )
        return self._judges[key]

    @cached_property
    def _teacher(self) -> Teacher:
        settings = self._backend.settings
        return load_teacher(settings.teacher, backbone_dir=settings.backbone_dir)


def _labels(seen: Observation) -> dict[str, Any]:
    return {"stage": Stage.LABELLED, "shift": seen.view.shift, **label_columns(seen.occupied)}
