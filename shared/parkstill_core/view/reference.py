"""What is remembered of a camera's view, and how it is saved."""

import struct
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from parkstill_core.view.alignment import THUMB_WH, Floats, moved_back
from parkstill_core.view.blindness import CELL, CELLS_WH, Cells, Clarity

# The reference is a mean of views, each taken this much longer after the last than the one before,
# so it spans about a week. Then it is fixed.
_VIEWS = 64
_VIEW_STEP_SECONDS = 300
_VIEWS_TO_KNOW_EDGES = 6
_ALWAYS = 0.8
_SAME_LEVEL = 1.6
_SAME_EDGES = 1.8

# Format 1 ends with the edge field, and 3 adds `_EXTRA` and the edge rates. A pipeline saves as 2.
_FORMAT = 3
_HEADER = struct.Struct("<BHdff")
_EXTRA = struct.Struct("<ff?ddd")
_FIELD_SHAPE = (THUMB_WH[1], THUMB_WH[0], 2)
_CELLS_SHAPE = CELLS_WH[::-1]


@dataclass
class Reference:
    """The view that a layout belongs to, and where the camera last stood against it."""

    edge_field: Floats = field(default_factory=lambda: np.zeros(_FIELD_SHAPE, np.float32))
    edge_rates: Floats = field(default_factory=lambda: np.zeros(_CELLS_SHAPE, np.float32))
    """How often each cell has held an edge."""
    views: int = 0
    span: tuple[float, float] = (0, 0)
    """When the earliest and the latest of the views were taken."""
    tried_at: float = 0
    level: float = 110
    edge_share: float = 0.3
    """With `level`, the most that any view had. The defaults are a lot by day."""
    offset_xy: Floats = field(default_factory=lambda: np.zeros(2, np.float32))
    is_lost: bool = False
    """The camera was found to have moved, and has not been found in its place since."""
    obscured_since: float = 0
    """When many spaces began to be hidden, or 0 if they are not."""

    def wants_view(self, at: float) -> bool:
        return self.views < _VIEWS and abs(at - self.tried_at) >= self.views * _VIEW_STEP_SECONDS

    def learn(self, aligned: Floats, clarity: Clarity) -> None:
        level, edge_share = _light(clarity)
        self.level = max(level, self.level if self.views else 0)
        self.edge_share = max(edge_share, self.edge_share if self.views else 0)
        times = [self.tried_at, *(self.span if self.views else ())]
        self.span = min(times), max(times)
        self.views += 1
        cv2.accumulateWeighted(aligned, self.edge_field, 1 / self.views)
        cv2.accumulateWeighted(clarity.edges.astype(np.float32), self.edge_rates, 1 / self.views)

    def forget(self, shown: Floats, erased: Sequence[tuple[int, int]]) -> None:
        """Keeps only the thumbnail pixels where `shown` is 1, and nothing of an `erased` period.

        One view cannot be taken out of a mean, so then all go. The offset and `is_lost` stay.
        """
        first, last = (round(1000 * at) for at in self.span)
        if any(start <= last and first < end for start, end in erased):
            self.views, shown = 0, np.zeros_like(shown)
        # An area is fixed in the picture, and this was learnt before any shift or after it.
        shown = np.minimum(shown, 1 - np.ceil(moved_back(1 - shown, self.offset_xy)))
        self.edge_field *= shown[..., None]
        self.edge_rates *= shown.reshape(-1, CELL, CELLS_WH[0], CELL).min(axis=(1, 3))

    def known_edges(self) -> Cells:
        return (self.edge_rates >= _ALWAYS) & (self.views >= _VIEWS_TO_KNOW_EDGES)

    def compare_light(self, clarity: Clarity) -> int:
        """-1 for a far darker or fainter picture than the best so far, 1 for a far better one."""
        level, edge_share = _light(clarity)
        if level * _SAME_LEVEL < self.level or edge_share * _SAME_EDGES < self.edge_share:
            return -1
        return int(level > self.level * _SAME_LEVEL or edge_share > self.edge_share * _SAME_EDGES)

    def save(self) -> bytes:
        """About 70 KB: edge directions at thumbnail size, not a picture."""
        values = np.concatenate([self.edge_field.ravel(), self.edge_rates.ravel()])
        times = self.obscured_since, *self.span
        return (
            _HEADER.pack(_FORMAT, self.views, self.tried_at, *self.offset_xy)
            + _EXTRA.pack(self.level, self.edge_share, self.is_lost, *times)
            + zlib.compress((values * 127).round().astype(np.int8).tobytes(), 1)
        )

    @classmethod
    def load(cls, saved: bytes) -> Self:
        """Takes up what `save` gave, or starts afresh if that cannot be read."""
        try:
            return cls._parse(saved)
        except struct.error, zlib.error, ValueError:
            return cls()

    @classmethod
    def _parse(cls, saved: bytes) -> Self:
        version, views, tried_at, *offset = _HEADER.unpack_from(saved)
        if version not in (1, _FORMAT):
            raise ValueError(version)
        found = cls(views=views, tried_at=tried_at, offset_xy=np.array(offset, np.float32))
        found.span = 0, tried_at
        rest = saved[_HEADER.size :]
        if version == _FORMAT:
            found.level, found.edge_share, found.is_lost, *times = _EXTRA.unpack_from(rest)
            found.obscured_since, found.span = times[0], (times[1], times[2])
            rest = rest[_EXTRA.size :]
        values = (np.frombuffer(zlib.decompress(rest), np.int8) / 127).astype(np.float32)
        directions, rates = np.split(values, [found.edge_field.size])
        found.edge_field = directions.reshape(_FIELD_SHAPE)
        if version == _FORMAT:
            found.edge_rates = rates.reshape(_CELLS_SHAPE)
        return found


def _light(clarity: Clarity) -> tuple[float, float]:
    return cv2.mean(clarity.levels)[0], np.count_nonzero(clarity.edges) / clarity.edges.size
