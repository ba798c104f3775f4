"""The default student: small enough that decoding a frame costs more than judging it."""

from typing import Any, override

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from parkstill_core.inference.crop_rule import CropRule
from parkstill_learning.networks.network import Network, learned

# Channels and stride. ONNX Runtime pads channels to 16 on AVX-512, so others only waste work.
_LAYERS = ((16, 2), (32, 2), (48, 2), (48, 1))
_HIDDEN = 20
_SIDE = 32
# Keeps a flat crop's noise from being stretched to full contrast. It grows with brightness.
_VARIANCE_FLOOR = 0.008
_FORMAT_1_FLOOR = 1e-3


class SmallStudent(Network):
    """Reads a crop with its light taken out, then weighs that against how much light there was."""

    crop = CropRule(size=_SIDE, shape="sheared")
    exposure: Tensor
    """(2,): a crop is divided by the first times its brightness, plus the second."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before, side = 3, self.crop.size
        for channels, stride in _LAYERS:
            convolution = nn.Conv2d(before, channels, 3, stride, padding=1, bias=False)
            layers += [convolution, nn.BatchNorm2d(channels), nn.ReLU(inplace=True)]
            before, side = channels, side // stride
        width = before * side * side
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(width, 1))
        self.of_shapes, self.of_light = nn.Linear(width, _HIDDEN), nn.Linear(3, _HIDDEN)
        self.correction = nn.Linear(_HIDDEN, 1)
        self.register_buffer("exposure", torch.tensor([0.4, 0.14]))

    def forward(self, crops: Tensor, white: float = 1.0) -> Tensor:
        # Each channel loses its own mean, so that the colour of the light does not matter.
        means = crops.mean((2, 3), keepdim=True)
        colours = means.flatten(1)
        level = colours @ (self.exposure[0] / 3).expand(3, 1) + self.exposure[1] * white
        features = _standardised((crops - means) * (1 / level).view(-1, 1, 1, 1))
        *convolutions, dense = self.layers
        for layer in convolutions:
            features = layer(features)
        assert isinstance(dense, nn.Linear)
        # One product for both dense layers reads the features once.
        both = functional.linear(
            features,
            torch.cat([dense.weight, self.of_shapes.weight]),
            torch.cat([dense.bias, self.of_shapes.bias]),
        )
        plain, shapes = torch.split(both, [1, _HIDDEN], 1)
        hidden = (shapes + self.of_light((colours / white + 0.02).log() + 1)).relu()
        logits: Tensor = plain + self.correction(hidden)
        return logits

    @override
    def judge(self, crops_nhwc: Tensor) -> Tensor:
        """Saves a pass over the pixels by leaving them unscaled."""
        return self.forward(crops_nhwc.permute(0, 3, 1, 2).float(), white=255)

    @override
    def upgraded(self, arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        """Format 1 had a fixed variance floor and no correction."""
        added = {k: np.zeros_like(v) for k, v in learned(self).items() if "layers." not in k}
        added["exposure"][1] = (_FORMAT_1_FLOOR / _VARIANCE_FLOOR) ** 0.5
        return arrays | added


def _standardised(crops: Tensor) -> Tensor:
    """A layer norm, written as the operator that ONNX Runtime runs in half the time."""
    flat = crops.reshape(-1, 1, 3 * _SIDE**2)
    scale = torch.ones(1, device=crops.device)
    flat = functional.instance_norm(flat, weight=scale, bias=scale * 0, eps=_VARIANCE_FLOOR)
    return flat.view(-1, 3, _SIDE, _SIDE)
