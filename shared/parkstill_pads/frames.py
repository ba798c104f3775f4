"""A frame for the detector, with the earliest moment at which it can have been taken."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

from parkstill_core.media.decoding import readable_frames
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels


@dataclass(frozen=True)
class TimedFrame:
    shot: Shot
    pixels: Pixels
    taken_at: float
    """When it was taken, by `time.monotonic()`. For a recording, when it was read."""


def recorded_frames(path: Path) -> Generator[TimedFrame]:
    """Yields the frames of an image, a folder or a video."""
    for shot, pixels in readable_frames(path, "Detecting", need_times=False):
        yield TimedFrame(shot, pixels, time.monotonic())
