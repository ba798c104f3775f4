"""Converts a pad's box to angles from the camera's axis."""

import math
from dataclasses import dataclass

from parkstill_core.errors import InputError
from parkstill_pads.search import Box


@dataclass(frozen=True)
class Offset:
    """A pad's angles from the camera's axis, and its angular size, in radians.

    `x` grows towards the picture's right, and `y` towards its bottom.
    """

    x: float
    y: float
    size_x: float
    size_y: float


@dataclass(frozen=True)
class FieldOfView:
    """A pinhole camera's field of view, in degrees. With no `vertical`, its pixels are square."""

    horizontal: float
    vertical: float | None = None

    def __post_init__(self) -> None:
        for degrees in (self.horizontal, self.vertical):
            if degrees is not None and not 0 < degrees < 180:
                raise InputError(f"a field of view is between 0 and 180 degrees, not {degrees:g}")

    def offset_of(self, box: Box, size_wh: tuple[int, int]) -> Offset:
        width, height = size_wh
        focal_x = _focal_length(width, self.horizontal)
        focal_y = _focal_length(height, self.vertical) if self.vertical else focal_x
        x, y = box.centre
        left, middle_x, right = (math.atan2(at - width / 2, focal_x) for at in (box[0], x, box[2]))
        top, middle_y, bottom = (math.atan2(at - height / 2, focal_y) for at in (box[1], y, box[3]))
        return Offset(middle_x, middle_y, right - left, bottom - top)


def _focal_length(pixels: int, degrees: float) -> float:
    return pixels / 2 / math.tan(math.radians(degrees) / 2)
