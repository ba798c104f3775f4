"""Wrong and unknown statuses at night and through a bad lens, on cameras that no model has seen.

python -m benchmarks.poor_light DATA [STUDENT.onnx]

Each frame goes through the pipeline on its own, as in `classify`. Spoilt frames are also shown to a
pipeline that has seen the camera's clean ones, as an agent's has.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from benchmarks.timing import print_table
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import decode_image
from parkstill_core.pipeline import Pipeline
from parkstill_core.wire.status import is_firm
from parkstill_learning.datasets import read_datasets
from parkstill_learning.evaluation.scores import score
from parkstill_learning.teacher import load_teacher
from tests.core.spoiling import POOR, UNREADABLE

SHARES = ["Wrong", "Unknown", "Empty found", "Occupied found"]
NOON = datetime(2026, 3, 1, 12)


def cells(answers, truth):
    scores = score(np.nan_to_num(np.concatenate(answers), nan=0.5), np.concatenate(truth))
    shares = (scores.wrong, scores.unknown, scores.empty_found, scores.occupied_found)
    return [scores.labels, *("-" if share is None else f"{share:.1%}" for share in shares)]


def alone(judge, layout, pictures):
    pipeline = Pipeline(layout, judge)
    return [pipeline.observe_alone(picture).occupied for picture in pictures]


def real_rows(data, judges):
    (ostrava,), (slush,) = (read_datasets([data / "field" / name]) for name in ("ostrava", "slush"))
    sets = {
        "Ostrava by day": [f for f in ostrava.frames if f.name.startswith("day")],
        "Ostrava in the dark": [f for f in ostrava.frames if f.name.startswith("dark")],
        "Slush": slush.frames,
    }
    for name, frames in sets.items():
        for model, judge in judges.items():
            answers = alone(judge, frames[0].layout, (decode_image(f.read()) for f in frames))
            yield [name, model, *cells(answers, [f.occupied for f in frames])]


def new_york_row(data, judges):
    """With no true labels, the student is scored against the teacher's firm answers."""
    folder = data / "field" / "new-york"
    layout, shots = read_layout(folder / "layout.json"), folder_shots(folder / "frames")
    nights = [shot.pixels() for shot in shots if not 7 <= shot.captured_at.hour < 17]
    teacher, student = (alone(judges[name], layout, nights) for name in ("Teacher", "Base student"))
    labels = [np.where(is_firm(answers), answers, np.nan) for answers in teacher]
    return ["New York's nights, against the teacher", "Base student", *cells(student, labels)]


def spoilt_rows(data, judge, spoilers, total):
    (camera,) = read_datasets([data / "field" / "ostrava"])
    frames = [frame for frame in camera.frames if frame.name.startswith("day")]
    layout, clean = frames[0].layout, [decode_image(frame.read()) for frame in frames]
    watched = Pipeline(layout, judge)
    for day, picture in enumerate(clean):
        watched.observe(picture, NOON + timedelta(days=day))
    truth, lone, followed = [frame.occupied for frame in frames], [], []
    for name, spoil in spoilers.items():
        random = np.random.default_rng(0)
        for picture in (spoil(picture, random) for picture in clean):
            lone += alone(judge, layout, [picture])
            resumed = Pipeline(layout, judge, saved=watched.save())
            followed.append(resumed.observe(picture, NOON + timedelta(days=20)).occupied)
        last = np.s_[-len(frames) :]
        yield [name, *cells(lone[last], truth), *cells(followed[last], truth)[1:3]]
    truth *= len(spoilers)
    yield [total, *cells(lone, truth), *cells(followed, truth)[1:3]]


def main(data, student=BASE_STUDENT):
    judge = Student(student.read_bytes()).judge
    judges = {"Teacher": load_teacher(threads=1).judge, "Base student": judge}
    print_table(
        ["Frames", "Model", "Labels", *SHARES],
        [*real_rows(data, judges), new_york_row(data, judges)],
    )
    print_table(
        ["Simulated", "Labels", *SHARES, "Wrong, view known", "Unknown, view known"],
        [
            *spoilt_rows(data, judge, POOR, "All poor frames"),
            *spoilt_rows(data, judge, UNREADABLE, "All unreadable frames"),
        ],
    )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
