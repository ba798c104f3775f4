"""One direction and one seed: train on the sources, onboard the target's cameras, and score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import BaseModel

from parkstill_core.errors import InputError
from parkstill_core.inference.student import Student
from parkstill_core.text.console import warn
from parkstill_core.wire.status import Probabilities
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.distill import run_gate, teach
from parkstill_learning.evaluate import judged
from parkstill_learning.experiment.plan import FORTNIGHT, TRUTH, WEEK, Size, Trial
from parkstill_learning.experiment.work_cache import WorkCache, digest
from parkstill_learning.export import export_student
from parkstill_learning.gate import check_labels
from parkstill_learning.label_table import LabelTable
from parkstill_learning.labels import LabelledFrame, is_confident
from parkstill_learning.networks.catalogue import Kind, network_of, weights_of
from parkstill_learning.networks.network import Network
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_learning.training.loops import predict
from parkstill_learning.training.trainer import Trainer
from parkstill_learning.weights import read_weights

Answers = dict[LabelledFrame, Probabilities]


class Result(BaseModel):
    """A row of `results.csv`: one model on one camera."""

    target: str = ""
    seed: int = 0
    camera: str = ""
    teacher: str
    student: str = ""
    """Empty where the teacher itself is scored."""
    days: int = 0
    threshold: float | None = None
    labels: int = 0
    """The onboarding crops with a true label. `used` and `wrong` are counted among them."""
    used: int = 0
    wrong: int = 0
    gate: str = ""
    tested_from_8: int
    right_from_8: int
    tested_from_15: int
    right_from_15: int


@dataclass(frozen=True)
class Direction:
    target: str
    cameras: Sequence[LabelledCamera]
    sources: Sequence[LabelledCamera]
    extra_sources: Sequence[LabelledCamera]
    """For our system alone: the paper's trains on one data set."""


