"""Labelling the first days of recorded footage, as the server does a new camera's uploads."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from parkstill_core.inference.judge import Judge
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.decoding import readable_frames
from parkstill_core.media.footage import Shot, describe_times
from parkstill_core.pipeline import Pipeline
from parkstill_core.text.console import warn
from parkstill_learning.labels.frames import LabelledFrame


@contextmanager
def label_footage(
    footage: Path, layout: Layout, judge: Judge, days: int
) -> Iterator[list[LabelledFrame]]:
    """Gives the labelled frames, which can be read until the context ends."""
    frames: list[LabelledFrame] = []
    shots: list[Shot] = []
    seen: set[date] = set()
    pipeline = Pipeline(layout, judge)
    with tempfile.TemporaryDirectory(prefix="parkstill-") as folder:
        for shot, pixels in readable_frames(footage, "Labelling"):
            moment = shot.captured_at
            if moment.tzinfo:  # With no lot to name a time zone, this machine's is the best guess.
                moment = moment.astimezone().replace(tzinfo=None)
            if len(seen | {moment.date()}) > days:
                break
            observation = pipeline.observe(pixels, moment)
            if fault := observation.view.fault:
                warn(f"skipped {shot.name}: {fault.detail}")
            else:
                seen.add(moment.date())
            if not isinstance(shot.content, Path):  # A video's frames would not fit in memory.
                kept = Path(folder) / f"{len(frames)}.jpg"
                kept.write_bytes(shot.data())
                shot = replace(shot, content=kept)
            shots.append(shot)
            moved, occupied = observation.view.layout, observation.occupied
            frames.append(LabelledFrame(moment, moved, occupied, shot.data, shot.name))
        if note := describe_times(shots):
            warn(note)
        if len(seen) < days:
            warn(f"{footage} covers {len(seen)} of the {days} days asked for.")
        yield [frame for frame in frames if frame.day in seen]
