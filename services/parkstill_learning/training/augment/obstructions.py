"""Things that hide a space altogether. The right answer for these is one half."""

import torch
from torch import Tensor

from parkstill_learning.training.augment.draws import each, field, grain, through, whole


def leaf(crops: Tensor) -> Tensor:
    """A leaf on the lens. Covers of other colours look like lamplit tarmac in a crop."""
    colour = torch.cat([each(crops, 0.3, 0.75), each(crops, 0.95, 1), each(crops, 0.1, 0.6)], 1)
    veins = (1 - field(crops, whole(2, 6)).abs() / each(crops, 0.05, 0.4)).clamp(0, 1)
    folds = field(crops, whole(2, 16)) * each(crops, 0, 0.3) + veins * each(crops, -0.5, 0.5)
    return colour * each(crops, 0.2, 0.7) * folds.exp() + grain(crops) * each(crops, 0, 0.03)


def drown(crops: Tensor) -> Tensor:
    """An unlit night or a capped lens, where the sensor shows only its own noise."""
    noise = each(crops, -4.4, -2.3).exp()
    return each(crops, 0, 0.12) * each(crops, 0.8, 1.2, 3) + (grain(crops) + 0.5 * crops) * noise


def clip(crops: Tensor) -> Tensor:
    """Black or white, past the ends of what the sensor records."""
    is_white = each(crops, 0, 1) < 0.5
    return torch.where(is_white, each(crops, 0.9, 1.05), each(crops, -0.01, 0.01)) + crops * 0.01


def defocus(crops: Tensor) -> Tensor:
    """A blur wider than a car, which mixes the space with its neighbours."""
    blurred = through(crops.lerp(crops.roll(1, 0), each(crops, 0.3, 0.7)), whole(2, 5))
    return through(blurred + field(crops, 3) * each(crops, 0.04, 0.12), 8)


OBSTRUCTIONS = (leaf, drown, defocus, drown, clip)
