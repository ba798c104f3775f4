"""What every reader gives."""

import cmath
import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

Outline: TypeAlias = Sequence[tuple[float, float]]


class Drawing(NamedTuple):
    outlines: Sequence[tuple[str, Outline]]
    """Each with its space's id."""
    stated_wh: tuple[int, int] | None = None
    """The picture's size, where the file gives it."""
    usual_wh: tuple[int, int] | None = None
    """The size that the format's publisher used, where the file looks like one of theirs."""


def box_corners(x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def clipped(outline: Outline, size_wh: tuple[int, int]) -> Outline:
    """What is not finite stays so, to be refused."""

    def clip(value: float, side: int) -> float:
        return min(max(value, 0), side) if math.isfinite(value) else value

    return [(clip(x, size_wh[0]), clip(y, size_wh[1])) for x, y in outline]


def named(names: Sequence[str | None], outlines: Sequence[Outline]) -> list[tuple[str, Outline]]:
    """Names are ids only if each space has its own. Otherwise they are classes, like "empty"."""
    ids = [name.strip() for name in names if name and name.strip()]
    if len(set(ids)) < len(outlines):
        ids = [str(number) for number in range(1, len(outlines) + 1)]
    return list(zip(ids, outlines, strict=True))


def turned_box(x: float, y: float, width: float, height: float, degrees: float) -> Outline:
    """A box about its centre (x, y), turned clockwise on the picture."""
    turn = cmath.rect(1, math.radians(degrees % 360))
    corners = (complex(*at) * turn for at in box_corners(-width / 2, -height / 2, width, height))
    return [(round(x + corner.real, 2), round(y + corner.imag, 2)) for corner in corners]
