"""Drawn flights, and running the two commands in this process."""

import csv
import io

import cv2
import numpy as np
from PIL import Image
from typer.testing import CliRunner

from parkstill_pads.search import Box


def ground(size_wh=(640, 360), seed=0):
    random = np.random.default_rng(seed)
    patches = cv2.resize(random.integers(90, 130, (9, 16, 3), np.uint8), size_wh)
    return patches + random.integers(0, 12, (*size_wh[::-1], 1), np.uint8)


def with_pad(centre=(400, 150), radius=50, size_wh=(640, 360), seed=0):
    """A ring and a cross on a white board, and the ring's box."""
    frame, (x, y) = ground(size_wh, seed), centre
    board, stroke, arm = round(1.35 * radius), round(radius / 5), round(0.4 * radius)
    cv2.rectangle(frame, (x - board, y - board), (x + board, y + board), (235,) * 3, -1)
    cv2.circle(frame, centre, radius, (30,) * 3, -1, cv2.LINE_AA)
    cv2.circle(frame, centre, radius - stroke, (235,) * 3, -1, cv2.LINE_AA)
    for lean in (arm, -arm):
        cv2.line(frame, (x - arm, y - lean), (x + arm, y + lean), (30,) * 3, stroke, cv2.LINE_AA)
    box = Box(x - radius, y - radius, x + radius + 1, y + radius + 1)
    return frame, box.within(Box(0, 0, *size_wh))


def with_disc(seed):
    """Another kind of pad, which only colour tells from the ground: an orange disc, and its box."""
    random = np.random.default_rng(seed)
    frame, radius = ground((320, 180), seed), int(random.integers(18, 36))
    x, y = random.integers(40, (280, 140)).tolist()
    cv2.circle(frame, (x, y), radius, (240, 80, 10), -1, cv2.LINE_AA)
    return frame, Box(x - radius, y - radius, x + radius + 1, y + radius + 1)


def save(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame).save(path)
    return path


def disc_flight(folder, seeds):
    rows = ["frame,x_min,y_min,x_max,y_max"]
    for seed in seeds:
        frame, box = with_disc(seed)
        rows.append(",".join([save(folder / f"{seed}.png", frame).name, *map(str, box)]))
    save(folder / "bare.png", ground((320, 180), seeds[0]))
    (folder / "truth.csv").write_text("\n".join([*rows, "bare.png,,,,"]))
    return folder


def run(app, *arguments):
    result = CliRunner().invoke(app, ["pad", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def rows_of(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))
