"""The random fields and the resampling that the changes are made from."""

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


def grain(crops: Tensor) -> Tensor:
    """Sensor noise of about unit size: fine or coarse, grey or coloured."""
    side = whole(10, 40)
    noise = crops.new_empty(len(crops), 3, side, side).normal_()
    noise = noise[:, :1].lerp(noise, each(crops, -0.5, 1.2).clamp(0, 1))
    return functional.interpolate(noise, crops.shape[2:], mode="bilinear") * 1.4


def through(crops: Tensor, side: int) -> Tensor:
    """Only the detail that fits in `side` pixels."""
    return resized(resized(crops, side), crops.shape[2])


def resized(crops: Tensor, side: int) -> Tensor:
    shrinks = side < crops.shape[2]
    return functional.interpolate(crops, (side, side), mode="bilinear", antialias=shrinks)
