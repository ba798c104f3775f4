"""What all the networks have in common."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from parkstill_core.errors import ModelError
from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.media.images import Pixels


class Network(nn.Module):
    """A teacher or a student: `forward` turns what `trunk` gives into (crops, members) logits.

    The default teacher gives a pair for each, by how the space was drawn.

    Pretrained layers that are never trained live under `backbone`, and are not saved.
    """

    crop: CropRule
    members = 1

    def trunk(self, crops: Tensor) -> Tensor:
        """The frozen layers, if any, whose output is worth keeping between epochs."""
        return crops

    def encode(self, crops_nhwc: Pixels) -> NDArray[Any]:
        """The crops as they are kept for training: see `as_batch`."""
        return crops_nhwc

    def judge(self, crops_nhwc: Tensor) -> Tensor:
        """Gives the logits of uint8 crops. This is what is exported."""
        logits: Tensor = self(self.trunk(as_batch(crops_nhwc)))
        return logits

    def upgraded(self, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Turns the weights of a file of format 1 into today's, with the same answers."""
        return arrays

    def fuse(self) -> None:
        """Gets ready for export. The network cannot be trained afterwards."""


def learned(network: nn.Module) -> dict[str, NDArray[Any]]:
    """The weights that are saved: all but the pretrained backbone's."""
    return {
        name: tensor.cpu().numpy().astype(np.float32)
        for name, tensor in network.state_dict().items()
        if "backbone" not in name.split(".")
    }


def load_learned(network: nn.Module, arrays: dict[str, NDArray[Any]], name: str) -> None:
    """Loads what `learned` gave. `name` says in a refusal what the network is."""
    if {k: v.shape for k, v in arrays.items()} != {k: v.shape for k, v in learned(network).items()}:
        raise ModelError(f"the weights do not fit this version's {name}")
    network.load_state_dict({k: torch.tensor(v) for k, v in arrays.items()}, strict=False)


def as_batch(encoded: Tensor) -> Tensor:
    """Crops become (crops, 3, size, size) from 0 to 1. A trunk's features only become floats."""
    if encoded.dtype == torch.uint8:
        return encoded.permute(0, 3, 1, 2).float() / 255
    return encoded.float().contiguous()


def occupied_of(logits: Tensor) -> Tensor:
    """The members' probabilities, averaged."""
    return logits.float().sigmoid().mean(1)


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def fast_floats(device: torch.device) -> torch.autocast:
    """Turns on bfloat16 where the hardware has it. Emulated, it is far slower than float32."""
    if device.type == "cpu":
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    else:
        native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=native)
