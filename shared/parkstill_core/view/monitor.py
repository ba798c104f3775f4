"""Whether a frame can be trusted: the camera sees its spaces, and they are where they were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.media.images import Pixels
from parkstill_core.view.alignment import (
    THUMB_WH,
    Floats,
    Match,
    correlation_in_place,
    edge_field,
    moved_back,
    thumbnail,
)
from parkstill_core.view.blindness import CELL, DARK_LEVEL, Cells, Clarity, clarity_of, vanished
from parkstill_core.view.movement import FAINT_MATCH, GOOD_MATCH, MIN_MATCH_IN_PLACE, Move, Tracker
from parkstill_core.view.reference import Reference
from parkstill_core.view.sketch import Sketch
from parkstill_core.wire.protocol import TOO_DARK, Fault

# Shares of the spaces that are hidden. What escapes a cover over nearly all is seldom readable.
BLIND_SHARE = 0.9
OBSCURED_SHARE = 0.25
# A check stands for this long at most, so what a sketch misses cannot stick. Over longer, moving
# shadows alone change a picture as much as a small cover does.
CHECK_STANDS_SECONDS = 60
# Of a space's box. A black car fills a part of it, so more must be unlit than covered.
_HIDDEN_AREA, _UNLIT_AREA = 0.4, 0.75
_LASTING_SECONDS = 600  # A passing lorry or a flare of headlights is no news.
_DEAD_BAND = 0.5  # Thumbnail pixels. Smaller changes of shift are noise.
_ELSEWHERE = 0.075  # A match that chance does not give, even at night.
_UNCHANGED = 0.55  # A correlation that no turn worth reporting leaves.
_TURNS = (2, 5)  # Degrees.
_COVERED = "covered, blurred or misted over"


@dataclass(frozen=True)
class ViewCheck:
    """What the view checks made of one frame."""

    fault: Fault | None
    """With a fault, every space is unknown."""
    shift: tuple[float, float]
    """How far the picture has moved since the layout was set, in the layout's pixels."""
    layout: Layout
    """The layout to crop with: the same object for as long as the shift is the same."""
    hidden: NDArray[np.bool_]
    """The spaces that are unknown even with no fault: covered, or shifted out of the frame."""
    warning: Fault | None = None
    """Set where many spaces stay hidden, and the rest are still judged."""

    @property
    def problem(self) -> Fault | None:
        """What to tell the operator."""
        return self.fault or self.warning


