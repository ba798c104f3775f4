"""Converts a pad's box to angles from the camera's axis, and to a distance."""

import math
from dataclasses import dataclass

from parkstill_core.errors import InputError
from parkstill_pads.search import Box

_EDGE = 0.005  # A box this near the frame's edge, as a share of its longer side, is cut by it.


@dataclass(frozen=True)
class Offset:
    """A pad's angles from the camera's axis, and its angular size, in radians.

    `x` grows towards the picture's right, and `y` towards its bottom.
    """

    x: float
    y: float
    size_x: float
    size_y: float
    distance: float | None = None
    """Metres along the line of sight, where the pad's size is known and enough of it shows."""


@dataclass(frozen=True)
class FieldOfView:
    """A pinhole camera's field of view, in degrees. With no `vertical`, its pixels are square."""

    horizontal: float
    vertical: float | None = None

    def __post_init__(self) -> None:
        for degrees in (self.horizontal, self.vertical):
            if degrees is not None and not 0 < degrees < 180:
                raise InputError(f"a field of view is between 0 and 180 degrees, not {degrees:g}")

    def offset_of(
        self, box: Box, size_wh: tuple[int, int], pad_size: float | None = None
    ) -> Offset:
        """Locates a box in a frame of `size_wh`. `pad_size` is the ring's diameter in metres."""
        width, height = size_wh
        focal_x = _focal_length(width, self.horizontal)
        focal_y = _focal_length(height, self.vertical) if self.vertical else focal_x
        x, y = box.centre
        left, middle_x, right = (math.atan2(at - width / 2, focal_x) for at in (box[0], x, box[2]))
        top, middle_y, bottom = (math.atan2(at - height / 2, focal_y) for at in (box[1], y, box[3]))
        distance = None
        if pad_size and (span := _span(box, size_wh, focal_x, focal_y)):
            distance = pad_size / span * math.hypot(1, math.tan(middle_x), math.tan(middle_y))
        return Offset(middle_x, middle_y, right - left, bottom - top, distance)


def _span(box: Box, size_wh: tuple[int, int], focal_x: float, focal_y: float) -> float | None:
    """Measures the ring's diameter in focal lengths, or returns None if the frame hides it.

    A slant shortens a circle one way only, so the box's longer side is the nearer to it.
    """
    margin = _EDGE * max(size_wh)
    is_cut_x = box.x_min < margin or box.x_max > size_wh[0] - margin
    is_cut_y = box.y_min < margin or box.y_max > size_wh[1] - margin
    wide, tall = box.size_wh[0] / focal_x, box.size_wh[1] / focal_y
    # With less than half of the ring in the frame, the other side is only a chord.
    if (is_cut_x and (is_cut_y or wide < tall / 2)) or (is_cut_y and tall < wide / 2):
        return None
    return max(wide, tall)


def _focal_length(pixels: int, degrees: float) -> float:
    return pixels / 2 / math.tan(math.radians(degrees) / 2)
