"""Scoring any teacher or student on labelled data."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel
from rich.markup import escape
from rich.table import Table

from parkstill_core.errors import InputError
from parkstill_core.inference.judge import Judge
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels, decode_image, size_of
from parkstill_core.text.console import track, warn
from parkstill_core.wire.status import Probabilities
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.evaluation.mistakes import Mistakes
from parkstill_learning.evaluation.scores import Scores, score
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.names import STUDENTS
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_learning.weights import read_weights, shipped_path

_TEACHERS = {"teacher": "default", "paper-teacher": "paper"}
MODEL_NAMES = (*_TEACHERS, "student", *STUDENTS[1:])
_COLUMNS = {
    "wrong": "wrong",
    "unknown": "unknown",
    "empty_found": "empty\nfound",
    "occupied_found": "occupied\nfound",
    "accuracy": "forced\naccuracy",
    "calibration_error": "calibration\nerror",
}


class Evaluation(BaseModel):
    model: str
    cameras: dict[str, Scores]
    overall: Scores
    trained_on: list[str]
    """The scored cameras that the model has seen in training."""

    def table(self) -> Table:
        table = Table(
            "camera",
            "labels",
            *_COLUMNS.values(),
            title=escape(self.model),
            box=None,
            collapse_padding=True,
        )
        for name, scores in (*self.cameras.items(), ("all", self.overall)):
            shares = (getattr(scores, field) for field in _COLUMNS)
            cells = ("-" if share is None else f"{share:.2%}" for share in shares)
            table.add_row(escape(name), str(scores.labels), *cells)
        return table


def teachers_model_name(teacher: str) -> str:
    """The name here of what `--teacher` chose."""
    return {name: model for model, name in _TEACHERS.items()}.get(teacher, teacher)


def _load_model(name: str, backbone_dir: Path | None) -> Teacher | Student:
    if name in _TEACHERS:
        return load_teacher(_TEACHERS[name], backbone_dir=backbone_dir)
    path = Path(name)
    if name in MODEL_NAMES:
        path = BASE_STUDENT if name == "student" else shipped_path("student", name)
    if not path.is_file():
        raise InputError(f"{name} is neither a file nor one of {', '.join(MODEL_NAMES)}")
    if path.suffix == ".onnx":
        return Student(path.read_bytes())
    weights = read_weights(path)
    if weights.card.kind == "teacher":
        return load_teacher(str(path.resolve()), backbone_dir=backbone_dir)
    from parkstill_learning.export import export_student  # The one case that needs torch.

    return Student(export_student(weights, backbone_dir))


def evaluate(
    model_name: str,
    cameras: Sequence[LabelledCamera],
    from_day: int = 1,
    backbone_dir: Path | None = None,
) -> tuple[Evaluation, Mistakes]:
    """Scores one of `MODEL_NAMES`, a student's ONNX file, or a weights file of either kind."""
    if short := [camera for camera in cameras if len(camera.days) < from_day]:
        problem = (
            f"{short[0].name} has no day {from_day}: its frames are of {len(short[0].days)}, "
            "going by their names or else their files' times"
        )
        if len(short) == len(cameras):
            raise InputError(problem)
        warn(f"skipped {len(short)} of the cameras. {problem}")
    model, mistakes = _load_model(model_name, backbone_dir), Mistakes()
    scored: dict[str, Scores] = {}
    pairs = []
    for camera in cameras:
        own = [np.empty((2, 0), np.float32)]
        days = set(camera.days[from_day - 1 :])
        frames = [frame for frame in camera.frames if frame.day in days]
        for frame, occupied in judged(frames, _minding_shapes(model.judge, camera), camera.name):
            mistakes.add(camera.name, frame, occupied)
            own.append(np.stack([occupied, frame.occupied]))
        name = camera.name if camera.name not in scored else f"{camera.name} ({len(scored)})"
        scored[name] = score(*np.hstack(own))
        pairs += own
    overall = score(*np.hstack(pairs))
    if not overall.labels:
        raise InputError("there is no readable, labelled frame to score")
    seen = [camera.name for camera in cameras if camera.is_among(model.card.trained_on)]
    return Evaluation(model=model_name, cameras=scored, overall=overall, trained_on=seen), mistakes


def _minding_shapes(judge: Judge, camera: LabelledCamera) -> Judge:
    """Wraps a judge to warn once of frames of another shape, which may have been cropped."""
    warned = False

    def minding(pixels: Pixels, layout: Layout) -> Probabilities:
        nonlocal warned
        across, down = np.divide(size_of(pixels), layout.image_size)
        if not warned and abs(across / down - 1) > 0.02:
            warned = True
            warn(
                f"warning: {camera.name} has frames of another shape than its layout's picture. "
                "If they were cropped and not squeezed, the outlines miss their spaces."
            )
        return judge(pixels, layout)

    return minding


def judged(
    frames: Sequence[LabelledFrame], judge: Judge, description: str
) -> Iterator[tuple[LabelledFrame, Probabilities]]:
    """Each frame with the judge's answer. One that cannot be read is named and skipped."""
    for frame in track(frames, description):
        try:
            pixels = decode_image(frame.read())
        except InputError as error:
            warn(f"skipped {frame.name}: {error}")
            continue
        yield frame, judge(pixels, frame.layout)
