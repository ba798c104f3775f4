"""Our recipes: teachers and base students from true labels, and a student from a camera's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.gate.labels import shortage
from parkstill_learning.labels.centring import centred
from parkstill_learning.labels.consensus import with_consensus
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.labels.legibility import legibility
from parkstill_learning.labels.sampling import Reader, Samples, sample
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.networks.adapted_vit import DefaultTeacher
from parkstill_learning.networks.network import Network
from parkstill_learning.networks.small_student import SmallStudent
from parkstill_learning.system import TrainingOptions
from parkstill_learning.training.loops import (
    Schedule,
    fit,
    fit_calibration,
    logits_of,
)
from parkstill_learning.weights import Kind

TEACHER = Schedule(20_000, batch=32, rate=5e-4, augmentation=0.8, obstructed=0.06, drawings=True)
BASE_STUDENT = Schedule(
    draws=200_000, batch=128, rate=6e-3, decay=0.05, augmentation=0.6, obstructed=0.04
)
FINE_TUNING = Schedule(
    draws=80_000, batch=128, rate=8e-3, decay=0.05, augmentation=0.3, obstructed=0.025
)
# From random weights, the length of a fine-tuning only just reaches the gate.
FROM_SCRATCH = replace(FINE_TUNING, draws=BASE_STUDENT.draws, epochs=100)
_CROPS_PER_SOURCE = 10_000
_CROPS_PER_CAMERA = 20_000
# Real dark crops are few, and teach what no simulation does.
_DARK_LEVEL, _DARK_WEIGHT = 55, 2.5
_SHARPNESS = 4
# Doubt of a crop that is only unfamiliar would teach a student to doubt what it can read.
_LEGIBLE_DOUBT = 0.15
_CALIBRATION_CROPS = 1500
# For sources with no boxes to calibrate on. Heads that have seen only whole cars lean to "empty"
# on a box that shows part of one. Chosen on days 1 to 7 of CNRPark-EXT.
_BOX_CALIBRATION = (1.0, 0.85)


class DefaultSystem:
    teacher = "default"
    students: tuple[str, ...] = ("default",)
    int8_teacher = True

    def new_network(
        self, kind: Kind, architecture: str, members: int, backbone_dir: Path | None
    ) -> Network:
        return DefaultTeacher(backbone_dir) if kind == "teacher" else SmallStudent()

    def train(
        self,
        kind: Kind,
        architecture: str,
        cameras: Sequence[LabelledCamera],
        options: TrainingOptions,
    ) -> Network:
        network = self.new_network(kind, architecture, 1, options.backbone_dir)
        read = options.reader(network)
        parts = [
            sample(LabelTable(camera.frames), read, _CROPS_PER_SOURCE, options.seed)
            for camera in cameras
        ]
        samples = Samples.join(parts).with_both_classes()
        weights = _source_weights(cameras, parts)
        schedule = TEACHER if kind == "teacher" else BASE_STUDENT
        fit(network, samples, weights, _scaled(schedule, options.effort, samples))
        if kind == "teacher":
            _calibrate(network, samples, weights)
        return network

    def fine_tune(
        self,
        student: Network,
        training: LabelTable,
        validation: LabelTable,
        options: TrainingOptions,
    ) -> str | None:
        """Trains with no choice of checkpoint, so the gate alone sees the validation days."""
        samples = camera_samples(training, options.reader(student), options.seed)
        confident = is_confident(samples.chances)
        if short := shortage(np.bincount(samples.occupied[confident], minlength=2), "training"):
            return short
        torch.manual_seed(options.seed)
        schedule = FROM_SCRATCH if options.untrained else FINE_TUNING
        # An experiment may cut this short, but must not give it more than a server does.
        schedule = _scaled(schedule, min(1, options.effort), samples)
        # Doubt of what cannot be read is drawn as often as the average confident label.
        doubts = np.interp(legibility(samples), (0, 1), (1, _LEGIBLE_DOUBT)) * 2 / confident.sum()
        weights = np.where(confident, _class_weights(samples, 1.0 * confident), doubts)
        # Multiplying the log-odds firms up a lean, and leaves one half where it is.
        fit(student, samples.with_log_odds(_SHARPNESS * samples.log_odds), weights, schedule)
        return None


def camera_samples(table: LabelTable, read: Reader, seed: int) -> Samples:
    """The crops and labels that a camera's student learns from, the teacher's doubts among them."""
    return with_consensus(centred(sample(table, read, _CROPS_PER_CAMERA, seed, doubtful=True)))


def _scaled(schedule: Schedule, effort: float, samples: Samples) -> Schedule:
    """A longer training takes larger steps too, which is what keeps a GPU busy."""
    draws = round(effort * min(schedule.draws, schedule.epochs * len(samples)))
    growth = max(1, effort) ** 0.5
    batch, rate = round(schedule.batch * growth), schedule.rate * growth**0.5
    return replace(schedule, draws=draws, batch=batch, rate=rate)


def _calibrate(teacher: Network, samples: Samples, weights: NDArray[Any]) -> None:
    """Calibrates each way of drawing, on the crops that were drawn that way."""
    lines = torch.tensor([(1.0, 0.0), _BOX_CALIBRATION])
    for drawing, own in enumerate((~samples.boxed, samples.boxed)):
        if len(np.unique(samples.occupied[own])) == 2:
            draws = min(own.sum(), _CALIBRATION_CROPS)
            rows = torch.multinomial(torch.from_numpy(weights * own), draws, True).numpy()
            logits = logits_of(teacher, samples.inputs[rows])[..., drawing]
            lines[drawing] = fit_calibration(logits, samples.occupied[rows])
    teacher.get_buffer("calibration").copy_(lines.T)


def _class_weights(samples: Samples, worth: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scales each crop's `worth` so that the two classes are equally likely to be drawn."""
    classes = samples.occupied.astype(int)
    return np.asarray(worth / np.bincount(classes, worth, 2)[classes], np.float64)


def _source_weights(
    cameras: Sequence[LabelledCamera], parts: Sequence[Samples]
) -> NDArray[np.float64]:
    """Cameras count alike, but a source of 200 views counts as four. Dark crops count more."""
    return np.concatenate(
        [
            _class_weights(part, np.where(part.brightness < _DARK_LEVEL, _DARK_WEIGHT, 1.0))
            * camera.views**0.25
            for part, camera in zip(parts, cameras, strict=True)
            if len(part)
        ]
    )
