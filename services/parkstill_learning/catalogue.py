"""From a name or a weights file to a network, and back."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import torch

from parkstill_core.errors import InputError, ModelError
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.names import STUDENTS, TEACHERS
from parkstill_learning.networks.network import Network, learned, load_learned
from parkstill_learning.paper.recipe import PaperSystem
from parkstill_learning.system import System, TrainingOptions
from parkstill_learning.training.recipes import DefaultSystem
from parkstill_learning.weights import Kind, Weights, WeightsCard

_SYSTEMS: tuple[System, ...] = (DefaultSystem(), PaperSystem())


def system_of(kind: Kind, architecture: str) -> System:
    for system in _SYSTEMS:
        if architecture in ((system.teacher,) if kind == "teacher" else system.students):
            return system
    names = ", ".join(TEACHERS if kind == "teacher" else STUDENTS)
    raise InputError(f"there is no {kind} called {architecture!r}: choose from {names}")


def new_network(
    kind: Kind, architecture: str, members: int = 1, backbone_dir: Path | None = None
) -> Network:
    """Makes an untrained network on its pretrained backbone. `members` sizes an ensemble."""
    return system_of(kind, architecture).new_network(kind, architecture, members, backbone_dir)


def train_on_sources(
    kind: Kind, architecture: str, cameras: Sequence[LabelledCamera], options: TrainingOptions
) -> Weights:
    """Trains a teacher or a base student on labelled lots."""
    torch.manual_seed(options.seed)
    network = system_of(kind, architecture).train(kind, architecture, cameras, options)
    return weights_of(network, kind, architecture, (camera.record for camera in cameras))


def network_of(weights: Weights, backbone_dir: Path | None = None) -> Network:
    card = weights.card
    if card.kind == "finder":
        raise ModelError("these weights find spaces, and are neither a teacher nor a student")
    network = new_network(card.kind, card.architecture, card.members, backbone_dir)
    arrays = network.upgraded(weights.arrays) if card.format == 1 else weights.arrays
    name = f"{card.architecture} {card.kind}"
    if card.crop != network.crop:
        raise ModelError(f"the weights are for other crops than this version's {name}")
    load_learned(network, arrays, name)
    return network.eval()


def weights_of(
    network: Network, kind: Kind, architecture: str, trained_on: Iterable[str]
) -> Weights:
    card = WeightsCard(
        kind=kind,
        architecture=architecture,
        crop=network.crop,
        members=network.members,
        trained_on=tuple(trained_on),
    )
    return Weights(card, learned(network))
