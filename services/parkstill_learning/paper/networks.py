"""The paper's networks."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.media.images import Pixels
from parkstill_learning.networks.backbones import Normalise, load_backbone
from parkstill_learning.networks.network import Network, as_batch, fast_floats

LARGE = "mobilenetv3_large_100.ra_in1k"
SMALL = "mobilenetv3_small_100.lamb_in1k"
_ENCODED_AT_ONCE = 16


class _TwoClasses(nn.Linear):
    """The paper's two outputs. Their softmax is the sigmoid of their difference."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 2)

    def forward(self, features: Tensor) -> Tensor:
        scores = super().forward(features).float()
        return scores[:, 1:] - scores[:, :1]


class CustomStudent(Network):
    crop = CropRule(size=32, shape="rotated")

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(64, 64, 3), nn.ReLU(), nn.Flatten()),
            *(nn.Linear(64 * 5 * 5, 64), nn.ReLU(), _TwoClasses(64)),
        )

    def forward(self, crops: Tensor) -> Tensor:
        logits: Tensor = self.layers(crops)
        return logits


class MobileNets(Network):
    """MobileNetV3s that differ only from their last convolution on, and so share a trunk."""

    crop = CropRule(size=128, shape="rotated")

    def __init__(self, name: str, members: int = 1, backbone_dir: Path | None = None) -> None:
        super().__init__()
        self.name, self.members = name, members
        whole = load_backbone(name, backbone_dir)
        self.backbone = nn.Sequential(Normalise(), whole.conv_stem, whole.bn1, *whole.blocks[:-1])
        self.backbone.requires_grad_(False).eval()
        # timm writes the first dense layer as a 1×1 convolution, which trains far slower.
        dense = nn.Linear(whole.conv_head.in_channels, whole.conv_head.out_channels)
        dense.load_state_dict({k: v.squeeze() for k, v in whole.conv_head.state_dict().items()})
        shared = (whole.blocks[-1], nn.AdaptiveAvgPool2d(1), nn.Flatten(), dense, nn.Hardswish())
        self.heads = nn.ModuleList(
            nn.Sequential(*copy.deepcopy(shared), _TwoClasses(dense.out_features))
            for _ in range(members)
        )

    def trunk(self, crops: Tensor) -> Tensor:
        features: Tensor = self.backbone.eval()(crops)
        return features

    @torch.no_grad()
    def encode(self, crops_nhwc: Pixels) -> NDArray[Any]:
        """(crops, channels, 4, 4) float16."""
        device = next(self.backbone.parameters()).device
        with fast_floats(device):
            parts = torch.split(torch.from_numpy(crops_nhwc).to(device), _ENCODED_AT_ONCE)
            return np.concatenate([self.trunk(as_batch(p)).half().cpu().numpy() for p in parts])

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([head(features) for head in self.heads], 1)
