"""How well spaces are found on cameras that the finder never saw, and what that costs.

python benchmarks/finding.py DATA [cameras | pictures | cost | loop]...

`loop` needs a teacher and a base student that never saw PKLot, and trains them unless `--models`
names a folder that holds teacher-default.safetensors and student-default.safetensors.
"""

import argparse
import resource
import tempfile
import time
from datetime import datetime, timedelta
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_core.pipeline import Pipeline
from parkstill_learning.datasets import read_datasets
from parkstill_learning.evaluation.scores import score
from parkstill_learning.finding.finder import load_finder
from parkstill_learning.finding.footage import choose_shots, find_in_shots
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.shapes import area, shared_area
from parkstill_learning.footage_labels import label_footage
from parkstill_learning.gate.labels import check_labels
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.teacher import load_teacher
from parkstill_learning.weights import read_weights

CAMERAS = ("pklot/pucpr", "pklot/ufpr05", "field/ostrava")
MATCH = 0.25


def ious(found, published):
    """(found, published) intersections over unions."""
    hulls = [cv2.convexHull(outline.astype(np.float32))[:, 0] for outline in published]
    shared = np.array([[shared_area(a, b) for b in hulls] for a in found]).reshape(-1, len(hulls))
    return shared / (np.add.outer([area(a) for a in found], [area(b) for b in hulls]) - shared)


def compare(proposal, layout, touching=0.1):
    """The IoUs and confidences of the spaces found among the published rows.

    Those rows are the outlines and any gap narrower than a space between them. Publishers leave
    much of a lot undrawn, so what is found elsewhere cannot be scored. A space whose centre is
    elsewhere still counts if it overlaps a published one by an IoU of `touching`.
    """
    published = layout.polygons(proposal.image_size)
    rows = np.zeros(proposal.image_size[::-1], np.uint8)
    for outline in published:
        cv2.fillPoly(rows, [outline.round().astype(np.int32)], 1)
    side = round(np.median([area(outline) for outline in published]) ** 0.5)
    rows = cv2.morphologyEx(rows, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    overlaps = ious([space.polygon for space in proposal.spaces], published)
    centres = [space.polygon.mean(axis=0).astype(int) for space in proposal.spaces]
    among = np.array([rows[y, x] for x, y in centres], bool) | (overlaps.max(axis=1) >= touching)
    return overlaps[among], np.array([space.confidence for space in proposal.spaces])[among]


def average_precision(comparisons, least):
    """The area under the interpolated precision-recall curve, with matches at an IoU of `least`."""
    ranked = []
    for overlaps, confidences in comparisons:
        free = np.ones(overlaps.shape[1])
        for index in np.argsort(-confidences, kind="stable"):
            best = (overlaps[index] * free).argmax()
            hit = overlaps[index, best] * free[best] >= least
            free[best] *= not hit
            ranked.append((confidences[index], hit))
    hits = np.array([hit for _, hit in sorted(ranked, key=lambda pair: -pair[0])], bool)
    precision = np.maximum.accumulate((hits.cumsum() / np.arange(1, len(hits) + 1))[::-1])[::-1]
    return precision[hits].sum() / sum(overlaps.shape[1] for overlaps, _ in comparisons)


def report(name, comparisons):
    """Each found space claims the published one that it overlaps most, if by `MATCH` or more."""
    claims = np.concatenate(
        [
            np.bincount(each.argmax(axis=1)[each.max(axis=1) >= MATCH], minlength=each.shape[1])
            for each, _ in comparisons
        ]
    )
    found = sum(len(overlaps) for overlaps, _ in comparisons)
    once, wrong = (claims == 1).sum(), found - (claims > 0).sum()
    ap25, ap50 = (100 * average_precision(comparisons, least) for least in (0.25, 0.5))
    print(
        f"{name}: {once} of {len(claims)} found once ({once / len(claims):.1%}), "
        f"{wrong} of {found} false or doubled ({wrong / max(1, found):.1%}), "
        f"AP25 {ap25:.1f}, AP50 {ap50:.1f}",
        flush=True,
    )


@cache
def finder():
    return load_finder(threads=1)


@cache
def proposal_for(folder):
    return find_in_shots(choose_shots(folder / "frames"), finder())[0]


def cameras(data):
    for name in CAMERAS:
        (camera,) = read_datasets([data / name])
        proposal = proposal_for(data / name)
        published = camera.frames[0].layout
        report(f"{name}, {proposal.frames} frames", [compare(proposal, published)])
        report("  without those that only touch a row", [compare(proposal, published, MATCH)])


def pictures(data):
    (camera,) = read_datasets([data / "acpds/valid"])
    seen = [(frame, finder().detect(decode_image(frame.read()))) for frame in camera.frames]
    comparisons = [compare(propose([(f.local_time, found)]), f.layout) for f, found in seen]
    report(f"acpds/valid, {len(seen)} single pictures", comparisons)


def cost(data):
    """A week of 4K frames, one every five minutes, made of PUCPR's enlarged."""
    with tempfile.TemporaryDirectory() as name:
        sources, week = Path(name), Path(name) / "week"
        week.mkdir()
        shots = choose_shots(data / CAMERAS[0] / "frames")
        for index, shot in enumerate(shots):
            large = encode_jpeg(cv2.resize(shot.pixels(), (3840, 2160)))
            (sources / f"{index}.jpg").write_bytes(large)
        for index in range(count := 7 * 288):
            moment = datetime(2025, 3, 3) + timedelta(minutes=5 * index)
            source = sources / f"{index * len(shots) // count}.jpg"
            (week / f"{moment:%Y-%m-%d_%H_%M_%S}.jpg").hardlink_to(source)
        start = time.process_time()
        proposal, _ = find_in_shots(choose_shots(week), finder())
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{count} frames in 4K: {len(proposal.spaces)} spaces, "
        f"{time.process_time() - start:.0f} s of CPU, {peak_mb:.0f} MB at most"
    )


