"""A camera's labels as one table of frames by spaces, whatever their layouts."""

from collections.abc import Collection, Sequence
from datetime import date
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.labels.frames import CONFIDENT, LabelledFrame, is_confident

EMPTY, OCCUPIED, DOUBTFUL, HIDDEN, ABSENT = range(5)

type ClassName = Literal["empty", "occupied"]
CLASSES: dict[ClassName, int] = {"empty": EMPTY, "occupied": OCCUPIED}


class LabelTable:
    """The frames' labels as (frames, spaces).

    A space with no label is HIDDEN, and one that a frame's layout lacks is ABSENT.
    """

    def __init__(self, frames: Sequence[LabelledFrame], threshold: float = CONFIDENT) -> None:
        self.frames = frames
        self.threshold = threshold
        layouts = {frame.layout.space_ids for frame in frames}
        self.space_ids = sorted({space for ids in layouts for space in ids})
        column = {space: index for index, space in enumerate(self.space_ids)}
        self._columns = {ids: np.array([column[space] for space in ids]) for ids in layouts}
        self.labels = np.full((len(frames), len(self.space_ids)), ABSENT, np.int8)
        for row, frame in zip(self.labels, frames, strict=True):
            confident = is_confident(frame.occupied, threshold)
            otherwise = np.where(np.isnan(frame.occupied), HIDDEN, DOUBTFUL)
            row[self.columns(frame)] = np.where(confident, frame.occupied > 0.5, otherwise)
        self.hours = np.array([frame.local_time.hour for frame in frames], np.int64)
        self.days = sorted({frame.day for frame in frames})

    def columns(self, frame: LabelledFrame) -> NDArray[np.int64]:
        """Where each of the frame's spaces is in the table."""
        return self._columns[frame.layout.space_ids]

    def on(self, days: Collection[date]) -> LabelTable:
        return LabelTable([frame for frame in self.frames if frame.day in days], self.threshold)

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """(frames, 2): each frame's confident labels, empty and occupied."""
        return np.stack([(self.labels == label).sum(axis=1) for label in (EMPTY, OCCUPIED)], 1)

    def stays(self) -> NDArray[np.int64]:
        """(2,): how many separate times a space was empty, and occupied.

        A thousand labels of a car that never moves show one car, and count as one stay.
        """
        stays = np.zeros(2, np.int64)
        for column in self.labels.T:
            known = column[column <= OCCUPIED]
            stays += np.bincount(known[np.diff(known, prepend=-1) != 0], minlength=2)
        return stays
