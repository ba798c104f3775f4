"""From a frame to a report: health checks, the student, smoothing and the watch on confidence."""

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
from parkstill_edge.drift import DriftWatch
from parkstill_edge.store import Store


class Observer:
    """Takes up what an earlier one saved, as long as the layout or the model is the same."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._orders = ActiveConfig()
        self._lookout: ViewMonitor | None = None
        self._student: Student | None = None
        self._smoother = Smoother()
        self._owners = {"lookout": b"", "drift": b""}
        self.drift = DriftWatch()
        self.view_fault: Fault | None = None

    def observe(self, frame: Pixels, at: datetime, orders: ActiveConfig) -> Report | None:
        """None with no layout. Every space is unknown with no model, or with no clear view."""
        self._follow(orders)
        if self._lookout is None:
            return None
        sight = self._lookout.inspect(frame, at)
        self.view_fault = sight.fault
        if sight.fault or self._student is None:
            return unknown_report(at, orders)
        occupied = sight.judged(frame, self._student.judge)
        self.drift.add(occupied, at)
        statuses = statuses_of(self._smoother.update(occupied, at))
        by_id = dict(zip(sight.layout.space_ids, statuses, strict=True))
        return Report(at, by_id, orders.layout_version)

    def save(self) -> None:
        if self._lookout:
            self._store.put(
                lookout=self._owners["lookout"] + self._lookout.save(),
                drift=self._owners["drift"] + self.drift.save(),
            )

    def _follow(self, orders: ActiveConfig) -> None:
        if orders.layout is not self._orders.layout:
            self._smoother, self._lookout, self.view_fault = Smoother(), None, None
            if orders.layout:
                saved = self._saved("lookout", orders.layout.model_dump_json().encode())
                self._lookout = ViewMonitor(orders.layout, saved)
        if orders.model is not self._orders.model:
            self._student = Student(orders.model) if orders.model else None
            self.drift = DriftWatch(self._saved("drift", orders.model or b""))
        self._orders = orders

    def _saved(self, key: str, belongs_to: bytes) -> bytes | None:
        owner = self._owners[key] = hashlib.sha256(belongs_to).digest()
        saved = self._store.get(key) or b""
        return saved.removeprefix(owner) if saved.startswith(owner) else None


def unknown_report(at: datetime, orders: ActiveConfig) -> Report | None:
    if orders.layout is None:
        return None
    return Report(at, dict.fromkeys(orders.layout.space_ids, Status.UNKNOWN), orders.layout_version)
