"""Finding spaces in recorded footage, of which only a few frames are decoded and kept."""

from dataclasses import replace
from pathlib import Path

from parkstill_core.errors import InputError
from parkstill_core.layouts.proposal import Proposal
from parkstill_core.media.footage import Shot, read_footage
from parkstill_core.text.console import track, warn
from parkstill_learning.finding.finder import Finder
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.schedule import MAX_FRAMES, spread

# Seconds. Frames of a video that are closer than this show the same cars.
_VIDEO_INTERVAL = 2


def choose_shots(footage: Path) -> list[Shot]:
    """At most `MAX_FRAMES` frames, spread over a folder's or a video's time."""
    shots: list[Shot] = []
    every = 1
    for index, shot in enumerate(read_footage(footage, _VIDEO_INTERVAL, need_times=False)):
        if isinstance(shot.content, Path):
            shots.append(shot)
        elif index % every == 0 and not shot.is_damaged:
            # A video's frames would not fit in memory, so they are compressed and thinned out.
            shots.append(replace(shot, content=shot.data()))
            if len(shots) == 2 * MAX_FRAMES:
                shots, every = shots[::2], every * 2
    return [shots[index] for index in spread([shot.captured_at for shot in shots])]


def find_in_shots(shots: list[Shot], finder: Finder) -> tuple[Proposal, Shot]:
    """The proposal, and the frame with the most cars to show it on. A bad frame is skipped."""
    seen = []
    for shot in track(shots, "Finding"):
        try:
            seen.append((shot, finder.detect(shot.pixels())))
        except InputError as error:
            warn(f"skipped {shot.name}: {error}")
    if not seen:
        raise InputError("there is no readable frame to find spaces in")
    # When a file was written says nothing of how long a car stayed.
    proposal = propose(
        [
            (seen[0][0].captured_at if _is_undated(shot) else shot.captured_at, detections)
            for shot, detections in seen
        ]
    )
    fullest, _ = max(
        seen, key=lambda pair: (pair[1].image_size == proposal.image_size, pair[1].cars)
    )
    return proposal, fullest


def _is_undated(shot: Shot) -> bool:
    return shot.timed_by == "file" and isinstance(shot.content, Path)
