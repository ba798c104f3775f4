"""The recipes: teachers and base students from true labels, and a student from a camera's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from parkstill_core.errors import InputError
from parkstill_core.files import write_whole
from parkstill_learning.datasets import LabelledCamera, read_datasets
from parkstill_learning.label_table import LabelTable
from parkstill_learning.labels import LabelledFrame
from parkstill_learning.networks.catalogue import Kind, new_network, weights_of
from parkstill_learning.networks.network import Network
from parkstill_learning.networks.paper import MobileNets
from parkstill_learning.sampling import Reader, Samples, crop_reader, sample
from parkstill_learning.training.loops import (
    Schedule,
    fit,
    fit_as_paper,
    fit_calibration,
    logits_of,
)
from parkstill_learning.weights import Weights

TEACHER = Schedule(20_000, batch=32, rate=5e-4, augmentation=0.8, blind_crops=1, drawings=True)
BASE_STUDENT = Schedule(draws=200_000, batch=128, rate=6e-3, decay=0.05, augmentation=0.7)
FINE_TUNING = Schedule(draws=80_000, batch=128, rate=3e-3, decay=0.05, augmentation=0.5)
# From random weights, the length of a fine-tuning only just reaches the gate.
FROM_SCRATCH = replace(BASE_STUDENT, augmentation=0.5, epochs=100)
_CROPS_PER_SOURCE = 10_000
_PAPER_TRAINING_SHARE = 0.7
_CALIBRATION_CROPS = 1500
# For sources with no boxes to calibrate on. Heads that have seen only whole cars lean to "empty"
# on a box that shows part of one. Chosen on days 1 to 7 of CNRPark-EXT.
_BOX_CALIBRATION = (1.0, 0.85)


def plain_reader(network: Network) -> Reader:
    crops = crop_reader(network.crop)
    return lambda frame: network.encode(crops(frame))


@dataclass(frozen=True)
class Trainer:
    seed: int = 0
    effort: float = 1.0
    """Scales the length of our own recipes."""
    paper_crops: int = 6000
    """The most crops in an epoch of the paper's recipe."""
    backbone_dir: Path | None = None
    reader: Callable[[Network], Reader] = plain_reader
    untrained: bool = False
    """Whether the students given to `fine_tune` have random weights."""

    def write(self, kind: Kind, architecture: str, data: Sequence[Path], out: Path) -> None:
        cameras = read_datasets(data)
        out.parent.mkdir(parents=True, exist_ok=True)  # A bad path fails before the training.
        write_whole(out, self.from_sources(kind, architecture, cameras).to_bytes())

    def from_sources(
        self, kind: Kind, architecture: str, cameras: Sequence[LabelledCamera]
    ) -> Weights:
        """A teacher or a base student."""
        torch.manual_seed(self.seed)
        splits = _paper_splits(cameras)
        network = new_network(kind, architecture, len(splits), self.backbone_dir)
        read = self.reader(network)
        if architecture == "default":
            parts = [self._sample([camera.frames], read, _CROPS_PER_SOURCE) for camera in cameras]
            samples = _with_both_classes(Samples.join([part for part in parts if len(part)]))
            weights = _source_weights(cameras, parts)
            schedule = TEACHER if kind == "teacher" else BASE_STUDENT
            fit(network, samples, weights, _scaled(schedule, self.effort, samples))
            if kind == "teacher":
                _calibrate(network, samples, weights)
        else:
            members: list[nn.Module] = [network]
            if isinstance(network, MobileNets):
                members = list(network.heads)
            # A student has one member, and so takes the first split alone.
            for member, (training, validation) in zip(members, splits, strict=False):
                fit_as_paper(
                    member,
                    _with_both_classes(self._sample(training, read, self.paper_crops)),
                    self._sample(validation, read, self.paper_crops // 3),
                )
        return weights_of(network, kind, architecture, (camera.record for camera in cameras))

    def fine_tune(
        self, network: Network, architecture: str, training: Samples, validation: Samples
    ) -> None:
        torch.manual_seed(self.seed)
        if architecture == "default":
            schedule = FROM_SCRATCH if self.untrained else FINE_TUNING
            # An experiment may cut this short, but must not give it more than a server does.
            schedule = _scaled(schedule, min(1, self.effort), training)
            fit(network, training, _class_weights(training), schedule)
        else:
            fit_as_paper(network, training, validation)

    def _sample(
        self, angles: Sequence[Sequence[LabelledFrame]], read: Reader, limit: int
    ) -> Samples:
        """Each angle gives its share of the labels."""
        tables = [LabelTable(frames) for frames in angles]
        total = max(1, sum(table.counts.sum() for table in tables))
        parts = [sample(t, read, limit * t.counts.sum() // total, self.seed) for t in tables]
        return Samples.join([part for part in parts if len(part)])


def _scaled(schedule: Schedule, effort: float, samples: Samples) -> Schedule:
    draws = round(effort * min(schedule.draws, schedule.epochs * len(samples)))
    return replace(schedule, draws=draws)


def _calibrate(teacher: Network, samples: Samples, weights: NDArray[Any]) -> None:
    """Each way of drawing, on the crops that were drawn that way."""
    lines = torch.tensor([(1.0, 0.0), _BOX_CALIBRATION])
    for drawing, own in enumerate((~samples.boxed, samples.boxed)):
        if len(np.unique(samples.occupied[own])) == 2:
            draws = min(own.sum(), _CALIBRATION_CROPS)
            rows = torch.multinomial(torch.from_numpy(weights * own), draws, True).numpy()
            logits = logits_of(teacher, samples.inputs[rows])[..., drawing]
            lines[drawing] = fit_calibration(logits, samples.occupied[rows])
    teacher.get_buffer("calibration").copy_(lines.T)


_Angles = list[Sequence[LabelledFrame]]


def _paper_splits(cameras: Sequence[LabelledCamera]) -> list[tuple[_Angles, _Angles]]:
    """Training and validation frames: t0 splits each angle by time, and t1..tk leave one out."""
    angles = [camera.frames for camera in cameras]
    cuts = [(frames, round(len(frames) * _PAPER_TRAINING_SHARE)) for frames in angles]
    splits = [([frames[:cut] for frames, cut in cuts], [frames[cut:] for frames, cut in cuts])]
    if len(angles) > 1:
        splits += [(angles[:at] + angles[at + 1 :], [angles[at]]) for at in range(len(angles))]
    return splits


def _with_both_classes(samples: Samples) -> Samples:
    if samples.occupied.all() or not samples.occupied.any():
        raise InputError("training needs readable frames with both empty and occupied spaces")
    return samples


def _class_weights(samples: Samples) -> NDArray[np.float64]:
    """Makes the two classes equally likely to be drawn."""
    occupied = samples.occupied
    return np.where(occupied, 1 / max(1, occupied.sum()), 1 / max(1, (~occupied).sum()))


def _source_weights(
    cameras: Sequence[LabelledCamera], parts: Sequence[Samples]
) -> NDArray[np.float64]:
    """Cameras count alike, but a source of 200 views counts as four cameras."""
    views = [len({frame.layout for frame in camera.frames}) for camera in cameras]
    return np.concatenate(
        [_class_weights(part) * count**0.25 for part, count in zip(parts, views, strict=True)]
    )
