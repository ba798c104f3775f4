"""How each of the two systems takes part in the experiment."""

from collections.abc import Sequence
from functools import cached_property
from typing import override

import numpy as np
import torch
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_core.inference.student import Student
from parkstill_core.text.console import warn
from parkstill_core.wire.status import Probabilities
from parkstill_learning.catalogue import weights_of
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.distill import run_gate
from parkstill_learning.evaluation.evaluate import judged
from parkstill_learning.experiment.protocol import Answers, Run
from parkstill_learning.export import export_student
from parkstill_learning.gate.report import GateReport
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.networks.network import Network
from parkstill_learning.teacher import Teacher, load_teacher
from parkstill_learning.training.loops import predict
from parkstill_learning.training.recipes import camera_samples


class DefaultRun(Run):
    """Scores the exported files that the server and the edge would run."""

    teacher = "default"

    @property
    @override
    def _sources(self) -> Sequence[LabelledCamera]:
        return [*self._direction.sources, *self._direction.extra_sources]

    @property
    @override
    def _length(self) -> float:
        return self._size.effort

    @override
    def _teacher_answers(self, frames: Sequence[LabelledFrame], onboarding: bool) -> Answers:
        judge = self._teacher.for_camera() if onboarding else self._teacher.judge
        return dict(judged(frames, judge, "Labelling"))

    @override
    def _student_answers(self, student: Network, frames: Sequence[LabelledFrame]) -> Answers:
        return dict(judged(frames, Student(_exported(student)).judge, "Judging"))

    @override
    def _verdict(self, student: Network, table: LabelTable, report: GateReport) -> str:
        report = run_gate(_exported(student), table, report) if report.passed else report
        return "passed" if report.passed and not report.unproven else report.reason

    @override
    def _labels_as_used(
        self, student: Network, table: LabelTable, labels: Answers
    ) -> tuple[Probabilities, NDArray[np.bool_]]:
        samples = camera_samples(table, self._cache.reader(student), self._options.seed)
        truths = [dict(zip(f.layout.space_ids, f.occupied, strict=True)) for f in labels]
        cells = zip(samples.rows.tolist(), samples.space_ids.tolist(), strict=True)
        truth = np.array([truths[row][space_id] for row, space_id in cells])
        return samples.chances[~np.isnan(truth)], truth[~np.isnan(truth)] > 0.5

    @cached_property
    def _teacher(self) -> Teacher:
        weights = self._weights("teacher", self.teacher)
        return load_teacher(
            str(weights),
            backbone_dir=self._options.backbone_dir,
            threads=torch.get_num_threads(),
            cache_dir=weights.parent,
        )


class PaperRun(Run):
    """Scores the networks in torch, on the frozen features that every seed shares."""

    teacher = "paper"

    @property
    @override
    def _sources(self) -> Sequence[LabelledCamera]:
        return self._direction.sources

    @property
    @override
    def _length(self) -> float:
        return self._size.paper_crops

    @override
    def _teacher_answers(self, frames: Sequence[LabelledFrame], onboarding: bool) -> Answers:
        return self._student_answers(self._teacher, frames)

    @override
    def _student_answers(self, student: Network, frames: Sequence[LabelledFrame]) -> Answers:
        read = self._cache.reader(student)
        answers = {}
        for frame in frames:
            try:
                answers[frame] = predict(student, read(frame))
            except InputError as error:
                warn(f"skipped {frame.name}: {error}")
        return answers

    @override
    def _verdict(self, student: Network, table: LabelTable, report: GateReport) -> str:
        return ""

    @cached_property
    def _teacher(self) -> Network:
        return self._network("teacher", self.teacher)


RUNS: dict[str, type[Run]] = {run.teacher: run for run in (DefaultRun, PaperRun)}


def _exported(student: Network) -> bytes:
    return export_student(weights_of(student, "student", "default", ()))
