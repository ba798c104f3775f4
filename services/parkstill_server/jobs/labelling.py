"""The job that judges a camera's waiting frames: by the teacher, or its student once live."""

import time
from functools import cached_property
from typing import Any

from cachetools import LRUCache
from sqlalchemy import Connection, Row, select, update

from parkstill_core.inference.judge import Judge
from parkstill_core.inference.student import Student
from parkstill_core.pipeline import Observation, Pipeline, view_state
from parkstill_core.wire.status_csv import Report
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.base.leases import Lease
from parkstill_server.learning.frame_files import pixels_if_stored
from parkstill_server.learning.layout_views import view_of
from parkstill_server.learning.progress import review
from parkstill_server.learning.releases import read_model
from parkstill_server.learning.stored_frames import unpack_labels
from parkstill_server.learning.tables import LABEL_TYPE, Stage, frames, view_monitors
from parkstill_server.occupancy.intake import Submission, record
from parkstill_server.sites.cameras import Camera, camera_by_pk, lock_camera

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
                select(*frames.c["id", "key", "captured_at"])
                .where(frames.c.camera_pk == camera.pk, frames.c.stage == Stage.WAITING)
                .order_by(frames.c.captured_at)
                .limit(_TURN_FRAMES)
            ).all()
        if waiting and camera.layout_version:
            self._label(lease, camera, camera.layout_version, [tuple(row) for row in waiting])
        with self._backend.database.write() as connection:
            review(connection, camera.pk, self._backend.settings)

    def _label(
        self, lease: Lease, camera: Camera, version: int, waiting: list[tuple[int, str, int]]
    ) -> None:
        live = camera.runs_student
        judge = self._judge(camera, live)
        with self._backend.database.read() as connection:
            layout = self._backend.layouts.layout(connection, camera.pk, version)
            last = connection.execute(
                select(view_monitors).where(view_monitors.c.camera_pk == camera.pk)
            ).first()
            saved = _saved_pipeline(connection, camera.pk, version, last)
        finding = {"seen_at": last and last.seen_at, "fault": last and last.fault}
        pipeline = Pipeline(layout, judge, smooth=live, saved=saved)
        deadline = time.monotonic() + _TURN_SECONDS
        seen: Observation | None = None
        results: dict[int, dict[str, Any]] = {}
        reports = []
        for frame_id, key, captured_at in waiting:
            if time.monotonic() > deadline:
                break
            results[frame_id] = {"stage": Stage.UNUSABLE}
            frame = pixels_if_stored(self._backend, camera, key)
            if frame is None:
                continue
            moment = clock.moment(captured_at)
            seen = pipeline.observe(frame, moment)
            del frame  # Up to 120 MB, which would be kept while the next is decoded.
            if not seen.view.fault:
                results[frame_id] = {"stage": Stage.JUDGED} if live else _labels(seen)
            # A late frame says nothing of the present.
            if finding["seen_at"] is None or captured_at >= finding["seen_at"]:
                problem = seen.view.problem
                finding = {"seen_at": captured_at, "fault": problem and problem.model_dump()}
            reports.append(Report(moment, seen.statuses_by_id, version))

        # The labels, their reports and the pipeline's memory are stored together or not at all.
        with self._backend.database.write() as connection:
            lock_camera(connection, camera.pk)
            lease.confirm(connection)
            for frame_id, values in results.items():
                connection.execute(
                    update(frames)
                    .where(frames.c.id == frame_id)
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


def _saved_pipeline(
    connection: Connection, camera_pk: int, version: int, last: Row[*tuple[Any, ...]] | None
) -> bytes | None:
    if last and last.layout_version == version:
        return bytes(last.memory)
    view = view_of(connection, camera_pk, version)
    return view_state(last.memory) if last and last.layout_version >= view.since else view.reference


def _labels(seen: Observation) -> dict[str, Any]:
    labels = seen.occupied.astype(LABEL_TYPE).tobytes()
    stored = unpack_labels(labels)  # Rounded, as training will find them.
    confident = stored[is_confident(stored)]
    return {
        "stage": Stage.LABELLED,
        "labels": labels,
        "shift": seen.view.shift,
        "confident_occupied": int((confident > 0.5).sum()),
        "confident_empty": int((confident < 0.5).sum()),
    }
