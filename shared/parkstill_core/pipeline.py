"""Frame in, statuses out: the view check, the model and smoothing.

The agent, the server and every command go through this, so they cannot disagree about a frame.
"""

import struct
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from parkstill_core.inference.judge import Judge
from parkstill_core.inference.smoothing import Smoother
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.privacy.regions import shown_in_thumbnail
from parkstill_core.view.monitor import ViewCheck, ViewMonitor
from parkstill_core.wire.privacy import Privacy
from parkstill_core.wire.status import Probabilities, Status, statuses_of

# Format 1 is a view monitor's state alone. Format 2 puts the smoother's, and its length, before it.
_FORMAT = 2
_HEADER = struct.Struct("<BI")


@dataclass(frozen=True)
class Observation:
    """What one frame showed."""

    view: ViewCheck
    occupied: Probabilities
    """The model's answer to this frame alone. NaN where the view check hides a space."""
    believed: Probabilities
    """The same after smoothing, if there is any."""

    @cached_property
    def statuses(self) -> list[Status]:
        return statuses_of(self.believed)

    @property
    def statuses_by_id(self) -> dict[str, Status]:
        return dict(zip(self.view.layout.space_ids, self.statuses, strict=True))


class Pipeline:
    """Judges the frames of one camera, for as long as its layout is the same."""

    def __init__(
        self,
        layout: Layout,
        judge: Judge | None,
        *,
        smooth: bool = False,
        saved: bytes | None = None,
    ) -> None:
        """With no `judge` every space is unknown. `saved` is what `save` gave for this layout."""
        self.judge = judge
        smoother_state, monitor_state = _split(saved or b"")
        self._monitor = ViewMonitor(layout, monitor_state)
        self._smoother = Smoother(saved=smoother_state) if smooth else None

    def observe(self, frame: Pixels, at: datetime) -> Observation:
        """Judges the camera's next frame, following the camera if it has shifted."""
        view = self._monitor.inspect(frame, at)
        occupied = self._judged(frame, view)
        believed = self._smoother.update(occupied, at) if self._smoother else occupied
        return Observation(view, occupied, believed)

    def observe_alone(self, frame: Pixels) -> Observation:
        """Judges a picture with no regard to any other."""
        view = self._monitor.inspect_alone(frame)
        occupied = self._judged(frame, view)
        return Observation(view, occupied, occupied)

    def forget(self, privacy: Privacy) -> None:
        """Takes blackout areas and erased periods out of what it remembers of the view."""
        if privacy.blackout or privacy.erased:
            self._monitor.forget(shown_in_thumbnail(privacy.blackout), privacy.erased)

    def save(self) -> bytes:
        """What has been learnt of the view and of each space, for a later pipeline to take up."""
        smoother_state = self._smoother.save() if self._smoother else b""
        return _HEADER.pack(_FORMAT, len(smoother_state)) + smoother_state + self._monitor.save()

    def _judged(self, frame: Pixels, view: ViewCheck) -> Probabilities:
        unknown = np.full(len(view.hidden), np.nan, np.float32)
        if view.fault or self.judge is None:
            return unknown
        return np.where(view.hidden, unknown, self.judge(frame, view.layout))


def view_state(saved: bytes) -> bytes:
    """The part of a saved pipeline that holds for another layout on the same view."""
    return _split(saved)[1]


def _split(saved: bytes) -> tuple[bytes, bytes]:
    """The smoother's state, and the view monitor's."""
    if len(saved) < _HEADER.size or saved[0] != _FORMAT:
        return b"", saved
    end = _HEADER.size + _HEADER.unpack_from(saved)[1]
    return saved[_HEADER.size : end], saved[end:]
