"""Times each step of judging a frame on this device, for `parkstill-edge bench`."""

import platform
import resource
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.smoothing import Smoother
from parkstill_core.inference.student import Student
from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.decoding import readable_frames
from parkstill_core.media.images import decode_image, encode_jpeg, size_of
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.status import statuses_of

_STEPS = ("decode", "health checks", "crop", "student", "smooth")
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
    view_monitor, smoother, cropper = (
        ViewMonitor(layout),
        Smoother(),
        Cropper(layout, student.card.crop),
    )
    seconds: dict[str, list[float]] = defaultdict(list)
    at = datetime.now(UTC)
    for image in islice(cycle(images), _WARM_UP + runs):
        at += timedelta(seconds=1)
        marks = [time.perf_counter()]
        frame = decode_image(image)
        marks.append(time.perf_counter())
        view_monitor.inspect(frame, at)
        marks.append(time.perf_counter())
        crops_nhwc = cropper.crop(frame)
        marks.append(time.perf_counter())
        occupied = student.predict(crops_nhwc)
        marks.append(time.perf_counter())
        statuses_of(smoother.update(occupied, at))
        marks.append(time.perf_counter())
        for step, (start, end) in zip(_STEPS, pairwise(marks), strict=True):
            seconds[step].append(end - start)
        seconds["whole frame"].append(marks[-1] - marks[0])
    width, height = size_of(frame)
    yield (
        f"{width}x{height}, {statistics.mean(map(len, images)) / 1000:.0f} KB, "
        f"{len(layout.spaces)} spaces, one {platform.machine()} thread, median of {runs} frames"
    )
    for step, times in seconds.items():
        yield f"{step:<14}{statistics.median(times[_WARM_UP:]) * 1000:8.2f} ms"
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    per_megabyte = 1e6 if platform.system() == "Darwin" else 1e6 / 1024
    yield f"{'peak memory':<14}{peak / per_megabyte:8.0f} MB"
