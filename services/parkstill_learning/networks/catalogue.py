"""From a name or a weights file to a network, and back."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import torch

from parkstill_core.errors import InputError, ModelError
from parkstill_learning.names import STUDENTS, TEACHERS
from parkstill_learning.networks.adapted_vit import DefaultTeacher
from parkstill_learning.networks.network import Network
from parkstill_learning.networks.paper import LARGE, SMALL, CustomStudent, MobileNets
from parkstill_learning.networks.small_student import SmallStudent
from parkstill_learning.weights import Weights, WeightsCard

Kind = Literal["teacher", "student"]


def new_network(
    kind: Kind, architecture: str, members: int = 1, backbone_dir: Path | None = None
) -> Network:
    """Untrained, but for its pretrained backbone. `members` sizes the paper's ensemble."""
    match kind, architecture:
        case "teacher", "default":
            return DefaultTeacher(backbone_dir)
        case "teacher", "paper":
            return MobileNets(LARGE, members, backbone_dir)
        case "student", "default":
            return SmallStudent()
        case "student", "paper-custom":
            return CustomStudent()
        case "student", "paper-mobilenet":
            return MobileNets(SMALL, 1, backbone_dir)
    names = ", ".join(TEACHERS if kind == "teacher" else STUDENTS)
    raise InputError(f"there is no {kind} called {architecture!r}: choose from {names}")


def network_of(weights: Weights, backbone_dir: Path | None = None) -> Network:
    card = weights.card
    network = new_network(card.kind, card.architecture, card.members, backbone_dir)
    shapes = {name: array.shape for name, array in weights.arrays.items()}
    if card.crop != network.crop or shapes != {k: v.shape for k, v in network.learned().items()}:
        raise ModelError(f"the weights do not fit this version's {card.architecture} {card.kind}")
    state = {name: torch.tensor(array) for name, array in weights.arrays.items()}
    network.load_state_dict(state, strict=False)  # The backbone is already there.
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
    return Weights(card, network.learned())
