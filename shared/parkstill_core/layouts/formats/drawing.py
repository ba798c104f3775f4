"""What every reader gives."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from parkstill_core.errors import LayoutError

type Outline = Sequence[tuple[float, float]]


class Drawing(NamedTuple):
    outlines: Sequence[tuple[str, Outline]]
    """Each with its space's id."""
    stated_wh: tuple[int, int] | None = None
    """The picture's size, where the file gives it."""
    usual_wh: tuple[int, int] | None = None
    """The size that the format's publisher used, where the file looks like one of theirs."""
    notes: Sequence[str] = ()
    """Sentences on what was left out or guessed."""


def box_corners(x: float, y: float, width: float, height: float) -> list[tuple[float, float]]:
    return [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]


def box_between(x1: float, y1: float, x2: float, y2: float) -> list[tuple[float, float]]:
    """A box from two opposite corners, in either order."""
    (left, right), (top, bottom) = sorted((x1, x2)), sorted((y1, y2))
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def in_fractions(outlines: Iterable[Iterable[Sequence[float]]]) -> bool:
    """Whether these are shares of the picture. In pixels, none could be large enough."""
    return all(abs(value) <= 2 for outline in outlines for point in outline for value in point)


def left_out(why: str, kinds: Iterable[str]) -> list[str]:
    """The note on shapes that are not imported, given the kind of each. Empty if there are none."""
    if not (kinds := list(kinds)):
        return []
    return [f"Left out {len(kinds):,} {'shapes' if kinds[1:] else 'shape'} {why}: {tally(kinds)}."]


def tally(kinds: Iterable[str]) -> str:
    counts = Counter(kinds)
    listed = ", ".join(f"{kind[:64]!r} ({count})" for kind, count in counts.most_common(8))
    return listed + " and others" * (len(counts) > 8)


def clipped(outline: Outline, size_wh: tuple[int, int]) -> Outline:
    """Clips an outline to the picture. What is not finite stays so, to be refused."""

    def clip(value: float, side: int) -> float:
        return min(max(value, 0), side) if math.isfinite(value) else value

    return [(clip(x, size_wh[0]), clip(y, size_wh[1])) for x, y in outline]


def named(names: Sequence[str | None], outlines: Sequence[Outline]) -> list[tuple[str, Outline]]:
    """Gives the outlines ids: their names, unless those repeat and so are classes like "empty"."""
    ids = [(name or "").strip() for name in names]
    uses = Counter(ids)
    if shared := [name for name, count in uses.items() if count > 1 or not name]:
        # Numbering these would silently give most spaces another's id.
        if len(uses) - len(shared) > max(2, len(ids) / 2):
            name, count = shared[0][:64], uses[shared[0]]
            if not name:
                raise LayoutError(f"some spaces have no name: {count} of {len(ids)}")
            raise LayoutError(f"most spaces have their own name, but {count} are called {name!r}")
        ids = [str(number) for number in range(1, len(outlines) + 1)]
    return list(zip(ids, outlines, strict=True))


def turned_box(
    x: float, y: float, width: float, height: float, degrees: float, *, digits: int = 2
) -> Outline:
    """A box about its centre (x, y), turned clockwise on the picture."""
    turn = cmath.rect(1, math.radians(degrees % 360))
    corners = (complex(*at) * turn for at in box_corners(-width / 2, -height / 2, width, height))
    return [(round(x + at.real, digits), round(y + at.imag, digits)) for at in corners]
