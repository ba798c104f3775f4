"""How well spaces are found on cameras that the finder never saw, and what that costs.

python benchmarks/finding.py DATA [cameras | pictures | cost | loop]...
"""

import resource
import sys
import tempfile
import time
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_learning.datasets import read_datasets
from parkstill_learning.finding.finder import load_finder
from parkstill_learning.finding.footage import choose_shots, find_in_shots
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.shapes import area, shared_area
from parkstill_learning.footage_labels import label_footage
from parkstill_learning.teacher import load_teacher

CAMERAS = ("pklot/pucpr", "pklot/ufpr05", "field/ostrava")
MATCH = 0.25


def ious(found, published):
    """(found, published) intersections over unions."""
    hulls = [cv2.convexHull(outline.astype(np.float32))[:, 0] for outline in published]
    shared = np.array([[shared_area(a, b) for b in hulls] for a in found]).reshape(-1, len(hulls))
    return shared / (np.add.outer([area(a) for a in found], [area(b) for b in hulls]) - shared)


def compare(proposal, layout):
    """The IoUs and confidences of the spaces found among the published rows.

    Those rows are the outlines and any gap narrower than a space between them. Publishers leave
    much of a lot undrawn, so what is found elsewhere cannot be scored.
    """
    published = layout.polygons(proposal.image_size)
    rows = np.zeros(proposal.image_size[::-1], np.uint8)
    for outline in published:
        cv2.fillPoly(rows, [outline.round().astype(np.int32)], 1)
    side = round(np.median([area(outline) for outline in published]) ** 0.5)
    rows = cv2.morphologyEx(rows, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    overlaps = ious([space.polygon for space in proposal.spaces], published)
    centres = [space.polygon.mean(axis=0).astype(int) for space in proposal.spaces]
    among = np.array([rows[y, x] for x, y in centres], bool) | (overlaps.max(axis=1) >= 0.1)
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
        report(f"{name}, {proposal.frames} frames", [compare(proposal, camera.frames[0].layout)])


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


def loop(data, name=CAMERAS[1], days=7):
    """Trains a student on the first days with each layout, and scores it on the later ones."""
    from parkstill_learning.distill import distill

    (camera,) = read_datasets([data / name])
    first = [frame for frame in camera.frames if frame.day <= camera.days[days - 1]]
    later = camera.frames[len(first) :]
    published = first[0].layout
    with tempfile.TemporaryDirectory() as folder:
        for frame in first:
            (Path(folder) / frame.name).write_bytes(frame.read())
        found = proposal_for(data / name).layout()
        overlaps = ious(found.polygons(found.image_size), published.polygons(found.image_size))
        matched = overlaps.max(axis=0) >= MATCH
        truth = np.array([frame.occupied for frame in later])
        teacher = load_teacher(threads=1)
        for kind, layout, columns in (
            ("published", published, slice(None)),
            ("found", found, overlaps.argmax(axis=0)),
        ):
            with label_footage(Path(folder), layout, teacher.for_camera(), days) as labelled:
                result = distill(labelled)
            if result.model is None:
                print(f"  {kind} outlines: refused: {result.gate.reason}")
                continue
            student = Student(result.model)
            answers = np.array([student.judge(decode_image(f.read()), layout) for f in later])
            scored = ~np.isnan(truth) & matched
            occupied, taken = answers[:, columns][scored], truth[scored] > 0.5
            wrong, sure = (occupied >= 0.5) != taken, np.abs(occupied - 0.5) >= 0.3
            print(
                f"  {kind} outlines, {scored.sum()} labels of {matched.sum()} matched spaces: "
                f"{1 - wrong.mean():.2%} right when forced to choose; at 0.8, "
                f"{(wrong & sure).mean():.2%} wrong and {1 - sure.mean():.2%} unknown",
                flush=True,
            )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    # The cost goes first, so that the peak memory is its own.
    jobs = {"cost": cost, "cameras": cameras, "pictures": pictures, "loop": loop}
    for job in sys.argv[2:] or jobs:
        jobs[job](Path(sys.argv[1]))
