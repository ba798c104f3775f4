"""What smoothing does to accuracy and to false changes, and when the drift warning fires.

python benchmarks/edge_smoothing.py DATA [--model STUDENT] [--tune]
"""

import argparse
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.images import decode_image
from parkstill_core.smoothing import STAY_SECONDS, Smoother
from parkstill_core.student import BASE_STUDENT, Student
from parkstill_edge.drift import DriftWatch
from parkstill_learning.datasets import read_datasets
from parkstill_learning.labels import LabelledFrame

TUNING_DAYS = 7
SAME_DAY = timedelta(hours=2)


def tally(frames: Sequence[LabelledFrame], chances: NDArray[np.float32]) -> Counter[str]:
    """A false change is one between consecutive frames whose true status did not change."""
    truth, said = np.array([frame.occupied for frame in frames]), chances > 0.5
    times = np.array([frame.local_time for frame in frames])
    steady = (truth[1:] == truth[:-1]) & (np.diff(times) < SAME_DAY)[:, None]
    return Counter(
        labels=np.isfinite(truth).sum(),
        right=(said == truth).sum(),
        false=(steady & (said[1:] != said[:-1])).sum(),
    )


def smoothed(frames: Sequence[LabelledFrame], raw: NDArray[np.float32], stay: float) -> NDArray:
    smoother = Smoother(stay)
    return np.array(
        [smoother.update(row, f.local_time) for f, row in zip(frames, raw, strict=True)]
    )


def row(name: str, before: Counter[str], after: Counter[str]) -> str:
    accuracy = " → ".join(f"{one['right'] / one['labels']:.2%}" for one in (before, after))
    return f"| {name} | {before['labels']:,} | {accuracy} | {before['false']} → {after['false']} |"


def main(data: Path, model: Path, tune: bool) -> None:
    student = Student(model.read_bytes())
    stays = [hours * 3600 for hours in (0.5, 1, 2, 3, 4, 8)] if tune else [STAY_SECONDS]
    totals = {stay: (Counter[str](), Counter[str]()) for stay in stays}
    print("| Camera | Labels | Accuracy | False changes | Drift warning |")
    for camera in read_datasets([data / "cnr-ext", data / "pklot"]):
        week = sorted({frame.day for frame in camera.frames})[:TUNING_DAYS]
        frames = [frame for frame in camera.frames if (frame.day in week) == tune]
        raw = np.array([student.judge(decode_image(f.read()), f.layout) for f in frames])
        watch, warned = DriftWatch(), set()
        for frame, chances in zip(frames, raw, strict=True):
            watch.add(np.where(np.isnan(frame.occupied), np.nan, chances), frame.local_time)
            warned |= {frame.day} if watch.warning() else set()
        for stay in stays:
            before, after = tally(frames, raw), tally(frames, smoothed(frames, raw, stay))
            totals[stay][0].update(before)
            totals[stay][1].update(after)
        if not tune:
            print(row(camera.name, before, after), f"{len(warned)} days |")
    for stay, (before, after) in totals.items():
        print(row(f"All, staying {stay / 3600:g} h", before, after))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path, default=BASE_STUDENT)
    parser.add_argument("--tune", action="store_true", help="try other settings on days 1 to 7")
    cv2.setNumThreads(1)
    main(**vars(parser.parse_args()))
