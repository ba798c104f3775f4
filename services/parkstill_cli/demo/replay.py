"""Prepares the frames that the demo's camera will show, and their times."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from itertools import groupby
from pathlib import Path

from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.errors import InputError
from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.footage import Shot, describe_times, read_footage
from parkstill_core.media.images import encode_jpeg
from parkstill_core.text.console import warn

_SIMULATED_DAYS = 10
_SIMULATED_TIMES = [time(*divmod(minute, 60)) for minute in range(0, 24 * 60, 90)]
_ONBOARDING_DAYS = 7


@dataclass(frozen=True)
class Replay:
    """Whole days of frames that end by yesterday, timed by the camera's clock, taken as UTC."""

    lot_name: str
    description: str
    layout: Layout | None
    """None leaves it to the server to find the spaces."""
    days: list[list[Shot]]

    @property
    def onboarding_days(self) -> int:
        return min(_ONBOARDING_DAYS, len(self.days) - 1)


def simulated_replay() -> Replay:
    lot, today = SimulatedLot(), datetime.now(UTC).date()
    times = [
        datetime.combine(today - timedelta(days=ago), at)
        for ago in range(_SIMULATED_DAYS, 0, -1)
        for at in _SIMULATED_TIMES
    ]
    shots = (
        Shot("simulated.jpg", moment, encode_jpeg(frame))
        for moment, (frame, _) in zip(times, lot.frames(times), strict=True)
    )
    description = "a SIMULATED lot, drawn by this program"
    return Replay("Simulated lot", description, None, _by_day(shots))


def recorded_replay(frames: Path, layout: Path | None) -> Replay:
    spaces = read_layout(layout) if layout else None
    if not frames.is_dir():
        raise InputError(f"{frames} is not a folder of frames")
    days = _by_day(read_footage(frames))
    if note := describe_times(shot for day in days for shot in day):
        warn(note)
    if len(days) < 3:
        raise InputError(
            f"the demo needs frames of 3 days or more, and {frames} has {len(days)}. "
            "It reads their times from names like 2026-03-01_08_30_00.jpg, or else from EXIF"
        )
    # Moved by whole days, so that each frame keeps its hour.
    moved = datetime.now(UTC).date() - timedelta(days=1) - _day_of(days[-1][0])
    days = [
        [
            Shot(shot.name, shot.captured_at.replace(tzinfo=None) + moved, shot.content)
            for shot in day
        ]
        for day in days
    ]
    return Replay("Replayed lot", f"{frames}, with its last day moved to yesterday", spaces, days)


def _by_day(shots: Iterator[Shot]) -> list[list[Shot]]:
    return [list(day) for _, day in groupby(shots, _day_of)]


def _day_of(shot: Shot) -> date:
    return shot.captured_at.date()
