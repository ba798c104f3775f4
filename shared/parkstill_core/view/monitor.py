"""Whether a frame can be trusted: the camera sees its spaces, and they are where they were."""

import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.media.images import Pixels
from parkstill_core.view.alignment import (
    THUMB_WH,
    TILE_WH,
    Floats,
    Pattern,
    edge_field,
    moved_back,
    thumbnail,
)
from parkstill_core.view.blindness import BlindCheck, thumb_boxes
from parkstill_core.wire.protocol import Fault

MIN_MATCH = 0.05  # Another scene scores up to about 0.04.
FAINT_MATCH = 0.1
GOOD_MATCH = 0.15
MIN_TILE_MATCH = 0.15
MAX_SHIFT = 0.1  # Of the frame's width or height.
MAX_SLIP = 0.25  # Of a space's narrower side: how far a part of the view may be from the rest.
_MAX_TILES = 6
_DEAD_BAND = 0.5  # Thumbnail pixels. Smaller changes of shift are noise.
# The reference is a mean of views, each taken this much longer after the last than the one before,
# so it spans about a week. Then it is fixed, or a slow sag would be learnt as normal.
_VIEWS = 64
_VIEW_STEP_SECONDS = 300

_ANOTHER_VIEW = "the view is not the one that the layout was set on"
_FORMAT = 1
_HEADER = struct.Struct("<BHdff")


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


