"""From a camera's labelled frames to a student that has passed the gate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from parkstill_core.inference.student import Student
from parkstill_learning.catalogue import network_of, new_network, system_of, weights_of
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.export import export_student
from parkstill_learning.gate.labels import check_labels
from parkstill_learning.gate.report import GateReport
from parkstill_learning.gate.student import Validation, check_student
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.sampling import crop_reader, sample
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
    days_to_wait: int = 0,
    seed: int = 0,
    threads: int = 0,
    backbone_dir: Path | None = None,
) -> Distilled:
    """Fine-tunes the base student, or trains one from random weights if `untrained`.

    `previous` is the ONNX file of the camera's present student, which the new one must equal.
    Labels that lack a class give the base student, once there are no `days_to_wait` for it.
    `threads=0` means one: these networks are too small to gain from a core that may be busy.
    """
    check_student_name(student)
    table = LabelTable(sorted(frames, key=lambda frame: frame.local_time))
    report = check_labels(table, days_to_wait)
    if not report.passed:
        return Distilled(None, report)

    torch.set_num_threads(threads or 1)
    torch.manual_seed(seed)
    is_from_scratch = untrained and not report.unproven
    base = None if is_from_scratch else read_weights(shipped_path("student", student))
    network = (
        network_of(base, backbone_dir) if base else new_network("student", student, 1, backbone_dir)
    )
    options = TrainingOptions(seed, untrained=untrained)
    if short := teach(network, student, table, report, options):
        reason = f"Too many frames could not be read. {short} Check the disk that holds them."
        return Distilled(None, report.refused(reason))
    trained_on = base.card.trained_on if base else ()
    if not report.unproven:
        own = LabelledCamera(f"its camera, {table.days[0]} to {table.days[-1]}", table.frames)
        trained_on = (*trained_on, own.record)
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
    if report.unproven:
        return None  # Taught one class alone, a student forgets the other.
    training, validation = table.on(report.training_days), table.on(report.validation_days)
    return system_of("student", architecture).fine_tune(network, training, validation, options)


def run_gate(
    model: bytes, table: LabelTable, report: GateReport, previous: bytes | None = None
) -> GateReport:
    """Judges the exported file itself, through the runner that the edge uses."""
    held_out = table.on(report.validation_days)

    def validate(file: bytes) -> Validation:
        runner = Student(file)
        samples = sample(held_out, crop_reader(runner.card.crop), _VALIDATION_CROPS, doubtful=True)
        return Validation(samples, runner.predict(samples.inputs) if samples else np.empty(0, "f"))

    return check_student(report, validate(model), validate(previous) if previous else None)
