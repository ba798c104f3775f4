"""What lies on a space or in front of it, and how it is lit."""

import torch
from torch import Tensor
from torch.nn import functional

from parkstill_learning.training.augment.draws import each, field, whole


def paint(crops: Tensor) -> Tensor:
    """A painted line, a wheel stop, a crack or a lamp post."""
    x = torch.linspace(-1, 1, crops.shape[2], device=crops.device)
    angle = (each(crops, 0, 2).round() + each(crops, -0.25, 0.25)) * torch.pi / 2
    across = x * angle.cos() + x[:, None] * angle.sin() - each(crops, -0.8, 0.8)
    along = x * angle.sin() - x[:, None] * angle.cos() - each(crops, -0.4, 0.4)
    line = ((each(crops, 0.03, 0.12) - across.abs()) * 20).clamp(0, 1)
    line *= along.abs() < each(crops, 0.4, 1.6)
    colour = each(crops, -0.1, 1.4).clamp(0.05, 0.9) * each(crops, 0.9, 1.1, 3)
    return crops.lerp(colour, line * each(crops, 0.5, 1))


def repave(crops: Tensor) -> Tensor:
    """Smoother ground, with fainter marks. For empty spaces alone."""
    ground = crops.mean((2, 3), keepdim=True) * (1 + 0.04 * field(crops, 2))
    return ground.lerp(crops, each(crops, 0.1, 0.5))


def leaves(crops: Tensor) -> Tensor:
    """A tree in front of the space."""
    grain = field(crops, whole(10, 28))
    cover = (3 * (0.6 * field(crops, 3) + grain - each(crops, -0.9, 0.7))).clamp(0, 1)
    # Green, yellow or brown: never much blue.
    colour = each(crops, 0.7, 1, 3) * each(crops, 0.15, 0.75)
    colour[:, 2:] *= each(crops, 0.3, 0.85)
    foliage = colour * (1 + 0.5 * field(crops, min(crops.shape[2], whole(16, 48))))
    return crops.lerp(foliage, cover * each(crops, 0.7, 1))


def twigs(crops: Tensor) -> Tensor:
    """The same tree in winter. Smooth noise crosses zero along thin, branching lines."""
    lines = (1 - field(crops, whole(4, 12)).abs() / each(crops, 0.08, 0.3)).clamp(0, 1)
    bark = each(crops, 0.05, 0.5) * each(crops, 0.8, 1.1, 3)
    return crops.lerp(bark, lines * each(crops, 0.6, 1))


def shade(crops: Tensor) -> Tensor:
    """The hard shadow of a building, a tree or the next car."""
    shadow = (field(crops, whole(2, 8)) * each(crops, 2, 12)).clamp(0, 1)
    return crops * each(crops, 1, 1.4) * (1 - shadow * each(crops, 0.3, 0.75))


def relight(crops: Tensor) -> Tensor:
    """Exposure, haze, the light's colour, and saturation down to a grey night mode."""
    grey = crops.mean(1, keepdim=True)
    crops = grey.lerp(crops, each(crops, -0.2, 1.6).clamp(min=0))
    gain = each(crops, -0.8, 0.5).exp() * each(crops, 0.85, 1.15, 3)
    return (crops * gain + each(crops, -0.08, 0.12)).clamp(0, 1)


def snow(crops: Tensor) -> Tensor:
    """Snow and slush, lying in patches or cut by tyres."""
    size = crops.shape[2]
    streaks = crops.new_empty(len(crops), 1, whole(2, 5), whole(6, 24)).normal_()
    streaks = functional.interpolate(streaks, (size, size), mode="bilinear")
    streaks = streaks.transpose(2, 3) if whole(0, 2) else streaks
    lumps = field(crops, whole(8, 32))
    pattern = field(crops, 4) + streaks * each(crops, 0, 1) + lumps * each(crops, 0, 0.8)
    lying = (pattern * each(crops, 0.3, 2) + each(crops, -0.3, 0.8)).clamp(0, 1)
    # Snow takes the shape of what it lies on, and so keeps some of its shading.
    shading = crops.mean(1, keepdim=True) - crops.mean((1, 2, 3), keepdim=True)
    white = each(crops, 0.55, 0.95) * each(crops, 0.95, 1.05, 3) + shading * each(crops, 0.2, 0.6)
    white = white + (lumps + streaks) * each(crops, 0, 0.06)
    return crops.lerp(crops.mean(1, keepdim=True), each(crops, 0, 0.8)).lerp(white, lying)
