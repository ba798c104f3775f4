"""Turns frames into reports: the pipeline, kept across restarts, and the drift monitor."""

import hashlib
from datetime import datetime

from parkstill_core.inference.student import Student
from parkstill_core.media.images import Pixels
from parkstill_core.pipeline import Pipeline
from parkstill_core.wire.protocol import Fault
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.drift import DriftMonitor
from parkstill_edge.store import AgentStore


class Observer:
    """Judges one camera's frames in order.

    It resumes from what an earlier one saved, as long as the layout or the model is the same.
    """

    def __init__(self, store: AgentStore) -> None:
        self._store = store
        self._config = ActiveConfig()
        self._pipeline: Pipeline | None = None
        self._student: Student | None = None
        self._digests = {"lookout": b"", "drift": b""}
        self.drift = DriftMonitor()
        self.view_fault: Fault | None = None

    def observe(self, frame: Pixels, at: datetime, config: ActiveConfig) -> Report | None:
        """Judges a frame, or returns None if there is no layout.

        Every space is unknown with no model, or with no clear view.
        """
        self._apply(config)
        if self._pipeline is None:
            return None
        self._pipeline.judge = self._student.judge if self._student else None
        observation = self._pipeline.observe(frame, at)
        self.view_fault = observation.view.fault
        self.drift.add(observation.occupied, at)
        return Report(at, observation.statuses_by_id, config.layout_version)

    def save(self) -> None:
        if self._pipeline:
            self._store.put(
                lookout=self._digests["lookout"] + self._pipeline.save(),
                drift=self._digests["drift"] + self.drift.save(),
            )

    def _apply(self, config: ActiveConfig) -> None:
        if config.layout is not self._config.layout:
            self._pipeline, self.view_fault = None, None
            if config.layout:
                saved = self._saved("lookout", config.layout.model_dump_json().encode())
                self._pipeline = Pipeline(config.layout, None, smooth=True, saved=saved)
        if config.model is not self._config.model:
            self._student = Student(config.model) if config.model else None
            self.drift = DriftMonitor(self._saved("drift", config.model or b""))
        self._config = config

    def _saved(self, key: str, belongs_to: bytes) -> bytes | None:
        digest = self._digests[key] = hashlib.sha256(belongs_to).digest()
        saved = self._store.get(key) or b""
        return saved.removeprefix(digest) if saved.startswith(digest) else None


def unknown_report(at: datetime, config: ActiveConfig) -> Report | None:
    if config.layout is None:
        return None
    return Report(at, dict.fromkeys(config.layout.space_ids, Status.UNKNOWN), config.layout_version)
