"""What masking changes on real cameras: the models' answers, the view check, and the bytes sent.

python -m benchmarks.masking DATA
"""

import random
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from benchmarks.edge_health import LEARNT, MOVES, WHOLE_VIEWS, camera, hour, warped
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.files import read_layout
from parkstill_core.layouts.layout import Area, Layout
from parkstill_core.media.images import Pixels, decode_image, encode_jpeg
from parkstill_core.pipeline import Pipeline
from parkstill_core.privacy.judging import IntactJudge
from parkstill_core.privacy.masking import mask_frame, spaces_to_keep
from parkstill_core.privacy.regions import readable_spaces
from parkstill_core.privacy.stamps import stamp_of
from parkstill_core.view.monitor import ViewCheck, ViewMonitor
from parkstill_core.wire.status import is_firm
from parkstill_learning.datasets import read_datasets
from parkstill_learning.teacher import load_teacher
from tests.core.spoiling import POOR, UNREADABLE

TEACHERS_FRAMES = 12
# Two corners, a tenth of the picture together.
BLACKOUT: list[Area] = [
    [(0, 0), (0.25, 0), (0.25, 0.2), (0, 0.2)],
    [(0.75, 0), (1, 0), (1, 0.2), (0.75, 0.2)],
]


@dataclass
class Run:
    """One way of judging a camera's frames, and what came of each."""

    pipeline: Pipeline
    answers: list[np.ndarray] = field(default_factory=list)
    alarms: int = 0

    def see(self, frame: Pixels, number: int) -> ViewCheck:
        seen = self.pipeline.observe(frame, hour(number))
        self.answers.append(seen.occupied)
        self.alarms += seen.view.problem is not None
        return seen.view


def as_stored(data: bytes, frame: Pixels, layout: Layout) -> tuple[bytes, bytes]:
    """The frame as the agent sends it, and as the server then stores it."""
    sent = mask_frame(data, frame, layout, [])
    return sent, mask_frame(sent, decode_image(sent), layout, [])


def reencoded(data: bytes, frame: Pixels) -> bytes:
    """The frame saved as a masked one is, with a single pixel destroyed."""
    return mask_frame(data, frame, None, [[(0, 0)] * 3])


def compared(whole: list[np.ndarray], masked: list[np.ndarray], truth: np.ndarray) -> str:
    """Wrong and unknown, each with the change's 95% interval from resampling the frames."""
    known, cells = ~np.isnan(truth), []
    if not known.any():  # With no labels, only the unknown share can be told.
        known = np.ones_like(known)
    draws = np.random.default_rng(0).integers(len(truth), size=(2000, len(truth)))
    for count in (
        lambda occupied: is_firm(occupied) & (abs(occupied - truth) > 0.5),
        lambda occupied: ~is_firm(occupied) & known,
    ):
        before, after = (count(np.array(each)).sum(axis=1) for each in (whole, masked))
        labels = known.sum(axis=1)
        changes = (after - before)[draws].sum(axis=1) / labels[draws].sum(axis=1)
        low, high = 100 * np.percentile(changes, (2.5, 97.5))
        shares = (f"{100 * each.sum() / labels.sum():.2f}" for each in (before, after))
        cells.append(f"{' → '.join(shares)} ({low:+.2f} to {high:+.2f})")
    return " | ".join(cells)


def labelled(folder: Path) -> tuple[Layout, list[bytes], np.ndarray]:
    if not (folder / "truth.csv").exists():
        layout, paths = camera(folder)
        unlabelled = np.full((len(paths), len(layout.spaces)), np.nan)
        return layout, [path.read_bytes() for path in paths], unlabelled
    frames = read_datasets([folder])[0].frames
    return frames[0].layout, [f.read() for f in frames], np.array([f.occupied for f in frames])