def loop(data, models, days=7):
    """Trains a student on the first days with each layout, and runs it as an agent does."""
    from parkstill_learning.catalogue import train_on_sources
    from parkstill_learning.system import TrainingOptions

    for kind in ("teacher", "student"):
        if not (path := models / f"{kind}-default.safetensors").is_file():
            sources = read_datasets([data / "cnr-ext", data / "acpds/train"])
            models.mkdir(exist_ok=True)
            path.write_bytes(
                train_on_sources(kind, "default", sources, TrainingOptions()).to_bytes()
            )
    teacher = load_teacher(str(models / "teacher-default.safetensors"), threads=1)
    for name in CAMERAS[:2]:
        (camera,) = read_datasets([data / name])
        first = [frame for frame in camera.frames if frame.day <= camera.days[days - 1]]
        later, published = camera.frames[len(first) :], first[0].layout
        found = proposal_for(data / name).layout()
        overlaps = ious(found.polygons(found.image_size), published.polygons(found.image_size))
        truth = np.array([frame.occupied for frame in later])
        truth[:, overlaps.max(axis=0) < MATCH] = np.nan
        for kind, layout, columns in (
            ("published", published, slice(None)),
            ("found", found, overlaps.argmax(axis=0)),
        ):
            student, gate = onboard(first, layout, teacher, models, days)
            agent = Pipeline(layout, student.judge)
            seen = [agent.observe(decode_image(f.read()), f.local_time) for f in camera.frames]
            answers = np.nan_to_num([each.occupied for each in seen[len(first) :]], nan=0.5)
            scores = score(answers[:, columns].ravel(), truth.ravel())
            print(
                f"{name}, {kind} outlines, {scores.labels} labels: {scores.accuracy:.2%} right "
                f"when forced to choose, {scores.wrong:.2%} wrong, {scores.unknown:.2%} unknown; "
                f"the gate {'passed' if gate.passed else 'refused'} it",
                flush=True,
            )


def onboard(frames, layout, teacher, models, days):
    """As `distill` does, but from the base student in `models`."""
    from parkstill_learning.catalogue import network_of, weights_of
    from parkstill_learning.distill import run_gate, teach
    from parkstill_learning.export import export_student
    from parkstill_learning.system import TrainingOptions

    network = network_of(read_weights(models / "student-default.safetensors"))
    with tempfile.TemporaryDirectory() as folder:
        for frame in frames:
            (Path(folder) / frame.name).write_bytes(frame.read())
        with label_footage(Path(folder), layout, teacher.for_camera(), days) as labelled:
            table = LabelTable(labelled)
            teach(network, "default", table, gate := check_labels(table), TrainingOptions())
            model = export_student(weights_of(network, "student", "default", ()))
            return Student(model), run_gate(model, table, gate)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("jobs", nargs="*")
    parser.add_argument("--models", type=Path, default=Path("without-pklot"))
    given = parser.parse_args()
    # The cost goes first, so that the peak memory is its own.
    jobs = {"cost": cost, "cameras": cameras, "pictures": pictures}
    jobs["loop"] = partial(loop, models=given.models)
    for job in given.jobs or jobs:
        jobs[job](given.data)
