"""Dusk, street lamps and infrared.

These run from easy to hopeless and keep the true label. Where too little of a space is left, the
answer that loses least is one half, so a network learns for itself where reading ends.
"""

import torch
from torch import Tensor

from parkstill_learning.training.augment.draws import each, field, grain, whole

# Red, green and blue of sodium lamps, the sky after sunset, mercury lamps and white light.
_LIGHTS = ((1.3, 0.95, 0.55), (0.55, 0.95, 1.45), (1.0, 1.1, 0.75), (1.0, 1.0, 1.0))


def darken(crops: Tensor) -> Tensor:
    """Dusk or lamplight, from a clean long exposure to a picture that is mostly noise."""
    lights = torch.tensor(_LIGHTS)[torch.randint(len(_LIGHTS), (2, len(crops)))]
    lights = lights.to(crops.device, non_blocking=True)
    mix = (each(crops, -0.5, 1.5) + 0.4 * field(crops, 2)).clamp(0, 1)
    colour = lights[0, ..., None, None].lerp(lights[1, ..., None, None], mix)
    pools = (field(crops, whole(2, 4)) * each(crops, 0, 0.45)).exp()
    lit = crops.clamp(min=0) ** each(crops, -0.3, 0.9).exp() * pools * colour
    dark = lit / (lit.mean((1, 2, 3), keepdim=True) + 0.01) * each(crops, -3.6, -0.9).exp()
    # Street light that scatters in the lens, or a raised black level.
    dark += each(crops, -0.04, 0.03).clamp(min=0)
    return dark + grain(crops) * each(crops, -7.5, -3.3).exp()


def infrared(crops: Tensor) -> Tensor:
    """A monochrome night mode, in which dark paint may be bright and a lamp burns things out."""
    grey = (crops * (3 * each(crops, 0, 1, 3)).softmax(1)).sum(1, keepdim=True).clamp(0, 1)
    tint = crops.amax(1, keepdim=True) - crops.amin(1, keepdim=True)
    grey = (grey + tint * each(crops, -0.3, 1)).clamp(0, 1) ** each(crops, 0.6, 2)
    beam = (field(crops, 2) * each(crops, 0, 0.4) + each(crops, -1, 0.5)).exp()
    noisy = grey * beam + each(crops, 0, 0.1) + grain(crops)[:, :1] * each(crops, -6, -3).exp()
    return noisy.expand_as(crops)


def glare(crops: Tensor) -> Tensor:
    """A lamp, a headlight or its reflection on wet ground."""
    x = torch.linspace(-1, 1, crops.shape[2], device=crops.device)
    across = (x - each(crops, -1.2, 1.2)) / each(crops, 0.1, 0.8)
    down = (x[:, None] - each(crops, -1.2, 1.2)) / each(crops, 0.1, 1.2)
    glow = each(crops, 0.2, 1.2) / (1 + across.square() + down.square())
    return crops + glow * each(crops, 0.75, 1, 3)
