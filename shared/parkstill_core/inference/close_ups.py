"""Square close-ups of single spaces, with some of their surroundings and nothing stretched."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.images import Pixels

# How much a close-up shows, as a multiple of the space's longer side.
_SIDE = 1.4
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def close_ups(frame: Pixels, layout: Layout, places: Sequence[int], size: int) -> Pixels:
    """Gives (places, size, size, 3) close-ups of the spaces at those places in the layout."""
    squares = []
    for space in (layout.spaces[place] for place in places):
        corner, side = _square_round(space)
        squares.append(space.model_copy(update={"points": (corner + side * _UNIT_SQUARE).tolist()}))
    # Not validated, since a close-up may reach past the frame.
    alone = Layout.model_construct(image_size=layout.image_size, spaces=tuple(squares))
    return Cropper(alone, CropRule(size=size)).crop(frame)


def outline_in_close_up(space: Space) -> NDArray[np.float64]:
    """(points, 2): where the space lies in its close-up, from 0 to 1."""
    corner, side = _square_round(space)
    return (space.polygon - corner) / side


def _square_round(space: Space) -> tuple[NDArray[np.float64], float]:
    """Returns the top-left corner and the side of a square round the space."""
    low, high = space.polygon.min(axis=0), space.polygon.max(axis=0)
    side = float((high - low).max()) * _SIDE
    return (low + high - side) / 2, side
