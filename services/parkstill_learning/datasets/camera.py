"""What every data set is read into."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from parkstill_core.errors import LayoutError, first_problem
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.footage import Shot
from parkstill_learning.labels.frames import LabelledFrame


@dataclass(frozen=True, eq=False)
class LabelledCamera:
    """One camera angle's frames, oldest first. A COCO file counts as one angle."""

    name: str
    frames: Sequence[LabelledFrame]

    @property
    def views(self) -> int:
        """How many layouts its frames have: one for a fixed camera."""
        return len({frame.layout for frame in self.frames})

    @property
    def days(self) -> list[date]:
        return sorted({frame.day for frame in self.frames})

    @property
    def record(self) -> str:
        """How a model's card lists this camera among what it was trained on."""
        return f"{self.name} #{self._fingerprint}"

    def is_among(self, records: Iterable[str]) -> bool:
        """Whether a card lists this camera, by name or by outlines, which renaming keeps."""
        return any(
            record.startswith(f"{self.name} #") or record.endswith(f"#{self._fingerprint}")
            for record in records
        )

    @property
    def _fingerprint(self) -> str:
        outlines = sorted(space.points for space in self.frames[0].layout.spaces)
        return hashlib.sha256(repr(outlines).encode()).hexdigest()[:8]


def camera_name(folder: Path) -> str:
    return "/".join(folder.resolve().parts[-2:])


def true_frame(shot: Shot, layout: Layout, truth: Mapping[str, bool]) -> LabelledFrame:
    """A frame with its true labels. `truth` says, by space id, whether a space is occupied."""
    occupied = np.array([truth.get(space, np.nan) for space in layout.space_ids], np.float32)
    return LabelledFrame(shot.captured_at, layout, occupied, shot.data, shot.name)


def layout_of(
    size_wh: tuple[int, int], outlines: Mapping[str, Sequence[tuple[float, float]]], source: Path
) -> Layout:
    """Makes a layout of a publisher's outlines, clipping those that run off the picture."""
    spaces = [
        {"id": space, "points": np.clip(np.reshape(points, (-1, 2)), 0, size_wh).tolist()}
        for space, points in outlines.items()
    ]
    try:
        return Layout.model_validate({"image_size": size_wh, "spaces": spaces})
    except ValidationError as error:
        raise LayoutError(f"{source}: {first_problem(error)}") from error
