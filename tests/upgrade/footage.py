"""Simulated frames, drawn by the first release so that they never change."""

import json
import shutil
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

_HOURS = range(8, 20, 2)
_DRAW = """
import json, sys
from datetime import datetime
from pathlib import Path
from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.images import encode_jpeg

lot, folder, names = SimulatedLot(seed=1), Path(sys.argv[1]), sys.argv[2:]
(folder / "layout.json").write_text(lot.layout.model_dump_json())
drawn = lot.frames([datetime(2025, 3, 3, int(name[9:11])) for name in names])
cars = []
for name, (pixels, occupied) in zip(names, drawn):
    (folder / name).write_bytes(encode_jpeg(pixels))
    cars.append(occupied)
print(json.dumps(cars))
"""


@dataclass(frozen=True)
class Frame:
    path: Path
    at: datetime
    truth: dict[str, str]


@dataclass(frozen=True)
class Footage:
    """Two days to onboard on and a later one, all recent, so that no retention ends them."""

    layout_file: Path
    onboarding: list[Frame]
    later: list[Frame]

    @property
    def layout(self):
        return json.loads(self.layout_file.read_text())


def draw_footage(first_release, folder):
    today = datetime.now(UTC).date()
    times = [
        datetime.combine(today - timedelta(days=ago), time(hour), UTC)
        for ago in (4, 3, 2)
        for hour in _HOURS
    ]
    names = [f"{at:%Y%m%dT%H%M%SZ}.jpg" for at in times]
    cars = json.loads(first_release.run(sys.executable, "-c", _DRAW, folder, *names))
    layout_file = folder / "layout.json"
    spaces = [space["id"] for space in json.loads(layout_file.read_text())["spaces"]]
    truths = [
        {space: "occupied" if car else "empty" for space, car in zip(spaces, row, strict=True)}
        for row in cars
    ]
    frames = list(map(Frame, (folder / name for name in names), times, truths, strict=True))
    return Footage(layout_file, frames[: -len(_HOURS)], frames[-len(_HOURS) :])


def folder_of(frames, folder):
    """Makes a source for an agent."""
    folder.mkdir()
    for frame in frames:
        shutil.copy(frame.path, folder)
    return folder


def assert_history_shows(server, lot, frames):
    """The minutes after each frame have about the cars that were drawn."""
    for frame in frames:
        span = {"start": frame.at.isoformat(), "end": (frame.at + timedelta(minutes=5)).isoformat()}
        [bucket] = server.get(f"lots/{lot}/history", step="5m", **span)["buckets"]
        truth = list(frame.truth.values())
        assert bucket["coverage"] > 0.7, bucket
        assert abs(bucket["occupancy_rate"] - truth.count("occupied") / len(truth)) < 0.2, bucket
