"""How often the 95% interval holds the real accuracy, with true labels standing in for the person.

python -m benchmarks.spot_checks DATA

Two students answer every frame of CNRPark-EXT's five cameras: the base student, which has seen them
and is seldom wrong, and the paper's, which has not and is often wrong. Each draw picks its crops as
an agent does, and the server's own query works out the interval.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
from sqlalchemy import delete, insert

from benchmarks.timing import print_table
from parkstill_core.crop_sheets import draw_places
from parkstill_core.inference.smoothing import Smoother
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.images import decode_image
from parkstill_core.wire.crops import CropRequest, Purpose
from parkstill_core.wire.status import statuses_of
from parkstill_learning.datasets import read_datasets
from parkstill_learning.export import export_student
from parkstill_learning.weights import read_weights, shipped_path
from parkstill_server.backend import Backend
from parkstill_server.base.settings import Settings
from parkstill_server.sites.cameras import camera_by_pk
from parkstill_server.sites.life_cycle import add_camera
from parkstill_server.sites.lots import LotDetails, LotFilter, save_lot
from parkstill_server.spot_checks.accuracy import accuracy_of
from parkstill_server.spot_checks.agreement import JudgedDay, Record, find_fall, must_withhold
from parkstill_server.spot_checks.tables import spot_checks

DRAWS, GATE_DAYS = 200, 7
# Crops a day, the share of crops that are marked, and the share of days on which any is.
HABITS = {
    "12 a day, all marked": (12, 1, 1),
    "12 a day, a third marked": (12, 1 / 3, 1),
    "48 a day, marked on a quarter of the days": (48, 1, 1 / 4),
}


@dataclass
class Footage:
    """A camera's times, and (frames, spaces) statuses: the true ones, and each student's."""

    times: list
    truth: np.ndarray
    said: dict


def judge(camera, students):
    smoothers, said = defaultdict(Smoother), defaultdict(list)
    frames = sorted(camera.frames, key=lambda frame: frame.local_time)
    times = [frame.local_time.replace(tzinfo=UTC) for frame in frames]
    for frame, at in zip(frames, times, strict=True):
        pixels = decode_image(frame.read())
        for name, student in students.items():
            chances = smoothers[name].update(student.judge(pixels, frame.layout), at)
            said[name].append(statuses_of(chances))
    truth = np.array([statuses_of(frame.occupied) for frame in frames])
    return Footage(times, truth, {name: np.array(each) for name, each in said.items()})


def real_accuracy(footages, student):
    said, truth = (
        np.concatenate([each.ravel() for each in arrays])
        for arrays in zip(*((f.said[student], f.truth) for f in footages), strict=True)
    )
    return (said == truth)[(said != "unknown") & (truth != "unknown")].mean()


def draw(footage, seed, per_day):
    """Gives the frame and the place of each crop that an agent would send."""
    request = CropRequest(seed=seed, checks_per_day=per_day, for_training=False)
    return [
        (frame, place)
        for frame, pair in enumerate(pairwise(footage.times), 1)
        for place in draw_places(request, Purpose.CHECK, *pair, footage.truth.shape[1])
    ]


def check_rows(footages, crops, student, habit, random):
    per_day, marked_share, days_share = habit
    days = sorted({at.date() for footage in footages.values() for at in footage.times})
    marked_days = random.sample(days, round(days_share * len(days)))
    for pk, footage in footages.items():
        for frame, place in crops[pk]:
            at, truth = footage.times[frame], str(footage.truth[frame, place])
            is_marked = at.date() in marked_days and random.random() < marked_share
            yield {
                "camera_pk": pk,
                "taken_at": int(at.timestamp()),
                "place": place,
                "local_day": at.date(),
                "month": f"{at:%Y-%m}",
                "weight": footage.truth.shape[1] / per_day,
                "status": str(footage.said[student][frame, place]),
                "mark": truth.replace("unknown", "cannot_tell") if is_marked else None,
            }


def falls(footage, crops, student):
    """Whether agreement ever falls, and statuses are ever withheld. The first week is the gate."""
    said, truth = footage.said[student], footage.truth
    known, unknown = truth != "unknown", said == "unknown"
    kinds = np.stack([known, known & ~unknown & (said != truth), known & unknown], axis=-1)
    days = np.array([at.date() for at in footage.times])
    is_early = days <= np.unique(days)[GATE_DAYS - 1]
    labels, *misses = kinds[is_early].sum(axis=(0, 1))
    counts = defaultdict(int)
    for frame, place in crops:
        if not is_early[frame] and known[frame, place]:
            counts[days[frame]] += kinds[frame, place].astype(int)
    judged = [JudgedDay(day, *each) for day, each in sorted(counts.items(), reverse=True)]
    records = [Record(judged[at:], *np.divide(misses, labels)) for at in range(len(judged))]
    return any(map(find_fall, records)), any(must_withhold(each, False) for each in records)


def measure(connection, footages, students):
    scopes = {pk: (camera_by_pk(connection, pk), [each]) for pk, each in footages.items()}
    scopes["lot"] = LotFilter(), list(footages.values())
    real = {(s, key): real_accuracy(own, s) for s in students for key, (_, own) in scopes.items()}
    held, found, alarms = Counter(), defaultdict(list), 0
    for seed in range(DRAWS):
        crops = {
            per_day: {pk: draw(each, f"{seed}-{pk}", per_day) for pk, each in footages.items()}
            for per_day in {habit[0] for habit in HABITS.values()}
        }
        # The paper's student would not pass the gate, and so has no figure to fall from.
        alarms += np.sum([falls(footages[pk], crops[12][pk], "Base") for pk in footages], axis=0)
        for student in students:
            for name, habit in HABITS.items():
                rows = check_rows(footages, crops[habit[0]], student, habit, Random(seed))
                connection.execute(delete(spot_checks))
                fixed = insert(spot_checks).values(release=1, night=False, turn=0)
                connection.execute(fixed, list(rows))
                for key, (chosen, _) in scopes.items():
                    row = accuracy_of(connection, chosen).rows[0]
                    low, high = row["accuracy_low"], row["accuracy_high"]
                    held[student, name, key] += low <= round(real[student, key], 4) <= high
                    found[student, name, key == "lot"].append((row["marked"], 100 * (high - low)))

    def cells(student, name):
        own = [held[student, name, pk] for pk in footages]
        (marks, width), (_, lot_width) = (np.median(found[student, name, x], 0) for x in (0, 1))
        counts = f"{min(own)} to {max(own)}", f"{width:.1f}", held[student, name, "lot"]
        return [student, name, marks, *counts, f"{lot_width:.1f}"]

    print_table(
        ["Student", "Crops", "Marks a camera", "Held, a camera", "Width", "Held, the lot", "Width"],
        [cells(student, name) for student in students for name in HABITS],
    )
    for student in students:
        own = ", ".join(f"{real[student, key]:.2%}" for key in scopes)
        print(f"{student}: real accuracy by camera, and of the lot: {own}")
    print(f"The base student's agreement fell in {alarms[0]} of {DRAWS * len(footages)} runs")
    print(f"Its statuses were withheld in {alarms[1]}")


def main(data):
    paper = export_student(read_weights(shipped_path("student", "paper-custom")))
    students = {"Base": Student(BASE_STUDENT.read_bytes()), "The paper's": Student(paper)}
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Backend.prepared(Settings(data_dir=Path(folder)))) as backend,
        backend.database.write() as connection,
    ):
        save_lot(connection, "lot", LotDetails(name="lot", timezone="UTC"))
        footages = {
            add_camera(connection, str(number), "lot", GATE_DAYS): judge(camera, students)
            for number, camera in enumerate(read_datasets([data / "cnr-ext"]))
        }
        measure(connection, footages, students)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