def real_camera(folder: Path) -> str:
    layout, files, truth = labelled(folder)
    model, teacher = BASE_STUDENT.read_bytes(), load_teacher("default")
    judge = IntactJudge(Student(model).judge)
    whole, masked = Run(Pipeline(layout, Student(model).judge)), Run(Pipeline(layout, judge))
    taught = sorted(random.Random(0).sample(range(len(files)), TEACHERS_FRAMES))
    labels: tuple[list[np.ndarray], list[np.ndarray]] = [], []
    sizes: Counter[str] = Counter()
    for number, data in enumerate(files):
        frame = decode_image(data)
        view = whole.see(frame, number)
        sent, stored = as_stored(data, frame, spaces_to_keep(view))
        judge.intact, after = stamp_of(stored).intact, decode_image(stored)
        masked.see(after, number)
        sizes.update(whole=len(data), sent=len(sent))
        if number in taught:
            for answers, picture in zip(labels, (frame, after), strict=True):
                answers.append(teacher.for_camera()(picture, view.layout))
    student = compared(whole.answers, masked.answers, truth)
    saved = 1 - sizes["sent"] / sizes["whole"]
    return (
        f"| {folder.name} | {len(files)} | {student} | {whole.alarms} → {masked.alarms} "
        f"| {sizes['whole'] / len(files) / 1000:.0f} | {saved:.0%} "
        f"| {compared(*labels, truth[taught])} |"
    )


def untouched_files(data: Path) -> None:
    """The only frames that are as their cameras wrote them."""
    sizes: Counter[str] = Counter()
    seconds, paths = [], sorted(data.glob("as-published/pklot*/*.jpg"))
    for path in paths:
        file, layout = path.read_bytes(), read_layout(path.with_suffix(".xml"))
        frame, began = decode_image(file), time.process_time()
        sent = mask_frame(file, frame, layout, [])
        seconds.append(time.process_time() - began)
        sizes.update(whole=len(file), sent=len(sent), saved_again=len(reencoded(file, frame)))
    print(
        f"{len(paths)} untouched frames of {sizes['whole'] / len(paths) / 1000:.0f} KB: "
        f"{1 - sizes['sent'] / sizes['whole']:.0%} saved, "
        f"{1 - sizes['saved_again'] / sizes['whole']:.0%} by the encoding alone, "
        f"{1000 * np.median(seconds):.0f} ms each"
    )


def simulated_faults(data: Path) -> None:
    """Whether the view check gives the same verdict on a spoilt or moved frame once masked."""
    ways = {"masked": [], "masked, with a blackout": BLACKOUT}
    totals: dict[str, Counter[str]] = {way: Counter() for way in ways}
    for name in WHOLE_VIEWS:
        layout, paths = camera(data / name)
        *learnt, last = (path.read_bytes() for path in random.Random(1).sample(paths, LEARNT + 1))
        frame = decode_image(last)
        changed = [warped(frame, **move) for move in MOVES.values()]
        changed += [
            spoil(frame, np.random.default_rng(0)) for spoil in (POOR | UNREADABLE).values()
        ]
        files = [*learnt, *map(encode_jpeg, changed)]
        views = checked(layout, files)
        for way, areas in ways.items():
            masked = [
                mask_frame(file, decode_image(file), spaces_to_keep(view), areas)
                for file, view in zip(files, views, strict=True)
            ]
            tried = zip(views, checked(layout, masked), masked, strict=True)
            for before, after, file in list(tried)[LEARNT:]:
                codes = (view.fault.code if view.fault else "clear" for view in (before, after))
                judged = ~after.hidden & readable_spaces(after.layout, stamp_of(file).intact)
                totals[way][" → ".join(codes)] += 1
                totals[way]["hidden spaces"] += int(before.hidden.sum())
                totals[way]["of those, judged"] += int((before.hidden & judged).sum())
    for way, total in totals.items():
        print(f"{way}: {dict(total)}")


def checked(layout: Layout, files: list[bytes]) -> list[ViewCheck]:
    """Learns the view from the first files, and checks each of the others against it alone."""
    monitor = ViewMonitor(layout)
    views = [
        monitor.inspect(decode_image(file), hour(at)) for at, file in enumerate(files[:LEARNT])
    ]
    saved = monitor.save()
    later = (
        ViewMonitor(layout, saved).inspect(decode_image(f), hour(LEARNT)) for f in files[LEARNT:]
    )
    return [*views, *later]


def main(data: Path) -> None:
    cv2.setNumThreads(1)
    untouched_files(data)
    simulated_faults(data)
    print("| Camera | Frames | Student wrong % | Unknown % | Alarms | KB | Saved ", end="")
    print("| Teacher wrong % | Unknown % |")
    for name in WHOLE_VIEWS:
        print(real_camera(data / name))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
