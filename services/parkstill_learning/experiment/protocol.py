"""One direction and one seed: train on the sources, onboard the target's cameras, and score."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from parkstill_core.text.console import warn
from parkstill_core.wire.status import Probabilities, is_firm
from parkstill_learning.catalogue import network_of, train_on_sources
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.distill import teach
from parkstill_learning.experiment.plan import FORTNIGHT, TRUTH, WEEK, Size, Trial
from parkstill_learning.experiment.work_cache import WorkCache, digest
from parkstill_learning.gate.labels import check_labels
from parkstill_learning.gate.report import GateReport
from parkstill_learning.labels.frames import LabelledFrame, is_confident
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.networks.network import Network
from parkstill_learning.system import TrainingOptions
from parkstill_learning.weights import Kind, read_weights

# Raise this when a recipe or a stored result changes, so that older work is not resumed.
_RECIPES = 3

type Answers = dict[LabelledFrame, Probabilities]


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
    # From day 8, with the band of doubt.
    firm_wrong: int
    unknown: int
    occupied: int
    occupied_found: int
    empty_found: int


@dataclass(frozen=True)
class Direction:
    target: str
    cameras: Sequence[LabelledCamera]
    sources: Sequence[LabelledCamera]
    extra_sources: Sequence[LabelledCamera]
    """For our system alone: the paper's trains on one data set."""


class Run(ABC):
    """One system's part of the protocol. Each system says how its models are run."""

    teacher: str

    def __init__(
        self,
        direction: Direction,
        seed: int,
        size: Size,
        cache: WorkCache,
        backbone_dir: Path | None,
    ) -> None:
        self._direction, self._size, self._cache = direction, size, cache
        self._options = TrainingOptions(
            seed, size.effort, size.paper_crops, backbone_dir, cache.reader
        )

    @property
    @abstractmethod
    def _sources(self) -> Sequence[LabelledCamera]:
        """What the teacher and the base students are trained on."""

    @property
    @abstractmethod
    def _length(self) -> float:
        """The option that says how long this system trains."""

    @abstractmethod
    def _teacher_answers(self, frames: Sequence[LabelledFrame], onboarding: bool) -> Answers:
        """Judges frames for a test, or labels them as a new camera's."""

    @abstractmethod
    def _student_answers(self, student: Network, frames: Sequence[LabelledFrame]) -> Answers: ...

    @abstractmethod
    def _verdict(self, student: Network, table: LabelTable, report: GateReport) -> str:
        """What the gate says of a fine-tuned student. Empty for a system with no gate."""

    def _labels_as_used(
        self, student: Network, table: LabelTable, labels: Answers
    ) -> tuple[Probabilities, NDArray[np.bool_]]:
        """The labels as training sees them, and the true ones, where there is a true label."""
        return _against_truth(labels)

    def score_teacher(self, camera: LabelledCamera) -> Result:
        def work() -> Result:
            answers = self._teacher_answers(self._test_frames(camera), onboarding=False)
            return Result(teacher=self.teacher, **_tested(camera, answers))

        return self._stored(camera, "teacher", work)

    def score_student(self, trial: Trial, camera: LabelledCamera) -> Result:
        return self._stored(camera, "-".join(map(str, trial)), lambda: self._onboard(trial, camera))

    def _onboard(self, trial: Trial, camera: LabelledCamera) -> Result:
        """As `distill` does, but the fine-tuned student is scored even if the gate refuses it."""
        network = self._network("student", trial.student)
        labels = self._labels(camera, trial)
        table = LabelTable([replace(f, occupied=p) for f, p in labels.items()], trial.threshold)
        report = check_labels(table)
        if labels:
            teach(network, trial.student, table, report, self._options)
        answers = self._student_answers(network, self._test_frames(camera, trial.days))
        occupied, truth = self._labels_as_used(network, table, labels)
        used = is_confident(occupied, trial.threshold)
        return Result(
            teacher=TRUTH if trial.true_labels else self.teacher,
            student=trial.student,
            days=trial.days,
            threshold=trial.threshold,
            labels=len(truth),
            used=used.sum(),
            wrong=(used & ((occupied > 0.5) != truth)).sum(),
            gate=self._verdict(network, table, report) if labels else "",
            **_tested(camera, answers, trial.days),
        )

    def _labels(self, camera: LabelledCamera, trial: Trial) -> Answers:
        """The labels of the trial's days. The teacher's are worked out and stored by the day."""
        answers: Answers = {}
        for day in camera.days[: trial.days]:
            frames = [frame for frame in camera.frames if frame.day == day]
            sizes = [len(frame.occupied) for frame in frames]
            name = f"{self._folder}/{_key(camera)}/labels-{day}"
            flat = (
                np.concatenate([frame.occupied for frame in frames])
                if trial.true_labels
                else self._cache.array(name, partial(self._label_day, frames))
            )
            answers.update(zip(frames, np.split(flat, np.cumsum(sizes)[:-1]), strict=True))
        return answers

    def _label_day(self, frames: Sequence[LabelledFrame]) -> Probabilities:
        answers = self._teacher_answers(frames, onboarding=True)
        return np.concatenate([answers.get(frame, frame.occupied * np.nan) for frame in frames])

    def _test_frames(self, camera: LabelledCamera, days: int = 0) -> list[LabelledFrame]:
        """From day 8, or from day 15 for a student that has seen more than a week."""
        later = set(camera.days[WEEK if days <= WEEK else FORTNIGHT :])
        return [frame for frame in camera.frames[:: self._size.test_every] if frame.day in later]

    def _network(self, kind: Kind, architecture: str) -> Network:
        weights = read_weights(self._weights(kind, architecture))
        return network_of(weights, self._options.backbone_dir)

    def _weights(self, kind: Kind, architecture: str) -> Path:
        return self._cache.file(
            f"{self._folder}/{kind}-{architecture}.safetensors",
            lambda: train_on_sources(kind, architecture, self._sources, self._options).to_bytes(),
        )

    @property
    def _folder(self) -> str:
        """Named after what its files depend on, so that other data or sizes cannot be mixed in."""
        sources = [(camera.record, len(camera.frames)) for camera in self._sources]
        key = digest(repr((_RECIPES, sources, self._length)).encode())
        return f"{self.teacher}-{key}/seed{self._options.seed}"

    def _stored(self, camera: LabelledCamera, name: str, work: Callable[[], Result]) -> Result:
        seed = self._options.seed

        def make() -> bytes:
            warn(f"{camera.name}, seed {seed}, {self.teacher} system: {name}")
            return work().model_dump_json().encode()

        folder = f"{self._folder}/{_key(camera)}"
        path = self._cache.file(f"{folder}/{name}-every{self._size.test_every}.json", make)
        where = {"target": self._direction.target, "seed": seed, "camera": camera.name}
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
        right, firm = (occupied >= 0.5) == truth, is_firm(occupied)
        flags = {f"right_from_{skipped + 1}": right}
        if skipped == WEEK:
            flags |= {
                "firm_wrong": firm & ~right,
                "unknown": ~firm,
                "occupied": truth,
                "occupied_found": firm & right & truth,
                "empty_found": firm & right & ~truth,
            }
        counts |= {name: int(flagged.sum()) for name, flagged in flags.items()}
    return counts
