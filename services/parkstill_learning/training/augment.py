"""Random changes to a batch of crops: what another camera, hour or season would do to them.

Every function takes and gives (crops, 3, size, size) floats from 0 to 1.
"""

import torch
from torch import Tensor
from torch.nn import functional

# The deviation under which a crop shows only ground.
_PLAIN = 0.12


def augment(crops: Tensor, occupied: Tensor, strength: float = 1.0) -> Tensor:
    """`occupied` is (crops,) true labels, and `strength` scales how often each change is made."""
    crops = crops.flip(3).where(torch.rand_like(crops[:, :1, :1, :1]) < 0.5, crops)
    for change, chance in CHANCES.items():
        # Only the chosen crops are computed: augmenting costs as much as a student's step.
        chosen = torch.randperm(len(crops))[: round(len(crops) * min(1, chance * strength))]
        if change is _zoom:
            # Zoomed in, a neighbour's car would look like the space's own.
            chosen = chosen[~_may_show_neighbour(crops[chosen], occupied[chosen]).cpu()]
        if len(chosen):
            crops[chosen] = change(crops[chosen])
    return crops.clamp_(0, 1)


def _may_show_neighbour(crops: Tensor, occupied: Tensor) -> Tensor:
    """(crops,): empty, but too busy to be bare ground."""
    return ~occupied & (crops.std((1, 2, 3)) > _PLAIN)


def blind(crops: Tensor) -> Tensor:
    """An unlit night: sensor noise, and too little of the scene to tell anything."""
    dark = crops * _each(crops, 0, 0.02) + _each(crops, 0, 0.08) + _each(crops, 0, 0.02, 3)
    return (_speckle(dark).clamp(0, 1) * 255).round() / 255


def _each(crops: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """(crops, channels, 1, 1) uniform draws."""
    return crops.new_empty(len(crops), channels, 1, 1).uniform_(low, high)


def _field(crops: Tensor, cells: int) -> Tensor:
    """(crops, 1, size, size) smooth noise with about `cells` bumps across."""
    noise = crops.new_empty(len(crops), 1, cells, cells).normal_()
    return functional.interpolate(noise, crops.shape[2:], mode="bilinear", align_corners=True)


def _reframe(crops: Tensor) -> Tensor:
    """An outline drawn looser, tighter or askew, or a camera that has drifted."""
    return _warp(crops, _each(crops, 0.85, 1.1), 0.15)


def _zoom(crops: Tensor) -> Tensor:
    """An outline drawn round a windscreen or a roof, the only part that the camera sees."""
    return _warp(crops, _each(crops, 0.45, 0.8, 2), 0.25)


def _warp(crops: Tensor, scale: Tensor, jitter: float) -> Tensor:
    theta = crops.new_empty(len(crops), 2, 3).uniform_(-jitter, jitter)
    theta += torch.eye(2, 3, device=crops.device) * scale[..., 0]
    grid = functional.affine_grid(theta, list(crops.shape), align_corners=False)
    return functional.grid_sample(crops, grid, padding_mode="reflection", align_corners=False)


def _intrude(crops: Tensor) -> Tensor:
    """A neighbour's car or tarmac along one edge, which must not change the answer."""
    size = crops.shape[2]
    width = int(torch.randint(size // 8, size // 3, ()))
    axis, side = 2 + int(torch.randint(2, ())), int(torch.randint(2, ()))
    neighbour = crops.roll(1, 0).narrow(axis, (size - width) * (1 - side) * 2 // 3, width)
    crops.narrow(axis, (size - width) * side, width).copy_(neighbour)
    return crops


def _paint(crops: Tensor) -> Tensor:
    """A painted line, a wheel stop, a crack or a lamp post."""
    x = torch.linspace(-1, 1, crops.shape[2], device=crops.device)
    angle = (_each(crops, 0, 2).round() + _each(crops, -0.25, 0.25)) * torch.pi / 2
    across = x * angle.cos() + x[:, None] * angle.sin() - _each(crops, -0.8, 0.8)
    along = x * angle.sin() - x[:, None] * angle.cos() - _each(crops, -0.4, 0.4)
    line = ((_each(crops, 0.03, 0.12) - across.abs()) * 20).clamp(0, 1)
    line *= along.abs() < _each(crops, 0.4, 1.6)
    colour = _each(crops, -0.1, 1.4).clamp(0.05, 0.9) * _each(crops, 0.9, 1.1, 3)
    return crops.lerp(colour, line * _each(crops, 0.5, 1))


def _cover(crops: Tensor) -> Tensor:
    """Branches and leaves in front of the space."""
    grain = _field(crops, int(torch.randint(10, 28, ())))
    cover = (3 * (0.6 * _field(crops, 3) + grain - _each(crops, -0.9, 0.7))).clamp(0, 1)
    # Green, yellow or brown: never much blue.
    colour = _each(crops, 0.7, 1, 3) * _each(crops, 0.15, 0.75)
    colour[:, 2:] *= _each(crops, 0.3, 0.85)
    leaves = colour * (1 + 0.5 * _field(crops, min(crops.shape[2], int(torch.randint(16, 48, ())))))
    return crops.lerp(leaves, cover * _each(crops, 0.7, 1))


def _shade(crops: Tensor) -> Tensor:
    """The hard shadow of a building, a tree or the next car."""
    shadow = (_field(crops, int(torch.randint(2, 8, ()))) * _each(crops, 2, 12)).clamp(0, 1)
    return crops * _each(crops, 1, 1.4) * (1 - shadow * _each(crops, 0.3, 0.75))


def _relight(crops: Tensor) -> Tensor:
    """Exposure, haze, the light's colour, and saturation down to a grey night mode."""
    grey = crops.mean(1, keepdim=True)
    crops = grey.lerp(crops, _each(crops, -0.2, 1.6).clamp(min=0))
    gain = _each(crops, -0.8, 0.5).exp() * _each(crops, 0.85, 1.15, 3)
    return (crops * gain + _each(crops, -0.08, 0.12)).clamp(0, 1)


def _coarsen(crops: Tensor) -> Tensor:
    """A far space, a few pixels wide."""
    side = int(torch.randint(14, 32, ()))
    small = functional.interpolate(crops, (side, side), mode="bilinear", antialias=True)
    return functional.interpolate(small, crops.shape[2:], mode="bilinear")


def _sharpen(crops: Tensor) -> Tensor:
    """A camera that boosts edges and contrast. Without this, crisp would come to mean a car."""
    soft = functional.interpolate(functional.avg_pool2d(crops, 2), crops.shape[2:], mode="bilinear")
    mean = crops.mean((2, 3), keepdim=True)
    return mean.lerp(soft.lerp(crops, _each(crops, 1, 3)), _each(crops, 1, 2)).clamp(0, 1)


def _speckle(crops: Tensor) -> Tensor:
    return crops + _field(crops, crops.shape[2] // 2) * _each(crops, 0, 0.04)


CHANCES = {
    _paint: 0.3,
    _reframe: 0.5,
    _zoom: 0.25,
    _intrude: 0.15,
    _cover: 0.3,
    _shade: 0.35,
    _relight: 0.8,
    _coarsen: 0.35,
    _sharpen: 0.15,
    _speckle: 0.2,
}
