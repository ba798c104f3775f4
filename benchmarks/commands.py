"""Every command that needs no server, from start to exit, on simulated inputs of four sizes.

python -m benchmarks.commands edge|pads|pad-training|teacher|training|experiment

Each cell is seconds on the clock, then of processor time.
"""

import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2

from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_pads.model_file import PAD_MODEL
from tests.core.scenes import write_video
from tests.pads.scenes import with_pad
from tests.servers import command


class Size(NamedTuple):
    frames: int = 32
    copies: int = 1
    """Of each space."""
    enlarged: int = 1


SIZES = {
    "32 frames": Size(),
    "320 frames": Size(frames=320),
    "300 spaces": Size(copies=10),
    "4K": Size(enlarged=4),
}
DAYS = 8  # The fewest that the experiment takes.
LOT = "lot/frames --layout lot/layout.json"
SOURCE = "--source lot/frames --layout lot/layout.json"
PARTS = {
    "edge": {
        "parkstill --help": "",
        "parkstill-edge --help": "",
        "parkstill layout convert": "lot/layout.json",
        "parkstill-edge check": SOURCE,
        "parkstill-edge bench": LOT,
        "parkstill-edge run --once": f"{SOURCE} --data-dir state",
        "parkstill-edge classify": LOT,
        "parkstill-edge classify lot.mp4": "--layout lot/layout.json",
        "parkstill-edge classify --annotate drawn": LOT,
        "parkstill-edge classify --annotate drawn.mp4": LOT,
    },
    "pads": {
        "parkstill-edge pad detect": "flight",
        "parkstill-edge pad detect flight.mp4": "",
        "parkstill-edge pad detect --annotate drawn.mp4": "flight",
        "parkstill pad evaluate": "flight",
        "parkstill pad export": f"{PAD_MODEL} --out out.onnx",
        "parkstill pad export --precision int8": f"{PAD_MODEL} --out out.onnx --calibrate flight",
        "parkstill pad precisions": "flight --calibrate flight",
    },
    "pad-training": {
        "parkstill pad label --crops 48": "flight --boxes few --out labelled",
        "parkstill pad train --steps 5": "flight",
        "parkstill pad ablate --steps 1": "flight --test few",
    },
    "teacher": {
        "parkstill classify": LOT,
        "parkstill evaluate": "lot",
        "parkstill evaluate --model student": "lot",
    },
    "training": {
        "parkstill distill --days 8": LOT,
        "parkstill teacher train --effort 0.001": "lot",
        "parkstill student train --effort 0.001": "lot",
    },
    "experiment": {
        "parkstill experiment --effort 0.001": (
            "lot other --student default --seeds 1 --sweep-seeds 0 --paper-crops 200"
        ),
    },
}


def saved(path, frame, enlarged):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode_jpeg(cv2.resize(frame, None, fx=enlarged, fy=enlarged)))
    return path.name


def write_lot(folder, size, days=DAYS, nudge=0):
    """Lots with the same outlines count as one, so a second lot needs a `nudge`."""
    lot, per_day = SimulatedLot(7 + nudge), size.frames // days
    times = [
        datetime(2025, 6, 1 + day, 7) + number * timedelta(hours=12) / per_day
        for day in range(days)
        for number in range(per_day)
    ]
    spaces = [
        space.model_copy(update={"id": f"{space.id}-{copy}"})
        for copy in range(size.copies)
        for space in shifted(lot.layout, (copy % 3 + nudge, copy // 3)).spaces
    ]
    rows = ["frame,space_id,status"]
    for at, (frame, truth) in zip(times, lot.frames(times), strict=True):
        name = saved(folder / "frames" / f"{at:%Y-%m-%d_%H_%M_%S}.jpg", frame, size.enlarged)
        rows += [
            f"{name},{space.id},{'occupied' if occupied else 'empty'}"
            for space, occupied in zip(spaces, truth * size.copies, strict=True)
        ]
    layout = Layout(image_size=lot.layout.image_size, spaces=spaces)
    (folder / "layout.json").write_text(layout.model_dump_json())
    (folder / "truth.csv").write_text("\n".join(rows))


def write_flight(folder, size):
    rows = ["frame,x_min,y_min,x_max,y_max"]
    for number in range(size.frames):
        frame, box = with_pad((200 + number, 250), 40 + number % 50, (960, 540), number)
        name = saved(folder / f"{number}.jpg", frame, size.enlarged)
        rows.append(",".join([name, *(str(edge * size.enlarged) for edge in box)]))
    (folder / "truth.csv").write_text("\n".join(rows))


def write_inputs(folder, size, part):
    if part.startswith("pad"):
        name, frames = "flight", folder / "flight"
        write_flight(frames, size)
        write_flight(folder / "few", Size(frames=4))
    else:
        name, frames = "lot", folder / "lot" / "frames"
        write_lot(folder / "lot", size)
        write_lot(folder / "other", Size(frames=4), days=2, nudge=1)
    if any(f"{name}.mp4" in line for line in PARTS[part]):
        pictures = (decode_image(path.read_bytes()) for path in sorted(frames.glob("*.jpg")))
        write_video(folder / f"{name}.mp4", pictures)


def measure(line, folder):
    """Seconds on the clock, and of processor time."""
    program, *arguments = line.split()
    start, before = time.perf_counter(), os.times()
    done = subprocess.run([command(program), *arguments], cwd=folder, capture_output=True)
    if done.returncode:
        sys.exit(f"{line} failed in {folder.name}: {done.stderr.decode()}")
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def main(part):
    sizes = {
        name: size for name, size in SIZES.items() if size.copies == 1 or not part.startswith("pad")
    }
    with tempfile.TemporaryDirectory() as root:
        for name, size in sizes.items():
            write_inputs(Path(root, name), size, part)
        print("| Command |", " | ".join(sizes), "|\n" + "|---" * (1 + len(sizes)) + "|")
        for line, rest in PARTS[part].items():
            times = (measure(f"{line} {rest}", Path(root, name)) for name in sizes)
            cells = (f"{clock:.1f} ({processor:.1f}) |" for clock, processor in times)
            print(f"| `{line}` |", *cells, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
