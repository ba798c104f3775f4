"""The random numbers that the changes are made from."""

import torch
from torch import Tensor
from torch.nn import functional


def whole(low: int, high: int) -> int:
    """One draw for the whole batch. `high` is left out."""
    return int(torch.randint(low, high, ()))


def each(crops: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(crops, channels, 1, 1) uniform draws."""
    return crops.new_empty(len(crops), channels, 1, 1).uniform_(low, high)


def field(crops: Tensor, cells: int) -> Tensor:
    """(crops, 1, size, size) smooth noise with about `cells` bumps across."""
    noise = crops.new_empty(len(crops), 1, cells, cells).normal_()
    return functional.interpolate(noise, crops.shape[2:], mode="bilinear", align_corners=True)