class ViewMonitor:
    """Checks one camera's frames. The first clear one counts as the view of its layout."""

    def __init__(self, layout: Layout, saved: bytes | None = None) -> None:
        """Takes up what `save` gave, or starts afresh if `saved` cannot be read."""
        self._layout = layout
        self._boxes = thumb_boxes(layout)
        narrow = np.median((self._boxes[:, 1] - self._boxes[:, 0]).min(axis=1))
        self._slip = max(2, round(MAX_SLIP * float(narrow)))
        self._tiles = _outer_tiles(self._boxes.mean(axis=1))
        self._set_offset(np.zeros(2, np.float32))
        self._views, self._learnt_at = 0, 0.0
        self._reference = np.zeros((THUMB_WH[1], THUMB_WH[0], 2), np.float32)
        with suppress(struct.error, zlib.error, ValueError):
            self._restore(saved or b"")

    def inspect(self, frame: Pixels, at: datetime) -> ViewCheck:
        thumb = thumbnail(frame)
        fault, blank = self._blind_check.inspect(thumb)
        if fault:
            return self._result(fault)
        field, shift = edge_field(thumb), self._shift
        if self._views and (problem := self._follow(field)):
            return self._result(Fault(code="moved", detail=f"{problem}: set the layout again"))
        waited = abs(at.timestamp() - self._learnt_at)
        if self._views < _VIEWS and waited >= self._views * _VIEW_STEP_SECONDS:
            views, aligned = self._views + 1, moved_back(field, self._offset)
            mean = cv2.addWeighted(self._reference, 1 - 1 / views, aligned, 1 / views, 0)
            self._set_reference(np.asarray(mean, np.float32))
            self._views, self._learnt_at = views, at.timestamp()
        if self._shift != shift:
            _, blank = self._blind_check.inspect(thumb)
        return self._result(None, self._outside | blank)

    def inspect_alone(self, frame: Pixels) -> ViewCheck:
        """Makes the checks that need no other frame, and learns nothing from this one."""
        fault, blank = self._blind_check.inspect(thumbnail(frame))
        return self._result(fault) if fault else self._result(None, self._outside | blank)

    def save(self) -> bytes:
        """The reference view, in about 70 KB: edge directions at thumbnail size, not a picture."""
        header = _HEADER.pack(_FORMAT, self._views, self._learnt_at, *self._offset)
        return header + zlib.compress((self._reference * 127).round().astype(np.int8).tobytes(), 1)

    def _restore(self, saved: bytes) -> None:
        version, views, learnt_at, *offset = _HEADER.unpack_from(saved)
        if version == _FORMAT:
            levels = np.frombuffer(zlib.decompress(saved[_HEADER.size :]), np.int8)
            self._set_reference((levels.reshape(self._reference.shape) / 127).astype(np.float32))
            self._views, self._learnt_at = views, learnt_at
            self._set_offset(np.array(offset, np.float32))

    def _follow(self, field: Floats) -> str | None:
        """Takes up a shift of the whole view, or says why it cannot."""
        still = np.zeros(2, np.float32)
        likely = [(self._offset, 1), (still, 1), (self._offset, self._slip)]
        match = self._whole.find(field, likely)
        if match.score < MIN_MATCH or not match.is_sure:
            return _ANOTHER_VIEW
        if (abs(match.offset_xy) > np.multiply(THUMB_WH, MAX_SHIFT)).any():
            return "the camera has moved too far to follow"
        leap = min(abs(match.offset_xy - place).max() for place in (self._offset, still))
        if leap > self._slip and match.score < GOOD_MATCH:
            return "the camera has moved, and its view has changed too much to follow"
        if problem := self._check_parts(moved_back(field, match.offset_xy.round()), match.score):
            return problem
        if abs(match.offset_xy - self._offset).max() > _DEAD_BAND:
            at_rest = abs(match.offset_xy).max() <= _DEAD_BAND / 2
            self._set_offset(still if at_rest else match.offset_xy)
        return None

    def _check_parts(self, aligned: Floats, whole_score: float) -> str | None:
        """Says why the move is more than a shift, which puts every part back in its place."""
        likely = [(np.zeros(2, np.float32), self._slip - 1)]
        in_place = surely_in_place = astray = 0
        for pattern, tile in zip(self._parts, self._tiles, strict=True):
            part = pattern.find(aligned[tile], likely)
            slip, is_clear = float(abs(part.offset_xy).max()), part.score >= MIN_TILE_MATCH
            in_place += slip <= 1
            surely_in_place += is_clear and slip <= 1
            astray += is_clear and slip > self._slip - 0.5
            if astray == 2:
                return "the camera has turned or zoomed"
            if surely_in_place == 2 and not astray:
                return None  # Two parts far apart leave no room for a turn or a zoom.
        # A full lot at dusk is only faintly like an empty one, but is so in parts far apart.
        is_faint = whole_score < FAINT_MATCH and in_place < min(2, len(self._tiles))
        return _ANOTHER_VIEW if is_faint else None

    def _set_reference(self, reference: Floats) -> None:
        self._reference = reference
        self._whole = Pattern(reference)
        self._parts = [Pattern(reference[tile]) for tile in self._tiles]

    def _set_offset(self, offset: Floats) -> None:
        dx, dy = (offset / THUMB_WH * self._layout.image_size).round(1).tolist()
        self._offset, self._shift = offset, (dx, dy)
        self._moved_layout = shifted(self._layout, self._shift)
        boxes = self._boxes + offset
        self._outside = (abs(boxes.mean(axis=1) / THUMB_WH - 0.5) > 0.5).any(axis=1)
        self._blind_check = BlindCheck(boxes)

    def _result(self, fault: Fault | None, hidden: NDArray[np.bool_] | None = None) -> ViewCheck:
        hidden = np.ones(len(self._boxes), np.bool_) if hidden is None else hidden
        return ViewCheck(fault, self._shift, self._moved_layout, hidden)


def _outer_tiles(centres: NDArray[np.float64]) -> list[tuple[slice, slice]]:
    """Tiles that hold spaces, spread as widely as can be: a turn or a zoom shows most there."""
    corners = np.unique(centres // TILE_WH, axis=0).astype(int) * TILE_WH
    corners = corners.clip(0, np.subtract(THUMB_WH, TILE_WH))
    chosen = [corners[0]]
    for _ in range(min(_MAX_TILES, len(corners)) - 1):
        distances = np.linalg.norm(corners[:, None] - np.array(chosen), axis=2).min(axis=1)
        chosen.append(corners[distances.argmax()])
    return [np.s_[y : y + TILE_WH[1], x : x + TILE_WH[0]] for x, y in chosen]
