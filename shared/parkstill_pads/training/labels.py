"""Holds a frame's label, which marks its pad, and decodes labelled frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels
from parkstill_core.text.console import track, warn
from parkstill_pads.search import Box

type Outline = NDArray[np.float64]
"""(points, 2): x and y around the pad's mask, measured as a `Box` is. It may leave the frame."""


@dataclass(frozen=True)
class Label:
    shot: Shot
    flight: str
    box: Box | None = None
    """None where the frame shows no pad."""
    outline: Outline | None = None


def box_around(outline: Outline) -> Box:
    return Box(*outline.min(0).tolist(), *outline.max(0).tolist())


def with_frames(labels: Iterable[Label], description: str) -> Iterator[tuple[Label, Pixels]]:
    """Yields each label with its pixels. A frame that does not decode is named and skipped."""
    for label in track(labels, description):
        try:
            yield label, label.shot.pixels()
        except InputError as error:
            warn(f"skipped {label.shot.name}: {error}")


def some_frames(labels: Sequence[Label], count: int = 64) -> list[Pixels]:
    """Decodes up to `count` frames, spread evenly over the labels."""
    spread = labels[:: -(-len(labels) // count)]
    return [frame for _, frame in with_frames(spread, "Reading")]