class Run:
    def __init__(
        self,
        direction: Direction,
        seed: int,
        size: Size,
        store: WorkCache,
        backbone_dir: Path | None,
    ) -> None:
        self._direction, self._size, self._store = direction, size, store
        self._trainer = Trainer(seed, size.effort, size.paper_crops, backbone_dir, store.reader)

    def score_teacher(self, teacher: str, camera: LabelledCamera) -> Result:
        def work() -> Result:
            frames = self._test_frames(camera)
            if teacher == "default":
                answers = dict(judged(frames, self._teacher.judge, camera.name))
            else:
                answers = self._answers(self._paper_teacher, frames)
            return Result(teacher=teacher, **_tested(camera, answers))

        return self._stored(teacher, camera, f"teacher-{teacher}", work)

    def score_student(self, trial: Trial, camera: LabelledCamera) -> Result:
        name = "-".join(map(str, trial))
        return self._stored(trial.student, camera, name, lambda: self._onboard(trial, camera))

    def _onboard(self, trial: Trial, camera: LabelledCamera) -> Result:
        """As `distill` does, but the fine-tuned student is scored even if the gate refuses it."""
        network = self._network("student", trial.student)
        labels = self._labels(trial.teacher, camera, trial.days)
        table = LabelTable([replace(f, occupied=p) for f, p in labels.items()], trial.threshold)
        report = check_labels(table)
        if labels:
            teach(network, trial.student, table, report, self._trainer)
        gate, test_frames = "", self._test_frames(camera, trial.days)
        if trial.student == "default":
            model = export_student(weights_of(network, "student", trial.student, ()))
            answers = dict(judged(test_frames, Student(model).judge, camera.name))
            if labels:
                report = run_gate(model, table, report) if report.passed else report
                gate = "passed" if report.passed else report.reason
        else:
            answers = self._answers(network, test_frames)
        occupied, truth = _against_truth(labels)
        used = is_confident(occupied, trial.threshold)
        return Result(
            teacher=trial.teacher,
            student=trial.student,
            days=trial.days,
            threshold=trial.threshold,
            labels=len(truth),
            used=used.sum(),
            wrong=(used & ((occupied > 0.5) != truth)).sum(),
            gate=gate,
            **_tested(camera, answers, trial.days),
        )

    def _labels(self, teacher: str, camera: LabelledCamera, days: int) -> Answers:
        """The teacher's answers on the first days, worked out and stored a day at a time."""
        answers: Answers = {}
        for day in camera.days[:days]:
            frames = [frame for frame in camera.frames if frame.day == day]
            sizes = [len(frame.occupied) for frame in frames]
            flat = self._store.array(
                f"{self._folder(teacher)}/{_key(camera)}/{teacher}-{day}",
                partial(self._label_day, teacher, frames),
            )
            answers.update(zip(frames, np.split(flat, np.cumsum(sizes)[:-1]), strict=True))
        return answers

    def _label_day(self, teacher: str, frames: Sequence[LabelledFrame]) -> Probabilities:
        if teacher == TRUTH:
            answers = {frame: frame.occupied for frame in frames}
        elif teacher == "default":
            answers = dict(judged(frames, self._teacher.for_camera(), "Labelling"))
        else:
            answers = self._answers(self._paper_teacher, frames)
        return np.concatenate([answers.get(frame, frame.occupied * np.nan) for frame in frames])

    @cached_property
    def _teacher(self) -> Teacher:
        """The int8 file that the server would run."""
        return load_teacher(
            str(self._weights("teacher", "default")),
            backbone_dir=self._trainer.backbone_dir,
            threads=torch.get_num_threads(),
            cache_dir=self._weights("teacher", "default").parent,
        )

    @cached_property
    def _paper_teacher(self) -> Network:
        return self._network("teacher", "paper")

    def _answers(self, network: Network, frames: Sequence[LabelledFrame]) -> Answers:
        read = self._store.reader(network)
        answers = {}
        for frame in frames:
            try:
                answers[frame] = predict(network, read(frame))
            except InputError as error:
                warn(f"skipped {frame.name}: {error}")
        return answers

    def _test_frames(self, camera: LabelledCamera, days: int = 0) -> list[LabelledFrame]:
        """From day 8, or from day 15 for a student that has seen more than a week."""
        later = set(camera.days[WEEK if days <= WEEK else FORTNIGHT :])
        return [frame for frame in camera.frames[:: self._size.test_every] if frame.day in later]

    def _network(self, kind: Kind, architecture: str) -> Network:
        weights = read_weights(self._weights(kind, architecture))
        return network_of(weights, self._trainer.backbone_dir)

    def _weights(self, kind: Kind, architecture: str) -> Path:
        sources = self._sources(architecture)
        return self._store.file(
            f"{self._folder(architecture)}/{kind}-{architecture}.safetensors",
            lambda: self._trainer.from_sources(kind, architecture, sources).to_bytes(),
        )

    def _sources(self, architecture: str) -> list[LabelledCamera]:
        extra = self._direction.extra_sources if architecture == "default" else ()
        return [*self._direction.sources, *extra]

    def _folder(self, architecture: str) -> str:
        """Named after what its files depend on, so that other data or sizes cannot be mixed in."""
        ours = architecture == "default"
        sources = [(camera.record, len(camera.frames)) for camera in self._sources(architecture)]
        key = digest(
            repr((sources, self._size.effort if ours else self._size.paper_crops)).encode()
        )
        return f"{'ours' if ours else 'paper'}-{key}/seed{self._trainer.seed}"

    def _stored(
        self, architecture: str, camera: LabelledCamera, name: str, work: Callable[[], Result]
    ) -> Result:
        def make() -> bytes:
            warn(f"{camera.name}, seed {self._trainer.seed}: {name}")
            return work().model_dump_json().encode()

        folder = f"{self._folder(architecture)}/{_key(camera)}"
        path = self._store.file(f"{folder}/{name}-every{self._size.test_every}.json", make)
        where = {
            "target": self._direction.target,
            "seed": self._trainer.seed,
            "camera": camera.name,
        }
        return Result.model_validate_json(path.read_bytes()).model_copy(update=where)


def _key(camera: LabelledCamera) -> str:
    return digest(f"{camera.record} {len(camera.frames)}".encode())


def _against_truth(answers: Answers) -> tuple[Probabilities, NDArray[np.bool_]]:
    """The answers and the true labels, where there is a true label."""
    pairs = [np.stack([occupied, frame.occupied]) for frame, occupied in answers.items()]
    occupied, truth = np.hstack([np.empty((2, 0), np.float32), *pairs])
    return occupied[~np.isnan(truth)], truth[~np.isnan(truth)] > 0.5


def _tested(camera: LabelledCamera, answers: Answers, days: int = 0) -> dict[str, Any]:
    counts = {}
    for skipped in (WEEK, FORTNIGHT):
        later = set(camera.days[skipped:]) if days <= skipped else set()
        occupied, truth = _against_truth({f: p for f, p in answers.items() if f.day in later})
        counts[f"tested_from_{skipped + 1}"] = len(truth)
        counts[f"right_from_{skipped + 1}"] = ((occupied >= 0.5) == truth).sum()
    return counts
