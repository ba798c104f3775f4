"""From a camera's labelled frames to a student that has passed the gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from parkstill_core.inference.student import Student
from parkstill_core.wire.status import Probabilities
from parkstill_learning.catalogue import network_of, new_network, system_of, weights_of
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.export import export_student
from parkstill_learning.gate import (
    GateReport,
    check_labels,
    check_student,
    mean_agreement,
    refuse,
)
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.sampling import Samples, crop_reader, sample
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.names import check_student_name
from parkstill_learning.networks.network import Network
from parkstill_learning.system import TrainingOptions
from parkstill_learning.weights import read_weights, shipped_path

_VALIDATION_CROPS = 4_000


@dataclass(frozen=True)
class Distilled:
    model: bytes | None
    """The ONNX file, or None if the gate refused."""
    gate: GateReport


def distill(
    frames: Sequence[LabelledFrame],
    *,
    student: str = "default",
    untrained: bool = False,
    previous: bytes | None = None,
    seed: int = 0,
    threads: int = 0,
    backbone_dir: Path | None = None,
) -> Distilled:
    """Fine-tunes the base student, or trains one from random weights if `untrained`.

    `previous` is the ONNX file of the camera's present student, which the new one must equal.
    `threads=0` means one: these networks are too small to gain from a core that may be busy.
    """
    check_student_name(student)
    table = LabelTable(sorted(frames, key=lambda frame: frame.local_time))
    report = check_labels(table)
    if not report.passed:
        return Distilled(None, report)

    torch.set_num_threads(threads or 1)
    torch.manual_seed(seed)
    base = None if untrained else read_weights(shipped_path("student", student))
    network = (
        network_of(base, backbone_dir) if base else new_network("student", student, 1, backbone_dir)
    )
    options = TrainingOptions(seed, untrained=untrained)
    if short := teach(network, student, table, report, options):
        return Distilled(None, refuse(report, f"Too many frames could not be read. {short}"))
    own = LabelledCamera(f"its camera, {table.days[0]} to {table.days[-1]}", table.frames).record
    trained_on = (*(base.card.trained_on if base else ()), own)
    model = export_student(weights_of(network, "student", student, trained_on), backbone_dir)
    report = run_gate(model, table, report, previous)
    return Distilled(model if report.passed else None, report)


def teach(
    network: Network,
    architecture: str,
    table: LabelTable,
    report: GateReport,
    options: TrainingOptions,
) -> str | None:
    """Trains on the report's training days, or says why too little of them could be read."""
    training, validation = table.on(report.training_days), table.on(report.validation_days)
    return system_of("student", architecture).fine_tune(network, training, validation, options)


def run_gate(
    model: bytes, table: LabelTable, report: GateReport, previous: bytes | None = None
) -> GateReport:
    """Judges the exported file itself, through the runner that the edge uses."""
    held_out = table.on(report.validation_days)

    def answers(file: bytes) -> tuple[Samples, Probabilities]:
        runner = Student(file)
        validation = sample(held_out, crop_reader(runner.card.crop), _VALIDATION_CROPS)
        return validation, runner.predict(validation.inputs) if validation else np.empty(0, "f")

    before = mean_agreement(*answers(previous)) if previous else None
    return check_student(report, *answers(model), before)
