"""Turns frames into reports: the pipeline, kept across restarts, and the drift monitor."""

import hashlib
import json
from datetime import datetime

from parkstill_core.inference.reuse import ReusingJudge
from parkstill_core.inference.student import Student
from parkstill_core.layouts.changes import is_redrawn
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.pipeline import Pipeline, view_state
from parkstill_core.privacy.judging import IntactJudge
from parkstill_core.privacy.regions import Bitmap
from parkstill_core.view.monitor import ViewCheck
from parkstill_core.wire.protocol import Fault, LayoutView, VersionedLayout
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
        self._judge: IntactJudge | None = None
        self._reusing: ReusingJudge | None = None
        self._last_at = 0.0
        self._digests = {"lookout": b"", "drift": b""}
        self.drift = DriftMonitor()
        self.view_fault: Fault | None = None
        self.last_view: ViewCheck | None = None

    def observe(
        self, frame: Pixels, at: datetime, config: ActiveConfig, intact: Bitmap | None = None
    ) -> Report | None:
        """Judges a frame, or returns None if there is no layout.

        Every space is unknown with no model, or with no clear view. So is one in a blackout area,
        or outside the `intact` part of a masked frame.
        """
        self._apply(config)
        if self._pipeline is None:
            return None
        self._pipeline.judge = self._judge
        if self._judge and self._reusing:
            self._reusing.seconds_apart = abs(at.timestamp() - self._last_at)
            self._last_at = at.timestamp()
            self._judge.intact = config.outside_blackout if intact is None else intact
        observation = self._pipeline.observe(frame, at)
        self.view_fault, self.last_view = observation.view.problem, observation.view
        self.drift.add(observation.occupied, at)
        return Report(at, observation.statuses_by_id, config.layout_version)

    def save(self) -> None:
        if self._pipeline:
            self._store.put(**self._state(self._pipeline))

    def _state(self, pipeline: Pipeline) -> dict[str, bytes]:
        assert self._config.layout is not None
        return {
            "lookout": self._digests["lookout"] + pipeline.save(),
            "lookout_layout": self._config.layout.model_dump_json().encode(),
            "drift": self._digests["drift"] + self.drift.save(),
        }

    def _apply(self, config: ActiveConfig) -> None:
        if is_new := config.layout is not self._config.layout:
            state = self._state(self._pipeline) if self._pipeline else None
            self._pipeline, self.view_fault, self.last_view = None, None, None
            if config.layout:
                saved = self._saved("lookout", config.layout.model_dump_json().encode())
                if saved is None or state:
                    saved = self._view_for(config.layout, config.view, state)
                self._pipeline = Pipeline(config.layout, None, smooth=True, saved=saved)
        if self._pipeline and (is_new or config.privacy is not self._config.privacy):
            self._pipeline.forget(config.privacy)
        if config.model is not self._config.model:
            self._reusing = Student(config.model).for_camera() if config.model else None
            self._judge = IntactJudge(self._reusing) if self._reusing else None
            self.drift = DriftMonitor(self._saved("drift", config.model or b""))
        self._config = config

    def _view_for(
        self, layout: Layout, view: LayoutView | None, state: dict[str, bytes] | None
    ) -> bytes | None:
        """A new layout starts from the last one's view, or else the picture it was drawn on."""
        get = state.get if state else self._store.get
        document, saved = get("lookout_layout"), get("lookout")
        if document and saved and _keeps_view(document, layout, view):
            return view_state(saved[hashlib.sha256().digest_size :])
        return view.reference if view else None

    def _saved(self, key: str, belongs_to: bytes) -> bytes | None:
        digest = self._digests[key] = hashlib.sha256(belongs_to).digest()
        saved = self._store.get(key) or b""
        return saved.removeprefix(digest) if saved.startswith(digest) else None


def _keeps_view(last_document: bytes, layout: Layout, view: LayoutView | None) -> bool:
    if view and isinstance(layout, VersionedLayout):
        return bool(view.since <= json.loads(last_document).get("version", 0) < layout.version)
    # With no word from a server, the same spaces under a new number can only mean a new view.
    last = Layout.model_validate_json(last_document)
    return last.spaces != layout.spaces and not is_redrawn(last, layout)


def unknown_report(at: datetime, config: ActiveConfig) -> Report | None:
    if config.layout is None:
        return None
    return Report(at, dict.fromkeys(config.layout.space_ids, Status.UNKNOWN), config.layout_version)
