"""The paper's recipe, for its ensemble of teachers and its two students."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from parkstill_core.text.console import track
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.gate.labels import shortage
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.labels.sampling import Reader, Samples, sample
from parkstill_learning.labels.table import LabelTable
from parkstill_learning.networks.network import Network, as_batch, best_device
from parkstill_learning.paper.networks import LARGE, SMALL, CustomStudent, MobileNets
from parkstill_learning.system import TrainingOptions
from parkstill_learning.training.loops import backward, denormals_flushed, predict
from parkstill_learning.weights import Kind

_EPOCHS = 20
_BATCH = 64
_RATE = 0.001
_TRAINING_SHARE = 0.7

type _Angles = list[Sequence[LabelledFrame]]


class PaperSystem:
    teacher = "paper"
    students: tuple[str, ...] = ("paper-custom", "paper-mobilenet")
    int8_teacher = False

    def new_network(
        self, kind: Kind, architecture: str, members: int, backbone_dir: Path | None
    ) -> Network:
        if kind == "teacher":
            return MobileNets(LARGE, members, backbone_dir)
        is_custom = architecture == "paper-custom"
        return CustomStudent() if is_custom else MobileNets(SMALL, 1, backbone_dir)

    def train(
        self,
        kind: Kind,
        architecture: str,
        cameras: Sequence[LabelledCamera],
        options: TrainingOptions,
    ) -> Network:
        splits = _splits(cameras)
        network = self.new_network(kind, architecture, len(splits), options.backbone_dir)
        read, limit = options.reader(network), options.paper_crops
        members: list[nn.Module] = [network]
        if isinstance(network, MobileNets):
            members = list(network.heads)
        # A student has one member, and so takes the first split alone.
        for member, (training, validation) in zip(members, splits, strict=False):
            _fit(
                member,
                _sample_angles(training, read, limit, options.seed).with_both_classes(),
                _sample_angles(validation, read, limit // 3, options.seed),
            )
        return network

    def fine_tune(
        self,
        student: Network,
        training: LabelTable,
        validation: LabelTable,
        options: TrainingOptions,
    ) -> str | None:
        read, limit = options.reader(student), options.paper_crops
        samples = sample(training, read, limit, options.seed)
        if short := shortage(samples.counts, "training"):
            return short
        torch.manual_seed(options.seed)
        _fit(student, samples, sample(validation, read, limit // 3))
        return None


@denormals_flushed()
def _fit(network: nn.Module, training: Samples, validation: Samples) -> None:
    """Runs Adam for 20 epochs with no augmentation, keeping the epoch that validates best."""
    device = best_device()
    network.to(device)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.Adam(trained, _RATE, fused=True)
    inputs, occupied = (
        torch.from_numpy(training.inputs),
        torch.from_numpy(training.occupied).float(),
    )
    best_right, best = -1, network.state_dict()
    for _ in track(range(_EPOCHS), "Training"):
        network.train()
        for rows in torch.split(torch.randperm(len(inputs)), _BATCH):
            backward(network, as_batch(inputs[rows].to(device)), occupied[rows].to(device))
            optimiser.step()
        right = ((predict(network, validation.inputs) >= 0.5) == validation.occupied).sum()
        if right > best_right:
            best_right, best = int(right), copy.deepcopy(network.state_dict())
    network.load_state_dict(best)
    network.cpu().eval()


def _splits(cameras: Sequence[LabelledCamera]) -> list[tuple[_Angles, _Angles]]:
    """Training and validation frames: t0 splits each angle by time, and t1..tk leave one out."""
    angles = [camera.frames for camera in cameras]
    cuts = [(frames, round(len(frames) * _TRAINING_SHARE)) for frames in angles]
    splits = [([frames[:cut] for frames, cut in cuts], [frames[cut:] for frames, cut in cuts])]
    if len(angles) > 1:
        splits += [(angles[:at] + angles[at + 1 :], [angles[at]]) for at in range(len(angles))]
    return splits


def _sample_angles(angles: _Angles, read: Reader, limit: int, seed: int) -> Samples:
    """Samples each angle in proportion to its labels."""
    tables = [LabelTable(frames) for frames in angles]
    sizes = [int(table.counts.sum()) for table in tables]
    limits = [limit * size // max(1, sum(sizes)) for size in sizes]
    return Samples.join([sample(t, read, n, seed) for t, n in zip(tables, limits, strict=True)])
