"""What a lens, a sensor and an encoder do to a picture."""

import torch
from torch import Tensor
from torch.nn import functional

from parkstill_learning.training.augment.draws import each, field, resized, through, whole

_BLOCK = 8


def mist(crops: Tensor) -> Tensor:
    """Fog, or a lens that is steamed up or wet."""
    blurred = crops.lerp(through(crops, whole(6, 20)), each(crops, 0.4, 1.4).clamp(max=1))
    veil = each(crops, 0.2, 0.9) * each(crops, 0.93, 1.07, 3)
    return veil.lerp(blurred, each(crops, -1.8, -0.2).exp())


def coarsen(crops: Tensor) -> Tensor:
    """A far space, a few pixels wide."""
    return through(crops, whole(14, 32))


def sharpen(crops: Tensor) -> Tensor:
    """A camera that boosts edges and contrast. Without this, crisp would come to mean a car."""
    soft = through(crops, crops.shape[2] // 2)
    mean = crops.mean((2, 3), keepdim=True)
    return mean.lerp(soft.lerp(crops, each(crops, 1, 3)), each(crops, 1, 2)).clamp(0, 1)


def speckle(crops: Tensor) -> Tensor:
    return crops + field(crops, crops.shape[2] // 2) * each(crops, 0, 0.04)


def compress(crops: Tensor) -> Tensor:
    """JPEG's blocks and smeared colour, for a whole batch at once."""
    side = _BLOCK * whole(3, 8)
    grey = crops.mean(1, keepdim=True)
    blocks = resized(grey, side).unfold(2, _BLOCK, _BLOCK).unfold(3, _BLOCK, _BLOCK)
    x = torch.arange(_BLOCK, device=crops.device)
    cosines = functional.normalize((x[:, None] * (x + 0.5) * torch.pi / _BLOCK).cos())
    # An encoder with a fixed bit rate spends finer steps on a dark picture.
    step = each(crops, 0.01, 0.06) * (3 * grey.mean((2, 3), keepdim=True)).clamp(0.3, 1)
    steps = step[..., None, None] * (1 + (x + x[:, None]) / 2)
    blocks = cosines.T @ ((cosines @ blocks @ cosines.T / steps).round() * steps) @ cosines
    coded = blocks.transpose(3, 4).reshape(-1, 1, side, side)
    return resized(coded, crops.shape[2]) + through(crops - grey, side // 3)


def digitise(crops: Tensor) -> Tensor:
    """Rounds to 8 bits, or a dim crop would keep detail that no real picture has."""
    return (crops.clamp(0, 1) * 255).round() / 255
