"""How often the health checks cry wolf on real frames, and how often they miss a real fault.

python benchmarks/edge_health.py DATA
"""

import random
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import Pixels, decode_image, encode_jpeg, size_of
from parkstill_core.view.monitor import ViewMonitor
from parkstill_learning.datasets import Camera, read_datasets
from parkstill_learning.labels.frames import LabelledFrame

RANDOM = np.random.default_rng(0)
SAMPLED = 30


def recorded(picture: np.ndarray, noise: float = 0) -> Pixels:
    """As a camera would deliver it: with the sensor's noise, a burnt-in clock, and compressed."""
    grain = noise * RANDOM.standard_normal((*picture.shape[:2], 1), np.float32)
    frame = (picture + grain).clip(0, 255).astype(np.uint8, order="C")
    for colour, thickness in (((0, 0, 0), 5), ((255, 255, 255), 2)):
        cv2.putText(frame, "2026-03-01 Sun 08:30:00", (20, 40), 0, 1, colour, thickness)
    return decode_image(encode_jpeg(frame, 80))


def warped(frame: Pixels, dx: float = 0, dy: float = 0, turn: float = 0, zoom: float = 1) -> Pixels:
    """`dx` and `dy` are in pixels of a 1280x720 frame."""
    width, height = size_of(frame)
    full = cv2.resize(frame, (1280, 720))
    matrix = cv2.getRotationMatrix2D((640, 360), turn, zoom)
    matrix[:, 2] += dx, dy
    moved = cv2.warpAffine(full, matrix, (1280, 720), borderMode=cv2.BORDER_REFLECT)
    return recorded(cv2.resize(moved, (width, height)))