class ViewMonitor:
    """Checks one camera's frames. With nothing saved, the first clear one is its reference."""

    def __init__(self, layout: Layout, saved: bytes | None = None) -> None:
        """Takes up what `save` gave, or starts afresh if `saved` cannot be read."""
        self._layout = layout
        self._boxes = np.array([[p.min(axis=0), p.max(axis=0)] for p in layout.polygons(THUMB_WH)])
        self._reference = Reference.load(saved or b"")
        self._shown: Floats | None = None
        self._last_found: Floats | None = None
        self._last_clear: tuple[Sketch, ViewCheck] | None = None
        self._checked_at = self._seen_at = -np.inf
        self._set_offset(self._reference.offset_xy)
        if self.has_reference:
            self._take_up_reference()

    @property
    def has_reference(self) -> bool:
        return self._reference.views > 0

    @property
    def is_lost(self) -> bool:
        """The camera was found to have moved, and has not been found in its place since."""
        return self._reference.is_lost

    def inspect(self, frame: Pixels, at: datetime) -> ViewCheck:
        """Checks the camera's next frame, unless it is all but the last that was found clear."""
        reference, now = self._reference, at.timestamp()
        sketch = Sketch(frame) if 0 < now - self._seen_at < CHECK_STANDS_SECONDS else None
        self._seen_at = now
        may_skip = now - self._checked_at < CHECK_STANDS_SECONDS and not reference.wants_view(now)
        if may_skip and sketch and self._last_clear and sketch.is_like(self._last_clear[0]):
            return self._last_clear[1]
        view = self._inspect(thumbnail(frame), at)
        self._last_clear = (sketch, view) if sketch and not view.problem else None
        self._checked_at = now
        if not view.warning:
            reference.obscured_since = 0
            return view
        reference.obscured_since = reference.obscured_since or now
        is_lasting = abs(now - reference.obscured_since) >= _LASTING_SECONDS
        return view if is_lasting else replace(view, warning=None)

    def inspect_alone(self, frame: Pixels) -> ViewCheck:
        """Makes the checks that need no other frame, and learns nothing from this one."""
        clarity = clarity_of(thumbnail(frame))
        return self._view(clarity, clarity.obscured)

    def forget(self, shown: Floats, erased: Sequence[tuple[int, int]]) -> None:
        """As `Reference.forget`. From now on it also learns nothing that is not `shown`."""
        self._reference.forget(shown, erased)
        self._shown, self._last_found, self._last_clear = shown[..., None], None, None
        self._take_up_reference()

    def save(self) -> bytes:
        """The reference view. It holds for any layout that is drawn on the same view."""
        return self._reference.save()

    def _inspect(self, thumb: Floats, at: datetime) -> ViewCheck:
        clarity = clarity_of(thumb)
        view = self._view(clarity, clarity.obscured)
        if view.fault:
            return view
        field = edge_field(thumb)
        if view.hidden.any():
            field *= (~clarity.obscured).repeat(CELL, axis=0).repeat(CELL, axis=1)[..., None]
        if self._shown is not None:
            field *= self._shown
        if not self.has_reference:
            if self.is_lost:  # With its view erased, nothing can show that the camera is back.
                return self._moved(Move.ANOTHER_VIEW)
            if not view.warning:
                self._learn(moved_back(field, self._reference.offset_xy), clarity, at)
            return view
        if self._is_as_last_found(field, at):
            return self._with_known_edges(view, clarity)
        self._last_found = None
        match, move = self._tracker.follow(field, self._reference.offset_xy)
        step = abs(match.offset_xy - self._reference.offset_xy).max()
        is_doubtful = move or (step > _DEAD_BAND and match.score < GOOD_MATCH)
        if is_doubtful and (excused := self._excused(match, field, clarity, view)):
            return excused
        if self._reference.is_lost and not move:
            # Or a turn that is near the limit would come and go with the cars.
            is_back = self._is_square(moved_back(field, match.offset_xy), *_TURNS)
            move = None if is_back else Move.TURNED
        self._reference.is_lost = move is not None
        if move:
            return self._moved(move)
        if step > _DEAD_BAND:
            at_rest = abs(match.offset_xy).max() <= _DEAD_BAND / 2
            self._set_offset(np.zeros(2, np.float32) if at_rest else match.offset_xy)
        if not view.warning and self._reference.wants_view(at.timestamp()):
            self._learn(moved_back(field, self._reference.offset_xy), clarity, at)
        self._last_found = field
        return self._with_known_edges(view, clarity)

    def _is_as_last_found(self, field: Floats, at: datetime) -> bool:
        """Whether the picture is all but the one last found in place, which spares the search."""
        last = self._last_found
        if last is None or self._reference.wants_view(at.timestamp()):
            return False
        return correlation_in_place(last, field) > _UNCHANGED

    def _with_known_edges(self, view: ViewCheck, clarity: Clarity) -> ViewCheck:
        # They are kept cell by cell, so they hold only within a cell of their place.
        is_near = abs(self._reference.offset_xy).max() < CELL
        gone = vanished(clarity, self._known_edges & is_near)
        is_same = self._shift == view.shift and not gone.any()
        return view if is_same else self._view(clarity, clarity.obscured | gone)

    def _excused(
        self, match: Match, field: Floats, clarity: Clarity, view: ViewCheck
    ) -> ViewCheck | None:
        """The result where night, fog or a cover explains a poor match, with the camera unmoved."""
        if self._reference.is_lost:
            return None
        light = self._reference.compare_light(clarity)
        is_covered = view.hidden.any() and clarity.obscured.mean() > OBSCURED_SHARE
        if not (light or is_covered):
            return None
        aligned = moved_back(field, self._reference.offset_xy)
        fit = self._tracker.fit(aligned)
        is_far = abs(match.offset_xy - self._reference.offset_xy).max() > CELL
        if is_far and match.score > max(1.5 * fit, _ELSEWHERE if match.is_sure else GOOD_MATCH):
            return None
        if self._tracker.fit_if_turned(aligned, *_TURNS) > max(1.2 * fit, FAINT_MATCH):
            return None
        if fit >= MIN_MATCH_IN_PLACE:
            return view
        if match.score < FAINT_MATCH and (light < 0 or is_covered):
            return self._failed(_blind(clarity, "too faint or covered to be recognised"))
        return None

    def _learn(self, aligned: Floats, clarity: Clarity, at: datetime) -> None:
        self._reference.tried_at = at.timestamp()
        # Learning a view that has begun to turn would make a slow turn look normal.
        if not self.has_reference or self._is_square(aligned, 1):
            self._reference.learn(aligned, clarity)
            self._take_up_reference()

    def _is_square(self, aligned: Floats, *degrees: float) -> bool:
        return self._tracker.fit(aligned) > self._tracker.fit_if_turned(aligned, *degrees)

    def _take_up_reference(self) -> None:
        self._tracker = Tracker(self._reference.edge_field, self._boxes)
        self._known_edges = self._reference.known_edges()

    def _set_offset(self, offset: Floats) -> None:
        dx, dy = (offset / THUMB_WH * self._layout.image_size).round(1).tolist()
        self._reference.offset_xy, self._shift = offset, (dx, dy)
        self._moved_layout = shifted(self._layout, self._shift)
        boxes = self._boxes + offset
        self._outside = (abs(boxes.mean(axis=1) / THUMB_WH - 0.5) > 0.5).any(axis=1)
        last = np.divide(THUMB_WH, CELL).astype(int) - 1
        starts = (boxes[:, 0] / CELL).round().clip(0, last).astype(int)
        ends = (boxes[:, 1] / CELL).round().clip(starts + 1, last + 1).astype(int)
        (left, top), (right, bottom) = starts.T, ends.T
        self._corners = np.array([bottom, top, top, bottom]), np.array([right, left, right, left])
        self._weights = np.array([[1], [1], [-1], [-1]]) / (ends - starts).prod(axis=1)

    def _view(self, clarity: Clarity, obscured: Cells) -> ViewCheck:
        hidden = self._fills(obscured, _HIDDEN_AREA) | self._fills(clarity.unlit, _UNLIT_AREA)
        share, warning = np.count_nonzero(hidden) / len(hidden), None
        if share >= OBSCURED_SHARE:
            level = max(clarity.levels[obscured | clarity.unlit].mean(), clarity.levels.mean())
            if share == 1 or (share >= BLIND_SHARE and obscured.mean() >= BLIND_SHARE):
                return self._failed(_blind(clarity, _COVERED))
            look = TOO_DARK if level < DARK_LEVEL else "covered or misted over"
            warning = Fault(code="obscured", detail=f"some of the spaces are {look}")
        return ViewCheck(None, self._shift, self._moved_layout, self._outside | hidden, warning)

    def _moved(self, move: Move) -> ViewCheck:
        return self._failed(Fault(code="moved", detail=f"{move.value}: set the layout again"))

    def _fills(self, cells: Cells, share: float) -> NDArray[np.bool_]:
        """The spaces that have that share of their box in `cells`."""
        if not cells.any():
            return np.zeros(len(self._boxes), np.bool_)
        sums = cv2.integral(cells.view(np.uint8))
        return np.asarray((sums[self._corners] * self._weights).sum(axis=0) >= share)

    def _failed(self, fault: Fault) -> ViewCheck:
        return ViewCheck(fault, self._shift, self._moved_layout, np.ones_like(self._outside))


def blindness_of(frame: Pixels) -> Fault | None:
    """The check of a camera that has no spaces yet: next to nothing in its picture can be seen."""
    clarity = clarity_of(thumbnail(frame))
    is_blind = (clarity.obscured | clarity.unlit).mean() >= BLIND_SHARE
    return _blind(clarity, _COVERED) if is_blind else None


def _blind(clarity: Clarity, otherwise: str) -> Fault:
    level = np.median(clarity.levels)
    if level < DARK_LEVEL:
        look = f"{TOO_DARK}, black or covered"
    else:
        look = "blinded by light or covered" if level > 215 else otherwise
    return Fault(code="blind", detail=f"the spaces are {look}")
