"""Turns frames into reports: view checks, the student, smoothing and the drift monitor."""

import hashlib
from datetime import datetime

from parkstill_core.inference.smoothing import Smoother
from parkstill_core.inference.student import Student
from parkstill_core.media.images import Pixels
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.protocol import Fault
from parkstill_core.wire.status import Status, statuses_of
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
        self._view_monitor: ViewMonitor | None = None
        self._student: Student | None = None
        self._smoother = Smoother()
        self._digests = {"lookout": b"", "drift": b""}
        self.drift = DriftMonitor()
        self.view_fault: Fault | None = None

    def observe(self, frame: Pixels, at: datetime, config: ActiveConfig) -> Report | None:
        """Judges a frame, or returns None if there is no layout.

        Every space is unknown with no model, or with no clear view.
        """
        self._apply(config)
        if self._view_monitor is None:
            return None
        view_check = self._view_monitor.inspect(frame, at)
        self.view_fault = view_check.fault
        if view_check.fault or self._student is None:
            return unknown_report(at, config)
        occupied = view_check.judged(frame, self._student.judge)
        self.drift.add(occupied, at)
        statuses = statuses_of(self._smoother.update(occupied, at))
        by_id = dict(zip(view_check.layout.space_ids, statuses, strict=True))
        return Report(at, by_id, config.layout_version)

    def save(self) -> None:
        if self._view_monitor:
            self._store.put(
                lookout=self._digests["lookout"] + self._view_monitor.save(),
                drift=self._digests["drift"] + self.drift.save(),
            )

    def _apply(self, config: ActiveConfig) -> None:
        if config.layout is not self._config.layout:
            self._smoother, self._view_monitor, self.view_fault = Smoother(), None, None
            if config.layout:
                saved = self._saved("lookout", config.layout.model_dump_json().encode())
                self._view_monitor = ViewMonitor(config.layout, saved)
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
