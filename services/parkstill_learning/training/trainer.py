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
from parkstill_learning.datasets import Camera
from parkstill_learning.label_table import LabelTable
from parkstill_learning.labels import LabelledFrame
from parkstill_learning.networks.catalogue import Kind, new_network, weights_of
from parkstill_learning.networks.network import Network
from parkstill_learning.networks.paper import MobileNets
from parkstill_learning.sampling import Reader, Samples, crop_reader, sample
from parkstill_learning.training.loops import Schedule, fit, fit_as_paper
from parkstill_learning.weights import Weights

TEACHER = Schedule(draws=16_000, batch=32, rate=1e-3, blind_crops=1)
BASE_STUDENT = Schedule(draws=400_000, batch=128, rate=6e-3, decay=0.05)
FINE_TUNING = Schedule(draws=120_000, batch=128, rate=3e-3, decay=0.05, augmentation=0.7)
# Past this many showings of each crop, a small camera has nothing more to teach.
_MAX_EPOCHS = 60
_CROPS_PER_SOURCE = 12_000
_PAPER_TRAINING_SHARE = 0.7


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

    def from_sources(self, kind: Kind, architecture: str, cameras: Sequence[Camera]) -> Weights:
        """A teacher or a base student."""
        torch.manual_seed(self.seed)
        splits = _paper_splits(cameras)
        network = new_network(kind, architecture, len(splits), self.backbone_dir)
        read = self.reader(network)
        if architecture == "default":
            parts = [self._sample([camera.frames], read, _CROPS_PER_SOURCE) for camera in cameras]
            samples = _with_both_classes(Samples.join([part for part in parts if len(part)]))
            schedule = TEACHER if kind == "teacher" else BASE_STUDENT
            self._fit(network, samples, _source_weights(cameras, parts), schedule)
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
            self._fit(network, training, _class_weights(training), FINE_TUNING)
        else:
            fit_as_paper(network, training, validation)

    def _fit(
        self, network: Network, samples: Samples, weights: NDArray[Any], schedule: Schedule
    ) -> None:
        draws = round(self.effort * min(schedule.draws, _MAX_EPOCHS * len(samples)))
        fit(network, samples, weights, replace(schedule, draws=draws))

    def _sample(
        self, angles: Sequence[Sequence[LabelledFrame]], read: Reader, limit: int
    ) -> Samples:
        """Each angle gives its share of the labels."""
        tables = [LabelTable(frames) for frames in angles]
        total = max(1, sum(table.counts.sum() for table in tables))
        parts = [sample(t, read, limit * t.counts.sum() // total, self.seed) for t in tables]
        return Samples.join([part for part in parts if len(part)])


_Angles = list[Sequence[LabelledFrame]]


def _paper_splits(cameras: Sequence[Camera]) -> list[tuple[_Angles, _Angles]]:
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
    return 1 / np.where(occupied, occupied.sum(), (~occupied).sum()).astype(np.float64)


def _source_weights(cameras: Sequence[Camera], parts: Sequence[Samples]) -> NDArray[np.float64]:
    """Cameras count alike, but a source of many views counts as several cameras."""
    views = [len({id(frame.layout) for frame in camera.frames}) for camera in cameras]
    return np.concatenate(
        [_class_weights(part) * count**0.25 for part, count in zip(parts, views, strict=True)]
    )
