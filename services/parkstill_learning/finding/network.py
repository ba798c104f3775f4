"""The finder's network: a convolutional head on the first blocks of a frozen DINOv2."""

import io
import warnings
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from parkstill_learning.export import quantise
from parkstill_learning.finding.shapes import COLUMNS
from parkstill_learning.finding.tiles import CLASSES, PATCH, TILE
from parkstill_learning.networks.adapted_vit import BACKBONE
from parkstill_learning.networks.backbones import Normalise, load_backbone
from parkstill_learning.weights import Weights

# The early block knows where edges are, and the late one what a car is.
_TAPS = (3, 7)
FEATURES = 384 * len(_TAPS)
_WIDTH = 96
_FINE_WIDTH = 32


class Features(nn.Module):
    """uint8 (tiles, side, side, 3) to (tiles, patches, patches, FEATURES)."""

    def __init__(self, side: int, backbone_dir: Path | None) -> None:
        super().__init__()
        self.patches = side // PATCH
        self.normalise = Normalise()
        self.backbone = load_backbone(BACKBONE, backbone_dir, img_size=side)
        self.backbone.blocks = self.backbone.blocks[: _TAPS[-1]]
        self.requires_grad_(False)

    def forward(self, tiles: Tensor) -> Tensor:
        pixels = self.normalise(tiles.permute(0, 3, 1, 2).float() / 255)
        tokens = self.backbone._pos_embed(self.backbone.patch_embed(pixels))
        taps = []
        for depth, block in enumerate(self.backbone.blocks, 1):
            tokens = block(tokens)
            if depth in _TAPS:
                taps.append(functional.layer_norm(tokens[:, 1:], [self.backbone.embed_dim]))
        return torch.cat(taps, 2).reshape(-1, self.patches, self.patches, FEATURES)


class Head(nn.Module):
    """Standardised features to the answers of cells half a patch wide."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURES))
        self.register_buffer("deviation", torch.ones(FEATURES))
        self.narrow = _layer(FEATURES, _WIDTH, 1)
        self.near = nn.Sequential(_layer(_WIDTH, _WIDTH), _layer(_WIDTH, _WIDTH))
        # At half the resolution it sees a large car whole, and the bays on either side.
        self.far = nn.Sequential(
            _layer(_WIDTH, _WIDTH, stride=2),
            _layer(_WIDTH, _WIDTH),
            _layer(_WIDTH, _WIDTH),
            nn.Upsample(scale_factor=2),
        )
        self.fine = nn.Sequential(
            _layer(_WIDTH, 4 * _FINE_WIDTH), nn.PixelShuffle(2), _layer(_FINE_WIDTH, _FINE_WIDTH)
        )
        self.answer = nn.Conv2d(_FINE_WIDTH, CLASSES + COLUMNS, 1)
        assert self.answer.bias is not None
        nn.init.normal_(self.answer.weight, std=0.02)
        nn.init.zeros_(self.answer.bias)
        nn.init.constant_(self.answer.bias[:CLASSES], -4)

    def standardise(self, features: Tensor) -> Tensor:
        return (features - self.mean) / self.deviation

    def forward(self, features: Tensor) -> Tensor:
        grid = self.narrow(features.permute(0, 3, 1, 2))
        grid = grid + self.near(grid)
        answers: Tensor = self.answer(self.fine(grid + self.far(grid)))
        return answers


class _Deployed(nn.Module):
    def __init__(self, features: Features, head: Head) -> None:
        super().__init__()
        self.features, self.head = features, head

    def forward(self, tiles: Tensor) -> Tensor:
        answers: Tensor = self.head(self.head.standardise(self.features(tiles)))
        return answers.permute(0, 2, 3, 1)


def export_finder(weights: Weights, backbone_dir: Path | None) -> bytes:
    """An ONNX file from one uint8 tile to its (1, cells, cells, answers)."""
    head = Head()
    head.load_state_dict({name: torch.tensor(array) for name, array in weights.arrays.items()})
    return export_tiled(_Deployed(Features(TILE, backbone_dir), head), TILE)


def export_tiled(network: nn.Module, side: int) -> bytes:
    """An ONNX file that reads one tile at a time, with its dense layers in int8."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter is deprecated, and much quicker.
        torch.onnx.export(
            network.eval(),
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            file,  # type: ignore[arg-type]
            input_names=["tile"],
            opset_version=20,
            dynamo=False,
        )
    return quantise(onnx.load_from_string(file.getvalue()))


def _layer(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
