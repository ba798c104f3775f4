"""Other ways in which the same space might have been drawn."""

import torch
from torch import Tensor
from torch.nn import functional

from parkstill_learning.training.augment.draws import each, whole


def reframe(crops: Tensor) -> Tensor:
    """An outline drawn looser, tighter or askew, or a camera that has drifted."""
    return _warp(crops, each(crops, 0.85, 1.1), 0.15)


def zoom(crops: Tensor) -> Tensor:
    """A box drawn round a windscreen or a roof, the only part that the camera sees."""
    return _warp(crops, each(crops, 0.45, 0.8, 2), 0.25)


def slide(crops: Tensor) -> Tensor:
    """A box drawn off centre, so that the next space fills the rest of it."""
    size = crops.shape[2]
    axis, shift = 2 + whole(0, 2), whole(size // 6, 2 * size // 5)
    neighbour = crops.roll(1, 0)
    if whole(0, 2):
        return torch.cat([crops, neighbour], axis).narrow(axis, shift, size)
    return torch.cat([neighbour, crops], axis).narrow(axis, size - shift, size)


def overhang(crops: Tensor) -> Tensor:
    """A box whose upper part shows the foot of the space behind it."""
    x = torch.linspace(-1, 1, crops.shape[2], device=crops.device)
    edge = each(crops, -0.3, 0.2) + x * each(crops, -0.4, 0.4)
    behind = _warp(crops.roll(1, 0), each(crops, 0.6, 0.9, 2), 0.2).roll(-crops.shape[2] // 3, 2)
    return crops.lerp(behind, ((edge - x[:, None]) * 8).clamp(0, 1))


def turn(crops: Tensor) -> Tensor:
    """A camera that looks steeply down, and so sees cars every way round."""
    return crops.rot90(2 * whole(0, 2) - 1, (2, 3))


def intrude(crops: Tensor) -> Tensor:
    """A neighbour's car or tarmac along one edge, which must not change the answer."""
    size = crops.shape[2]
    width, axis, side = whole(size // 8, size // 3), 2 + whole(0, 2), whole(0, 2)
    neighbour = crops.roll(1, 0).narrow(axis, (size - width) * (1 - side) * 2 // 3, width)
    crops.narrow(axis, (size - width) * side, width).copy_(neighbour)
    return crops


def _warp(crops: Tensor, scale: Tensor, jitter: float) -> Tensor:
    theta = crops.new_empty(len(crops), 2, 3).uniform_(-jitter, jitter)
    theta += torch.eye(2, 3, device=crops.device) * scale[..., 0]
    grid = functional.affine_grid(theta, list(crops.shape), align_corners=False)
    return functional.grid_sample(crops, grid, padding_mode="reflection", align_corners=False)
