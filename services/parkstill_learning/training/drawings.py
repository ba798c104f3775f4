"""How much a crop teaches about each of the two ways of drawing a space: see `outlines`."""

import torch
from torch import Tensor

from parkstill_learning.networks.network import as_batch

# The deviation under which a crop shows only ground.
_PLAIN = 0.12
_OTHER_DRAWING = 0.4
# A box with a car in it is occupied, so an empty outline that shows one mostly misleads.
_CROWDED_AS_BOX = 0.1


def is_crowded(crops_nhwc: Tensor, occupied: Tensor, boxed: Tensor) -> Tensor:
    """(crops,): an empty outline that is too busy to be bare ground, so may show a neighbour."""
    parts = torch.split(crops_nhwc, 256)
    deviations = torch.cat([as_batch(part).std((1, 2, 3)) for part in parts])
    return ~occupied & ~boxed & (deviations.cpu() > _PLAIN)


def worth(boxed: Tensor, crowded: Tensor, cut: Tensor) -> Tensor:
    """(crops, 2): for outlines, and for boxes.

    Parts of cars are what boxes show. On outlines they make wheel stops look like cars.
    """
    as_outline = torch.where(boxed, _OTHER_DRAWING, 1.0) * ~cut
    as_box = torch.where(boxed, 1.0, _OTHER_DRAWING) * torch.where(crowded, _CROWDED_AS_BOX, 1.0)
    return torch.stack([as_outline, as_box], 1)
