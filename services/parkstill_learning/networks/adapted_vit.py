"""The default teacher: a frozen DINOv2 with an ensemble of heads, and low-rank adapters."""

from pathlib import Path

import torch
from torch import Tensor, nn

from parkstill_core.inference.crop_rule import CropRule
from parkstill_learning.networks.adapters import Adapters
from parkstill_learning.networks.backbones import Normalise, load_backbone
from parkstill_learning.networks.network import Network

BACKBONE = "vit_small_patch14_dinov2.lvd142m"
_CROP = CropRule(size=70, shape="rotated")
_BLOCKS = 9
# The first blocks are left as they are, which saves a fifth of the training time.
_FIRST_ADAPTED = 3
_RANK = 8


class DefaultTeacher(Network):
    """Gives (crops, members, 2) logits: were the space drawn as an outline, and as a box."""

    crop = _CROP
    members = 3
    calibration: Tensor
    """(2, 2): the scales, then the offsets, of the two logits. Set after training."""

    def __init__(self, backbone_dir: Path | None = None) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.backbone = load_backbone(BACKBONE, backbone_dir, img_size=self.crop.size)
        self.backbone.blocks = self.backbone.blocks[:_BLOCKS]
        self.backbone.requires_grad_(False)
        for block in self.backbone.blocks:
            block.attn.fused_attn = False  # Slower than plain products on so few tokens.
        self.adapters = Adapters(self.backbone.blocks[_FIRST_ADAPTED:], _RANK)
        self.register_buffer("calibration", torch.tensor([[1.0, 1.0], [0.0, 0.0]]))
        self.heads = nn.ModuleList(_head(3 * self.backbone.embed_dim) for _ in range(self.members))

    def forward(self, crops: Tensor) -> Tensor:
        tokens = self.backbone.patch_embed(self.normalise(crops))
        tokens = self.backbone._pos_embed(tokens)
        summaries = []
        for index, block in enumerate(self.backbone.blocks):
            tokens = block(tokens)
            # Each head reads a different depth, so that they do not make the same mistakes.
            if index >= _BLOCKS - self.members:
                summaries.append(self._summarise(tokens))
        logits = torch.stack([head(s) for head, s in zip(self.heads, summaries, strict=True)], 1)
        return logits * self.calibration[0] + self.calibration[1]

    def fuse(self) -> None:
        self.adapters.merge()

    def _summarise(self, tokens: Tensor) -> Tensor:
        """The class token, the mean patch, and the mean patch away from the neighbours' edges."""
        tokens = self.backbone.norm(tokens).float()
        patches = tokens[:, 1:].reshape(-1, *self.backbone.patch_embed.grid_size, tokens.shape[2])
        inner = patches[:, 1:-1, 1:-1]
        return torch.cat([tokens[:, 0], patches.mean((1, 2)), inner.mean((1, 2))], 1)


def _head(width: int) -> nn.Module:
    dense = nn.Linear(width, 2)
    nn.init.zeros_(dense.weight)
    return nn.Sequential(nn.BatchNorm1d(width), nn.Dropout(0.1), dense)
