"""Times each step of judging a frame on this device, for `parkstill-edge bench`."""

import platform
import resource
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.student import Student
from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.decoding import readable_frames
from parkstill_core.media.images import Pixels, decode_image, encode_jpeg, size_of
from parkstill_core.pipeline import Pipeline
from parkstill_core.wire.status import Probabilities, count_statuses

_MAX_IMAGES = 10
_WARM_UP = 3


def first_images(footage: Path) -> list[bytes]:
    frames = readable_frames(footage, "Reading", need_times=False)
    return [shot.data() for shot, _ in islice(frames, _MAX_IMAGES)]


def synthetic_lot() -> tuple[list[bytes], Layout]:
    """Draws 100 spaces in a 720p JPEG.

    It has about the size in bytes of a real one, which is what speed rests on.
    """
    random = np.random.default_rng(0)
    frame = np.full((720, 1280, 3), 110, np.uint8)
    spaces = []
    for index in range(100):
        x, y = 40 + 60 * (index % 20), 50 + 130 * (index // 20)
        corners = ((x, y), (x + 56, y), (x + 56, y + 80), (x, y + 80))
        spaces.append(Space(id=str(index), points=corners))
        cv2.rectangle(frame, corners[0], corners[2], random.integers(0, 256, 3).tolist(), 9)
    grainy = (frame + random.normal(0, 5, (720, 1280, 1))).clip(0, 255).astype(np.uint8)
    return [encode_jpeg(grainy)], Layout(image_size=(1280, 720), spaces=tuple(spaces))


def bench_lines(images: list[bytes], layout: Layout, student: Student, runs: int) -> Iterator[str]:
    cropper = Cropper(layout, student.card.crop)
    seconds: dict[str, list[float]] = defaultdict(list)
    last_lap = 0.0

    def lap(step: str) -> None:
        nonlocal last_lap
        now = time.perf_counter()
        seconds[step].append(now - last_lap)
        last_lap = now

    def timed_judge(frame: Pixels, _: Layout) -> Probabilities:
        lap("health checks")
        crops_nhwc = cropper.crop(frame)
        lap("crop")
        occupied = student.predict(crops_nhwc)
        lap("student")
        return occupied

    pipeline, at = Pipeline(layout, timed_judge, smooth=True), datetime.now(UTC)
    for index, image in enumerate(islice(cycle(images), _WARM_UP + runs)):
        if index == _WARM_UP:
            seconds.clear()
        at += timedelta(minutes=1)  # So far apart that every view is checked.
        started = last_lap = time.perf_counter()
        frame = decode_image(image)
        lap("decode")
        observation = pipeline.observe(frame, at)
        count_statuses(observation.statuses)
        lap("health checks" if observation.view.fault else "smooth")
        seconds["whole frame"].append(last_lap - started)
    width, height = size_of(frame)
    yield (
        f"{width}x{height}, {statistics.mean(map(len, images)) / 1000:.0f} KB, "
        f"{len(layout.spaces)} spaces, one {platform.machine()} thread, median of {runs} frames"
    )
    for step, times in seconds.items():
        yield f"{step:<14}{statistics.median(times) * 1000:8.2f} ms"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    per_megabyte = 1e6 if platform.system() == "Darwin" else 1e6 / 1024
    yield f"{'peak memory':<14}{peak / per_megabyte:8.0f} MB"
