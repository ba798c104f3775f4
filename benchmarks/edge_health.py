"""How often the view check cries wolf on real frames, and how often it misses a simulated fault.

python -m benchmarks.edge_health DATA
"""

import random
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels, decode_image, size_of
from parkstill_core.view.monitor import ViewMonitor
from tests.core.spoiling import POOR, UNREADABLE, part

START = datetime(2026, 3, 1, tzinfo=UTC)
WHOLE_VIEWS = ("pklot/pucpr", "pklot/ufpr05", "field/new-york", "field/ostrava")
LEARNT, SAMPLED = 12, 3
MOVES = {
    "shifted 1%": {"dx": 0.01},
    "shifted 3%, a bay": {"dx": 0.03},
    "shifted 16%": {"dx": 0.16},
    "turned 2°": {"turn": 2},
    "turned 5°": {"turn": 5},
    "zoomed 10%": {"zoom": 1.1},
}


def read(path: Path) -> Pixels:
    return decode_image(path.read_bytes())


def camera(folder: Path) -> tuple[Layout, list[Path]]:
    # Ostrava's names start with the light, and end with their place in the set.
    paths = sorted(folder.glob("frames/*"), key=lambda path: path.name.lstrip("darky-"))
    return read_layout(folder / "layout.json"), paths


def hour(number: float) -> datetime:
    return START + timedelta(hours=number)


def warped(frame: Pixels, dx: float = 0, turn: float = 0, zoom: float = 1) -> Pixels:
    width, height = size_of(frame)
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), turn, zoom)
    matrix[0, 2] += dx * width
    moved = cv2.warpAffine(frame, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)
    return np.asarray(moved, np.uint8)


def false_alarms(folder: Path, shuffles: int) -> None:
    """Each order is a new camera, and they all share one decoding where the frames are few."""
    layout, paths = camera(folder)
    kept = {path: read(path) for path in paths} if len(paths) < 30 else {}
    orders = [paths, *(random.Random(seed).sample(paths, len(paths)) for seed in range(shuffles))]
    alarms, hidden = [], []
    for order in orders:
        monitor = ViewMonitor(layout)
        frames = (kept[path] if kept else read(path) for path in order)
        views = [monitor.inspect(frame, hour(at)) for at, frame in enumerate(frames)]
        alarms.append(sum(view.fault is not None for view in views))
        hidden.append(np.mean([view.hidden for view in views if not view.fault]))
    print(f"| {folder.name} | {len(paths)} | {len(orders)} | {max(alarms)} | {max(hidden):.2%} |")


def simulated_faults(data: Path) -> None:
    """Each camera learns from a few frames, and others are then spoilt or moved."""
    totals: dict[str, Counter[str]] = {name: Counter() for name in (*POOR, *UNREADABLE, *MOVES)}
    seed = 0
    for name in WHOLE_VIEWS:
        layout, paths = camera(data / name)
        chosen = random.Random(1).sample(paths, LEARNT + SAMPLED)
        learnt = ViewMonitor(layout)
        for at, path in enumerate(chosen[:LEARNT]):
            learnt.inspect(read(path), hour(at))
        saved = learnt.save()
        for frame in map(read, chosen[LEARNT:]):
            for change, total in totals.items():
                seed += 1
                under = np.full(len(layout.spaces), float(change in UNREADABLE))
                if change in MOVES:
                    picture = warped(frame, **MOVES[change])
                else:
                    spoil = (POOR | UNREADABLE)[change]
                    picture = spoil(frame, np.random.default_rng(seed))
                    if share := spoil.keywords.get("share"):
                        under = spoilt_shares(frame, layout, seed, share)
                monitor = ViewMonitor(layout, saved)
                alone, view = monitor.inspect_alone(picture), monitor.inspect(picture, hour(LEARNT))
                total[view.fault.code if view.fault else "clear"] += 1
                for key, spaces in (("under", under > 0.75), ("outside", under < 0.25)):
                    total[key] += spaces.sum()
                    total[f"{key} alone"] += alone.hidden[spaces].sum()
                    total[f"{key} known"] += view.hidden[spaces].sum()
    for change, total in totals.items():
        shares = [
            f"{total[f'{key} {how}'] / total[key]:.1%}" if total[key] else ""
            for key, how in (("under", "alone"), ("under", "known"), ("outside", "known"))
        ]
        print(f"| {change} | {total['blind']} | {total['moved']} | {' | '.join(shares)} |")


def spoilt_shares(frame: Pixels, layout: Layout, seed: int, share: float) -> np.ndarray:
    weights = part(frame, np.random.default_rng(seed), share)
    boxes = (cv2.boundingRect(one.clip(0).astype(int)) for one in layout.polygons(size_of(frame)))
    return np.array([weights[y : y + high, x : x + wide].mean() for x, y, wide, high in boxes])


def slow_turn(folder: Path) -> None:
    layout, paths = camera(folder)
    monitor, judged = ViewMonitor(layout), 0.0
    for at, path in enumerate(paths[:24]):
        if not monitor.inspect(warped(read(path), turn=at / 4), hour(6 * at)).fault:
            judged = at / 4
    print(f"{folder.name}, turning 1° a day for six days, is last judged at {judged}°")


def real_moves(folder: Path) -> None:
    for first, second in permutations(sorted(folder.glob("*.jpg")), 2):
        monitor = ViewMonitor(read_layout(first.with_suffix(".xml")))
        monitor.inspect(read(first), START)
        view = monitor.inspect(read(second), hour(1))
        print(first.stem, "to", second.stem, view.fault.code if view.fault else view.shift)


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    print("| Change | Blind | Moved | Spoilt, alone | Spoilt, known view | Readable |")
    simulated_faults(data)
    for name in WHOLE_VIEWS:
        slow_turn(data / name)
    real_moves(data / "as-published" / "pklot-moved")
    print("| Camera | Frames | Orders | Most alarms | Most spaces hidden |")
    for name in WHOLE_VIEWS:
        false_alarms(data / name, shuffles=10 if "ostrava" in name else 2)
    for folder in sorted(data.glob("cnr-ext/*/")):
        false_alarms(folder, shuffles=0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
