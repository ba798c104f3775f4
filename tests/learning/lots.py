"""A tiny drawn lot, whose labels a test can arrange at will."""

from datetime import datetime, timedelta

import cv2
import numpy as np

from parkstill_core.layouts.formats.drawing import box_corners
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import encode_jpeg
from parkstill_learning.labels.frames import LabelledFrame

SPACES = 10
MONDAY = datetime(2025, 3, 3)


def row_of(spaces=SPACES, top=0):
    outlines = [
        {"id": f"S{at}", "points": box_corners(32 * at, top, 32, 48)} for at in range(spaces)
    ]
    return Layout(image_size=(32 * SPACES, 64), spaces=outlines)


LAYOUT = row_of()


def draw(cars):
    """`cars` holds, for each space, 0 or a number that picks its car's looks."""
    random = np.random.default_rng([int(car) for car in cars])
    picture = random.normal(random.uniform(95, 125), 3, (64, 32 * SPACES, 3)).astype(np.uint8)
    for at, car in enumerate(cars):
        if car:
            colour = np.random.default_rng(int(car)).choice([20, 60, 190, 240], 3).tolist()
            cv2.rectangle(picture, (32 * at + 5, 5), (32 * at + 26, 43), colour, -1)
            cv2.rectangle(picture, (32 * at + 8, 13), (32 * at + 23, 20), (15, 20, 25), -1)
    return picture


def busy(moment):
    random = np.random.default_rng(moment.toordinal() * 24 + moment.hour)
    return random.integers(1, 1000, SPACES) * (random.random(SPACES) < 0.5)


def frame_at(moment, cars, layout=LAYOUT):
    occupied = (np.array(cars) > 0).astype(np.float32)[: len(layout.spaces)]
    name = f"{moment:%Y-%m-%d_%H_%M_%S}.jpg"
    return LabelledFrame(moment, layout, occupied, lambda: encode_jpeg(draw(cars)), name)


def week(cars_at=busy, days=7, hours=range(8, 18), layout=LAYOUT):
    moments = [MONDAY + timedelta(days=day, hours=hour) for day in range(days) for hour in hours]
    return [frame_at(moment, cars_at(moment), layout) for moment in moments]


def write_camera(folder, frames):
    (folder / "frames").mkdir(parents=True)
    (folder / "layout.json").write_text(frames[0].layout.model_dump_json())
    rows = ["frame,space_id,status"]
    for frame in frames:
        (folder / "frames" / frame.name).write_bytes(frame.read())
        for space, occupied in zip(frame.layout.space_ids, frame.occupied, strict=True):
            rows.append(f"{frame.name},{space},{'occupied' if occupied else 'empty'}")
    (folder / "truth.csv").write_text("\n".join(rows))
    return folder
