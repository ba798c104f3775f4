"""What labelling a camera-day and fine-tuning a camera cost.

python benchmarks/learning_cost.py DATA [label | fine-tune]
"""

import resource
import sys
import time
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.judge import Judge
from parkstill_core.inference.runtime import open_session
from parkstill_core.inference.student import INPUT_NAME
from parkstill_learning.datasets import read_datasets
from parkstill_learning.evaluation.evaluate import judged
from parkstill_learning.evaluation.scores import score
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.teacher import BATCH, load_teacher

CAMERAS = ("pklot/pucpr", "cnr-ext/camera5")
PAPER_MEMBERS = 4


def fullest_day(folder: Path) -> list[LabelledFrame]:
    (camera,) = read_datasets([folder])
    ((day, _),) = Counter(frame.day for frame in camera.frames).most_common(1)
    return [frame for frame in camera.frames if frame.day == day]


def papers_judge(frame: LabelledFrame) -> Judge:
    """Four whole MobileNetV3-Large on every crop. Their weights make no difference to the time."""
    from parkstill_learning.catalogue import new_network
    from parkstill_learning.export import trace

    network = new_network("teacher", "paper").eval()
    model = trace(network).SerializeToString()
    members = [open_session(model) for _ in range(PAPER_MEMBERS)]
    cropper = Cropper(frame.layout, network.crop)

    def judge(pixels, layout):
        batches = np.split(cropper.crop(pixels), range(BATCH, len(layout.spaces), BATCH))
        answers = [[m.run(None, {INPUT_NAME: batch})[0] for batch in batches] for m in members]
        return np.mean([np.concatenate(member) for member in answers], axis=0)

    return judge


def timed(frames: list[LabelledFrame], judge: Judge) -> tuple[float, float | None]:
    """CPU seconds, decoding included, and accuracy."""
    start = time.process_time()
    pairs = [np.stack([occupied, frame.occupied]) for frame, occupied in judged(frames, judge, "")]
    return time.process_time() - start, score(*np.hstack(pairs)).accuracy


def label(data: Path) -> None:
    cv2.setNumThreads(1)
    teacher = load_teacher(threads=1)
    for name in CAMERAS:
        frames = fullest_day(data / name)
        paper, _ = timed(frames, papers_judge(frames[0]))
        print(f"{name}, {frames[0].day}, {len(frames)} frames: the paper's members {paper:.1f} s")
        for way, judge in (("every crop", teacher.judge), ("with reuse", teacher.for_camera())):
            seconds, accuracy = timed(frames, judge)
            print(f"  ours, {way}: {seconds:.2f} s ({seconds / paper:.0%}), {accuracy:.2%} right")


def fine_tune(data: Path) -> None:
    """A week at one frame in 30 s, made of a real camera's frames and labels, each held a while."""
    (camera,) = read_datasets([data / CAMERAS[0]])
    real = [frame for frame in camera.frames if not np.isnan(frame.occupied).any()]
    week = [
        replace(
            real[index // 20 % len(real)],
            local_time=datetime(2025, 3, 3) + timedelta(seconds=30 * index),
        )
        for index in range(7 * 24 * 120)
    ]
    start, start_cpu = time.perf_counter(), time.process_time()
    from parkstill_learning.distill import distill  # Importing torch is part of the job.

    result = distill(week)
    seconds, cpu = time.perf_counter() - start, time.process_time() - start_cpu
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(week)} frames: {seconds:.1f} s, {cpu:.1f} s of CPU, {peak_mb:.0f} MB at most")
    print(result.gate.reason)


if __name__ == "__main__":
    # Fine-tuning goes first, so that the peak memory is its own.
    jobs = {"fine-tune": fine_tune, "label": label}
    for job in sys.argv[2:] or jobs:
        jobs[job](Path(sys.argv[1]))
