"""What smoothing does to accuracy and to false changes, and when the drift warning fires.

python benchmarks/edge_smoothing.py DATA

Each camera's student is trained from random weights on the true labels of its first seven days,
because the shipped one has seen them all. No gate is applied. The next five days are for choosing
settings.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from parkstill_core.inference.smoothing import STAY_SECONDS, Smoother
from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image
from parkstill_core.wire.status import is_firm
from parkstill_edge.drift import DriftMonitor
from parkstill_learning.catalogue import train_on_sources
from parkstill_learning.datasets import LabelledCamera, read_datasets
from parkstill_learning.export import export_student
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.system import TrainingOptions

TRAINING_DAYS, TUNING_DAYS = 7, 5
EFFORT = 0.3
STAY_MINUTES = (15, 20, 30, 45, 60, 120)
CONSECUTIVE = timedelta(hours=2)

Run = Sequence[tuple[LabelledFrame, NDArray[np.float32]]]


def tally(run: Run) -> Counter[str]:
    """A false change is one between consecutive frames whose true status did not change."""
    truth = np.array([frame.occupied for frame, _ in run])
    said = np.array([chances > 0.5 for _, chances in run])
    firm, known = np.array([is_firm(chances) for _, chances in run]), np.isfinite(truth)
    times = np.array([frame.local_time for frame, _ in run])
    steady = (truth[1:] == truth[:-1]) & (np.diff(times) < CONSECUTIVE)[:, None]
    return Counter(
        labels=known.sum(),
        wrong=(known & firm & (said != truth)).sum(),
        unknown=(known & ~firm).sum(),
        false=(steady & firm[1:] & firm[:-1] & (said[1:] != said[:-1])).sum(),
    )


def smoothed(run: Run, stay_seconds: float) -> Run:
    smoother = Smoother(stay_seconds)
    return [(frame, smoother.update(chances, frame.local_time)) for frame, chances in run]


def print_row(name: str, runs: Sequence[Run], stay_seconds: float = STAY_SECONDS) -> None:
    before = sum((tally(run) for run in runs), Counter())
    after = sum((tally(smoothed(run, stay_seconds)) for run in runs), Counter())
    shares = " | ".join(
        " → ".join(f"{one[kind] / one['labels']:.2%}" for one in (before, after))
        for kind in ("wrong", "unknown")
    )
    print(f"| {name} | {before['labels']:,} | {shares} | {before['false']} → {after['false']} |")


def days_warned(run: Run) -> int:
    watch, warned = DriftMonitor(), set()
    for frame, chances in run:
        watch.add(np.where(np.isnan(frame.occupied), np.nan, chances), frame.local_time)
        warned |= {frame.day} if watch.warning() else set()
    return len(warned)


def judged_runs(data: Path) -> dict[str, Run]:
    runs = {}
    for camera in read_datasets([data / "cnr-ext", data / "pklot"]):
        week = sorted({frame.day for frame in camera.frames})[:TRAINING_DAYS]
        first_week = LabelledCamera(
            camera.name, [frame for frame in camera.frames if frame.day in week]
        )
        weights = train_on_sources(
            "student", "default", [first_week], TrainingOptions(effort=EFFORT)
        )
        student = Student(export_student(weights))
        runs[camera.name] = [
            (frame, student.judge(decode_image(frame.read()), frame.layout))
            for frame in camera.frames
            if frame.day not in week
        ]
    return runs


def report(runs: dict[str, Run]) -> None:
    tuning, scoring = {}, {}
    for name, run in runs.items():
        days = sorted({frame.day for frame, _ in run})
        tuning[name] = [pair for pair in run if pair[0].day in days[:TUNING_DAYS]]
        scoring[name] = run[len(tuning[name]) :]
        print(f"{name}: a drift warning on {days_warned(run)} of {len(days)} days")
    print("\n| Camera | Labels | Wrong | Unknown | False changes |\n|---|---|---|---|---|")
    for minutes in STAY_MINUTES:
        print_row(f"Tuning days, staying {minutes} min", list(tuning.values()), 60 * minutes)
    for name, run in scoring.items():
        print_row(name, [run])
    print_row("All", list(scoring.values()))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    report(judged_runs(Path(sys.argv[1])))