def left_covered(frame: Pixels) -> Pixels:
    covered = frame.copy()
    covered[:, : frame.shape[1] // 2] = 30
    return recorded(covered, 2)


CHANGES: dict[str, Callable[[Pixels], Pixels]] = {
    "unchanged": recorded,
    "a fifth of the light": lambda frame: recorded(frame * 0.2, 2),
    "a tenth of the light": lambda frame: recorded(frame * 0.1, 1),
    "a twentieth of the light": lambda frame: recorded(frame * 0.05, 1),
    "grey and inverted": lambda frame: recorded(255 - frame[..., [1, 1, 1]]),
    "half the size": lambda frame: recorded(frame)[::2, ::2].copy(),
    "black": lambda frame: recorded(frame * 0 + 5, 2),
    "black with heavy noise": lambda frame: recorded(frame * 0 + 20, 10),
    "grey": lambda frame: recorded(frame * 0 + 128),
    "blinded": lambda frame: recorded(frame * 0.3 + 250, 1),
    "covered with cloth": lambda frame: recorded(cv2.blur(frame, (301, 301)) * 0.5, 2),
    "misted over": lambda frame: recorded(cv2.blur(cv2.blur(frame, (61, 61)), (61, 61)), 2),
    "left half covered": left_covered,
    "shifted 8 px": lambda frame: warped(frame, 8, -3),
    "shifted 15 px": lambda frame: warped(frame, -15),
    "shifted 35 px, a bay": lambda frame: warped(frame, 35),
    "shifted 60 px": lambda frame: warped(frame, -50, 33),
    "shifted 200 px": lambda frame: warped(frame, 200),
    "turned 1°": lambda frame: warped(frame, turn=1),
    "turned 2°": lambda frame: warped(frame, turn=2),
    "turned 5°": lambda frame: warped(frame, turn=5),
    "zoomed 3%": lambda frame: warped(frame, zoom=1.03),
    "zoomed 10%": lambda frame: warped(frame, zoom=1.1),
}


def false_alarms(folder: Path) -> None:
    """Over every frame, labelled or not."""
    layout, shots = read_layout(folder / "layout.json"), folder_shots(folder)
    shuffled = random.Random(0).sample(shots, len(shots))
    for order, frames in (("in order", shots), ("shuffled", shuffled)):
        monitor = ViewMonitor(layout)
        alarms, hidden, shifts = [], [], []
        for frame in frames:
            view = monitor.inspect(frame.pixels(), frame.captured_at)
            shifts.append(np.hypot(*view.shift))
            if view.fault:
                alarms.append(f"{frame.name} ({view.fault.code})")
            else:
                hidden.extend(view.hidden)
        print(
            f"| {folder.name} | {order} | {len(frames)} | {len(alarms)} | {np.mean(hidden):.2%} "
            f"| {max(shifts):.1f} | {', '.join(alarms[:4])} |"
        )


def made_faults(cameras: list[Camera], student: Student) -> None:
    """Each camera learns from its first seven days, and later frames are then spoilt."""
    cases: list[tuple[bytes, LabelledFrame]] = []
    for camera in cameras:
        week = sorted({frame.day for frame in camera.frames})[:7]
        monitor = ViewMonitor(camera.frames[0].layout)
        for frame in (frame for frame in camera.frames if frame.day in week):
            monitor.inspect(recorded(decode_image(frame.read())), frame.local_time)
        later = [frame for frame in camera.frames if frame.day not in week]
        cases += [(monitor.save(), frame) for frame in random.Random(0).sample(later, SAMPLED)]
    for name, change in CHANGES.items():
        total: Counter[str] = Counter()
        for saved, frame in cases:
            pixels = change(decode_image(frame.read()))
            total += outcome(student, ViewMonitor(frame.layout, saved), pixels, frame, frame)
        print_outcome(name, total)


def outcome(
    student: Student,
    monitor: ViewMonitor,
    pixels: Pixels,
    frame: LabelledFrame,
    drawn_on: LabelledFrame,
) -> Counter[str]:
    view = monitor.inspect(pixels, frame.local_time)
    labelled, truth = ~np.isnan(frame.occupied), frame.occupied > 0.5
    wrong = (student.judge(pixels, view.layout) > 0.5) != truth
    unchecked = (student.judge(pixels, drawn_on.layout) > 0.5) != truth
    return Counter(
        {
            "frames": 1,
            view.fault.code if view.fault else "clear": 1,
            "spaces": labelled.sum(),
            "unknown": (labelled & view.hidden).sum(),
            "wrong": (labelled & wrong & ~view.hidden).sum(),
            "unchecked": (labelled & unchecked).sum(),
        }
    )


def print_outcome(name: str, total: Counter[str]) -> None:
    counts = (str(total[key]) for key in ("frames", "blind", "moved"))
    shares = (f"{total[key] / total['spaces']:.1%}" for key in ("unknown", "wrong", "unchecked"))
    print("|", " | ".join([name, *counts, *shares]), "|", flush=True)


def real_moves(camera: Camera, student: Student) -> None:
    for first in camera.frames:
        for frame in (frame for frame in camera.frames if frame is not first):
            monitor = ViewMonitor(first.layout)
            monitor.inspect(decode_image(first.read()), first.local_time)
            total = outcome(student, monitor, decode_image(frame.read()), frame, first)
            name = f"{first.local_time:%m-%d %H:%M} to {frame.local_time:%m-%d %H:%M}"
            pixels = decode_image(frame.read())
            redrawn = (student.judge(pixels, frame.layout) > 0.5) != (frame.occupied > 0.5)
            print_outcome(f"{name} (wrong with its own layout: {redrawn.mean():.1%})", total)


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    student = Student(BASE_STUDENT.read_bytes())
    print("| Camera | Order | Frames | Alarms | Spaces hidden | Largest shift | Which |")
    print("|---" * 7 + "|")
    for layout in sorted(data.glob("*/*/layout.json")):
        false_alarms(layout.parent)
    print("\n| Change | Frames | Blind | Moved | Unknown | Wrong | Wrong with no checks |")
    print("|---" * 7 + "|")
    made_faults(read_datasets([data / "pklot"]), student)
    real_moves(read_datasets([data / "as-published" / "pklot-moved"])[0], student)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
