"""Knows an outline by its shape, whatever a tool calls it."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.drawing import (
    Outline,
    box_between,
    box_corners,
    in_fractions,
    turned_box,
)

_NUMBER = re.compile(r"\s*[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?\s*")
_SIZES = (("w", "h"), ("width", "height"))
_CENTRES = (
    *(("cx", "cy"), ("xc", "yc")),
    *(("xcenter", "ycenter"), ("centerx", "centery"), ("xcentre", "ycentre")),
)
_STARTS = (("x", "y"), ("left", "top"), ("xmin", "ymin"), ("x1", "y1"))
_EDGES = (
    ("x1", "y1", "x2", "y2"),
    ("x0", "y0", "x1", "y1"),
    ("xmin", "ymin", "xmax", "ymax"),
    ("minx", "miny", "maxx", "maxy"),
    ("xtl", "ytl", "xbr", "ybr"),
    ("left", "top", "right", "bottom"),
)
_NAMES = ("spaceid", "slotid", "spotid", "id", "name", "label", "number", "no", "space", "slot")
# With fewer, a corner and a size may all happen to look like two corners.
_ENOUGH_BOXES = 4
_LONGEST = 10_000  # A longer list is no outline, and is not worth reading through.


class FourNumbers(NamedTuple):
    """A box that does not say whether it ends with a size or with a second corner."""

    x: float
    y: float
    third: float
    fourth: float


type Shape = Outline | FourNumbers


def plain(key: str) -> str:
    """A key without its case and punctuation."""
    return re.sub(r"[\W_]", "", key).lower()


def number_of(value: Any) -> float | None:
    is_number = type(value) in (int, float) or (isinstance(value, str) and _NUMBER.fullmatch(value))
    return float(str(value)) if is_number else None  # By text, since a huge int overflows.


def name_of(record: dict[str, Any]) -> str | None:
    values = {plain(key): value for key, value in record.items()}
    names = (values[key] for key in _NAMES if type(values.get(key)) in (str, int))
    return next(filter(None, map(str, names)), None)


def shape_of(value: Any, key: str = "") -> Shape | None:
    """The polygon or box that `value` is by itself, if it is one. `key` is what it stands under."""
    if isinstance(value, dict):
        return _from_keys({plain(name): each for name, each in value.items()})
    if isinstance(value, str):
        value = re.split(r"[,;\s]+", value.strip())
    if not isinstance(value, list) or not 2 <= len(value) <= _LONGEST:
        return None
    if flat := _numbers(value):
        if len(flat) == 4:
            if plain(key).endswith("xyxy"):
                return box_between(*flat)
            return box_corners(*flat) if plain(key).endswith("xywh") else FourNumbers(*flat)
        is_polygon = len(flat) > 4 and len(flat) % 2 == 0
        return list(zip(flat[::2], flat[1::2], strict=True)) if is_polygon else None
    points = []
    for each in value:
        if not (point := point_of(each)):
            return None
        points.append(point)
    if len(points) > 3 and points[0] == points[-1]:
        points.pop()
    return points if len(points) > 2 else _boxed_pair(points)


def point_of(value: Any) -> tuple[float, float] | None:
    match value:
        case [[_, _] as inner]:  # As OpenCV's contours nest them.
            value = inner
        case dict() if len(value) < 8:
            named = {plain(key): each for key, each in value.items()}
            is_box = any(width in named for width, _ in _SIZES)
            value = None if is_box else [named.get("x"), named.get("y")]
        case str():
            value = value.strip("() ").split(",")
    pair = isinstance(value, list) and len(value) == 2 and _numbers(value)
    return (pair[0], pair[1]) if pair else None


def outlines_of(shapes: Sequence[Shape]) -> list[Outline]:
    """Settles what a file's bare boxes mean, by all of them together."""
    boxes = [shape for shape in shapes if isinstance(shape, FourNumbers)]
    # As sizes, these would each be larger than their distance from the picture's corner.
    rising = sum(box.third > box.x and box.fourth > box.y for box in boxes)
    are_corners = 2 * rising > len(boxes)
    if are_corners and rising < _ENOUGH_BOXES:
        raise LayoutError(
            f"the box {list(boxes[0])} may end with a size or with a second corner: "
            "name its numbers x, y, w, h or x1, y1, x2, y2, as keys or in a header"
        )
    if boxes and not are_corners and in_fractions([[box[:2], box[2:]] for box in boxes]):
        raise LayoutError(
            f"the box {list(boxes[0])} may start with its corner or its centre: "
            "name its numbers x, y, w, h or cx, cy, w, h, as keys or in a header"
        )
    corners = box_between if are_corners else box_corners
    return [corners(*shape) if isinstance(shape, FourNumbers) else shape for shape in shapes]


def _boxed_pair(points: Outline) -> Outline:
    return box_between(*points[0], *points[1])


def _numbers(values: Iterable[Any]) -> list[float]:
    """All as numbers, or else none."""
    numbers = []
    for value in values:
        if (number := number_of(value)) is None:
            return []
        numbers.append(number)
    return numbers


def _from_keys(record: dict[str, Any]) -> Outline | None:
    def first(choices: Iterable[Sequence[str]]) -> list[float]:
        return next(filter(None, (_numbers(map(record.get, keys)) for keys in choices)), [])

    corners: list[tuple[float, float]] = []
    start = 0 if "x0" in record else 1
    while corner := first([(f"x{start + len(corners)}", f"y{start + len(corners)}")]):
        corners.append((corner[0], corner[1]))
    if len(corners) > 1 and {f"{axis}{start + len(corners)}" for axis in "xy"} & record.keys():
        return None  # A further corner is named, but has no two numbers.
    if len(corners) > 2:
        return corners
    match record:
        case {"allpointsx": list(xs), "allpointsy": list(ys)} if len(xs) == len(ys):  # VIA's.
            return list(zip(_numbers(xs), _numbers(ys), strict=False))
        case {"topleft": low, "bottomright": high}:
            around = [low, record.get("topright"), high, record.get("bottomleft")]
            if len(points := list(filter(None, map(point_of, around)))) > 1:
                return points if len(points) > 2 else _boxed_pair(points)
    (turn,) = first([["angle"], ["rotation"]]) or [0]
    size, box = first(_SIZES), None
    if size and (centre := first(_CENTRES)):
        box = turned_box(centre[0], centre[1], size[0], size[1], 0, digits=6)
    elif edges := first(_EDGES):
        box = box_between(*edges)
    elif size and (corner := first(_STARTS)):
        box = box_corners(*corner, *size)
    if box and turn:
        raise LayoutError(
            f"a box is turned by {turn:g}, and tools differ on the unit and the pivot: "
            "give its four corners"
        )
    return box
