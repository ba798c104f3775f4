"""Whole commands, from start to exit, on a simulated camera and on one with ten times the frames.

python -m benchmarks.commands
"""

import subprocess
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.images import encode_jpeg
from tests.servers import command

COMMANDS = (
    "parkstill --help",
    "parkstill-edge --help",
    "parkstill-edge classify frames --layout layout.json",
    "parkstill-edge pad detect frames",
    "parkstill classify frames --layout layout.json",
    "parkstill evaluate .",
    "parkstill distill frames --layout layout.json --days 4 --out student.onnx",
)


def write_camera(folder, per_day):
    lot = SimulatedLot(seed=7)
    step = timedelta(hours=12) / per_day
    times = [datetime(2025, 6, day, 7) + n * step for day in range(1, 5) for n in range(per_day)]
    (folder / "frames").mkdir(parents=True)
    (folder / "layout.json").write_text(lot.layout.model_dump_json())
    rows = ["frame,space_id,status"]
    for at, (frame, truth) in zip(times, lot.frames(times), strict=True):
        name = f"{at:%Y-%m-%d_%H_%M_%S}.jpg"
        (folder / "frames" / name).write_bytes(encode_jpeg(frame))
        rows += [
            f"{name},{space_id},{'occupied' if occupied else 'empty'}"
            for space_id, occupied in zip(lot.layout.space_ids, truth, strict=True)
        ]
    (folder / "truth.csv").write_text("\n".join(rows))


def seconds(line, folder):
    program, *arguments = line.split()
    start = time.perf_counter()
    subprocess.run([command(program), *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    with tempfile.TemporaryDirectory() as root:
        folders = [Path(root) / "small", Path(root) / "large"]
        for folder, per_day in zip(folders, (8, 80), strict=True):
            write_camera(folder, per_day)
        print("| Command | 32 frames | 320 frames |\n|---|---|---|")
        for line in COMMANDS:
            name = line.partition(" frames")[0].removesuffix(" .")
            print(f"| `{name}` |", *(f"{seconds(line, folder):.1f} s |" for folder in folders))


if __name__ == "__main__":
    main()
