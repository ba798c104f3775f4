"""The pad networks. Each takes (n, 3, height, width) from 0 to 1, and gives logits at half size."""

from collections.abc import Collection
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from parkstill_core.inference.crop_rule import CropRule
from parkstill_learning.networks.network import Network

_LUMA = (0.299, 0.587, 0.114)
_RARE = -3.0  # Starting from "mostly no pad" saves the first steps from learning it.


class PadNetwork(Network):
    crop = CropRule(size=64)  # Only the size of the example that export traces.
    side = 320
    multiple: int
    second_look: bool
    min_confidence: float
    in_colour = True
    stem: nn.Module

    def fuse(self) -> None:
        """Readies the network for export.

        One that learned from grey frames is from then on shown only grey, in one channel.
        """
        if not self.in_colour:
            first = self.stem.get_submodule("0")
            first.weight = nn.Parameter(first.get_parameter("weight").sum(1, keepdim=True))

    def trunk(self, crops: Tensor) -> Tensor:
        if self.in_colour:
            return crops
        return (crops * torch.tensor(_LUMA)[:, None, None]).sum(1, keepdim=True)


class SmallUnet(PadNetwork):
    """The default pad network, a small U-Net.

    It shrinks the picture early, which is cheap, and so can see a near pad whole.
    """

    multiple = 32
    second_look = True
    min_confidence = 0.82

    def __init__(self) -> None:
        super().__init__()
        widths = (16, 24, 32, 48, 48)
        self.stem = _layer(3, widths[0], stride=2)
        self.shrink = nn.ModuleList(_layer(*pair, stride=2) for pair in pairwise(widths))
        self.refine = nn.ModuleList(_layer(width, width) for width in widths[1:])
        self.merge = nn.ModuleList(_layer(*pair) for pair in pairwise((48, 32, 24, 16)))
        self.logit = nn.Conv2d(16, 1, 1)
        nn.init.constant_(self.logit.get_parameter("bias"), _RARE)

    def forward(self, frames: Tensor) -> Tensor:
        centred = frames - frames.mean((1, 2, 3), keepdim=True)
        spread = centred.abs().mean((1, 2, 3), keepdim=True)
        features = self.stem(centred / (spread + 0.03))
        skips = []
        for shrink, refine in zip(self.shrink, self.refine, strict=True):
            features = shrink(features)
            features = features + refine(features)
            skips.append(features)
        for merge, skip in zip(self.merge, skips[-2::-1], strict=True):
            features = merge(functional.interpolate(features, scale_factor=2) + skip)
        # Without the slice, ONNX Runtime enlarges a whole block of 16 channels for this one.
        return _doubled(self.logit(features)[:, :1].float())


class PaperNetwork(PadNetwork):
    """Albanese et al.'s MobileNetV3-Small, cut after its fifth block, with an LR-ASPP head.

    `excited` says which of its three squeeze-and-excite blocks are kept, counting from 1.
    """

    multiple = 320
    second_look = False
    min_confidence = 0.0

    def __init__(self, excited: Collection[int] = ()) -> None:
        super().__init__()
        self.stem = _layer(3, 16, activation=nn.Hardswish, bias=True)
        self.early = nn.Sequential(
            _Bottleneck(16, 16, 16, 3, 2, nn.ReLU, 1 in excited),
            _Bottleneck(16, 72, 24, 3, 1, nn.ReLU, False),
        )
        self.late = nn.Sequential(
            _Bottleneck(24, 88, 24, 3, 1, nn.ReLU, False),
            _Bottleneck(24, 96, 40, 5, 2, nn.Hardswish, 2 in excited),
            _Bottleneck(40, 240, 40, 5, 1, nn.Hardswish, 3 in excited),
        )
        self.mix = _layer(40, 128, 1, bias=True)
        self.gate = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(40, 128, 1), nn.Sigmoid())
        self.late_classes = nn.Conv2d(128, 2, 1)
        self.early_classes = nn.Conv2d(24, 2, 1)
        nn.init.constant_(self.early_classes.get_parameter("bias")[1], _RARE)

    def forward(self, frames: Tensor) -> Tensor:
        early = self.early(self.stem(2 * frames - 1))
        late = self.late(early)
        # The same result as enlarging the 128 channels first, and far cheaper.
        classes = _doubled(self.late_classes(self.mix(late) * self.gate(late)).float())
        classes = classes + self.early_classes(early)
        return torch.sub(classes[:, 1:], classes[:, :1])  # Its sigmoid is their softmax.


class _Bottleneck(nn.Module):
    def __init__(
        self,
        inputs: int,
        expanded: int,
        outputs: int,
        kernel: int,
        stride: int,
        activation: type[nn.Module],
        excited: bool,
    ) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            _layer(inputs, expanded, 1, activation=activation, bias=True),
            _layer(expanded, expanded, kernel, stride, expanded, activation, bias=True),
            _SqueezeExcite(expanded) if excited else nn.Identity(),
            _layer(expanded, outputs, 1, activation=nn.Identity, bias=True),
        )
        self._residual = stride == 1 and inputs == outputs

    def forward(self, features: Tensor) -> Tensor:
        changed: Tensor = self.layers(features)
        return features + changed if self._residual else changed


class _SqueezeExcite(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first, second = (nn.Conv2d(width, width, 1) for _ in range(2))
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1), first, nn.ReLU(), second, nn.Hardsigmoid()
        )

    def forward(self, features: Tensor) -> Tensor:
        gate: Tensor = self.gate(features)
        return features * gate


def count_as_paper(network: nn.Module) -> int:
    """Counts the parameters as Keras does, with batch norm's running means and variances."""
    return sum(tensor.numel() for tensor in network.state_dict().values() if tensor.ndim)


def _layer(
    inputs: int,
    outputs: int,
    kernel: int = 3,
    stride: int = 1,
    groups: int = 1,
    activation: type[nn.Module] = nn.ReLU,
    bias: bool = False,
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=bias)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation())


def _doubled(logits: Tensor) -> Tensor:
    return functional.interpolate(logits, scale_factor=2, mode="bilinear")
