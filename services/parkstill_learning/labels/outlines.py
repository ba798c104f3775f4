"""The two ways that people draw a parking space."""

import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout, Space


def drawn_as_boxes(layout: Layout) -> NDArray[np.bool_]:
    """(spaces,): whether each is an upright box, and not an outline on the ground.

    A box is drawn over where the car shows, so any part of a car that fills it is its own. An
    outline on the ground is often covered by the neighbour's car.
    """
    return np.array([_is_box(space) for space in layout.spaces])


def _is_box(space: Space) -> bool:
    xs, ys = zip(*space.points, strict=True)
    return len(xs) == 4 and len(set(xs)) == len(set(ys)) == 2
