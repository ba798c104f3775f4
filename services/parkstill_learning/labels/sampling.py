"""Choosing a bounded, varied sample of labelled crops, and reading only the frames it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.media.images import decode_image
from parkstill_core.text.console import track, warn
from parkstill_core.wire.status import Probabilities
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.outlines import drawn_as_boxes
from parkstill_learning.labels.table import DOUBTFUL, OCCUPIED, LabelTable

Reader = Callable[[LabelledFrame], NDArray[Any]]
"""Gives a network's input for every space of a frame, or raises InputError."""

# Decoding is bounded by pixels, so that a 4K camera takes no longer than a 720p one.
_PIXEL_BUDGET = 600 * 1280 * 720
_MIN_FRAMES, _MAX_FRAMES = 80, 600
_SUREST = 0.999


@dataclass(frozen=True)
class Samples:
    """One row for each crop."""

    inputs: NDArray[Any]
    chances: Probabilities
    """The labels."""
    rows: NDArray[np.int64]
    """Each crop's frame, in the table that it was sampled from."""
    hours: NDArray[np.int64]
    space_ids: NDArray[np.str_]
    boxed: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.chances)

    @property
    def occupied(self) -> NDArray[np.bool_]:
        return self.chances > 0.5

    @property
    def counts(self) -> NDArray[np.int64]:
        """(2,): the empty crops, and the occupied."""
        return np.bincount(self.occupied, minlength=2)

    @property
    def brightness(self) -> NDArray[np.float64]:
        """Each crop's mean grey level."""
        return np.asarray(self.inputs[:, ::4, ::4].mean(axis=(1, 2, 3)))

    @property
    def log_odds(self) -> NDArray[np.float32]:
        chances = self.chances.clip(1 - _SUREST, _SUREST)
        return np.asarray(np.log(chances / (1 - chances)), np.float32)

    def with_log_odds(self, odds: NDArray[Any]) -> Samples:
        """Gives these labels in place of the teacher's. One of exactly 0 or 1 is a person's."""
        chances = (1 / (1 + np.exp(-odds))).clip(1 - _SUREST, _SUREST).astype(np.float32)
        return replace(self, chances=np.where(np.isin(self.chances, (0, 1)), self.chances, chances))

    def with_both_classes(self) -> Samples:
        if not self.counts.all():
            raise InputError("training needs readable frames with both empty and occupied spaces")
        return self

    @staticmethod
    def join(parts: Sequence[Samples]) -> Samples:
        if not (parts := [part for part in parts if len(part)]):
            return Samples(*(np.empty(0, kind) for kind in (np.uint8, "f", int, int, str, bool)))
        names = [field.name for field in fields(Samples)]
        return Samples(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))


def crop_reader(rule: CropRule) -> Reader:
    cropper: Cropper | None = None

    def read(frame: LabelledFrame) -> NDArray[Any]:
        nonlocal cropper
        if cropper is None or cropper.layout != frame.layout:
            cropper = Cropper(frame.layout, rule)
        return cropper.crop(decode_image(frame.read()))

    return read


def sample(
    table: LabelTable, read: Reader, limit: int, seed: int = 0, doubtful: bool = False
) -> Samples:
    """Draws about `limit` confident labels at most, spread over time, favouring the rarer class.

    With `doubtful`, the labels that are not confident come too, in their share of the whole.
    The same table, limit and seed give the same labels, whatever the reader.
    """
    corrected = np.flatnonzero([bool(frame.corrected) for frame in table.frames])
    rows = np.union1d(_spread_frames(table, doubtful), corrected)
    random = np.random.default_rng(seed)
    keep_share = _keep_shares(table.counts[rows].sum(axis=0), limit)
    if doubtful:
        keep_share[DOUBTFUL] = limit / max(1, int((table.labels[rows] <= DOUBTFUL).sum()))
    parts = []
    for row in track(rows.tolist(), "Reading frames"):
        frame = table.frames[row]
        labels = table.labels[row, table.columns(frame)]
        kept = random.random(len(labels)) < keep_share[labels]
        kept[[frame.layout.space_ids.index(space) for space in frame.corrected]] = True
        if not kept.any():
            continue
        try:
            inputs = read(frame)[kept]
        except InputError as error:
            warn(f"skipped {frame.name or frame.local_time}: {error}")
            continue
        hours = np.full(len(inputs), table.hours[row])
        space_ids = np.array(frame.layout.space_ids)[kept]
        boxed = drawn_as_boxes(frame.layout)[kept]
        parts.append(
            Samples(
                inputs, frame.occupied[kept], np.full(len(inputs), row), hours, space_ids, boxed
            )
        )
    return Samples.join(parts)


def _spread_frames(table: LabelTable, doubtful: bool) -> NDArray[np.intp]:
    """Even steps through the frames, shorter where the rarer class is."""
    useful = np.flatnonzero((table.labels <= (DOUBTFUL if doubtful else OCCUPIED)).any(axis=1))
    if len(useful) <= _MIN_FRAMES:
        return useful
    width, height = table.frames[-1].layout.image_size
    wanted = int(np.clip(_PIXEL_BUDGET / (width * height), _MIN_FRAMES, _MAX_FRAMES))
    if len(useful) <= wanted:
        return useful
    counts = table.counts[useful]
    reached = ((counts / counts.sum(axis=0).clip(1)).sum(axis=1) + doubtful / len(useful)).cumsum()
    steps = (np.arange(wanted) + 0.5) / wanted * reached[-1]
    return np.unique(np.take(useful, np.searchsorted(reached, steps)))


def _keep_shares(counts: NDArray[np.int64], limit: int) -> NDArray[np.float64]:
    """The share to keep of each kind of label. A class gets half the limit, or what is left."""
    allowed = np.maximum(limit / 2, limit - counts[::-1])
    return np.append(allowed / counts.clip(1), (0, 0, 0))
