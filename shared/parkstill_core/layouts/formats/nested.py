"""Any JSON or YAML that holds polygons or boxes, in lists or by name, at any depth."""

import re
from typing import Any, NamedTuple

from parkstill_core.errors import LayoutError, NotALayoutError, TooLargeError
from parkstill_core.layouts.formats.classes import is_ground
from parkstill_core.layouts.formats.documents import MAX_DEPTH
from parkstill_core.layouts.formats.drawing import Drawing, left_out, named, tally
from parkstill_core.layouts.formats.shapes import (
    FourNumbers,
    Shape,
    name_of,
    number_of,
    outlines_of,
    plain,
    point_of,
    shape_of,
)

MAX_ENTRIES = 100_000
# Keys that say what a value is, and so name no space.
_GEOMETRY = re.compile(
    r"\D*(points?|pts|poly(gon)?|box|rect(angle)?|coord(inate)?s|corners|vertices|contour"
    r"|outline|segmentation|geometry|xywh|xyxy|shapeattributes)(norm\D*|px)?"
)
_COLOUR = re.compile(r"colou?r|^rgba?$|^bgr$")
_PICTURE = r"(image|img|frame|video|source|reference)"
_SIZE = re.compile(rf"{_PICTURE}?(size|resolution|dimensions)|{_PICTURE}")


class _Found(NamedTuple):
    shape: Shape
    name: str | None
    group: str
    """The key of the list that it is in."""


def read_nested(document: Any) -> Drawing:
    if isinstance(document, list) and document and all(map(point_of, document)):
        raise LayoutError(
            "it lists single points, not spaces: give each its size, as "
            '{"x": 50, "y": 90, "w": 107, "h": 48}, or put each space\'s corners in a list'
        )
    search = _Search()
    found = search.within(document, "", "", 0)
    if not found:
        raise NotALayoutError("it holds no spaces: no polygon or box was found in it")
    kinds = [next(filter(is_ground, (each.group, each.name or "")), None) for each in found]
    spaces = [each for each, kind in zip(found, kinds, strict=True) if not kind] or found
    notes = left_out("named as no parking", filter(None, kinds)) if spaces is not found else []
    notes += left_out("with no whole polygon or box", search.unread)
    if len(groups := [each.group for each in spaces if each.group]) and len(set(groups)) > 1:
        notes.append(f"Took the spaces of several lists as one camera's: {tally(groups)}.")
    outlines = outlines_of([each.shape for each in spaces])
    size = _stated_size(document)
    # A bare width and height may be one space's, or a window's.
    if size and any(x > 1.1 * size[0] or y > 1.1 * size[1] for each in outlines for x, y in each):
        size = None
    return Drawing(named([each.name for each in spaces], outlines), size, notes=notes)


class _Search:
    def __init__(self) -> None:
        self.unread: list[str] = []
        self._entries = 0

    def within(self, value: Any, key: str, group: str, depth: int) -> list[_Found]:
        """The shapes in `value`, which stands under `key`, or has none if it is in a list."""
        self._entries += 1
        if self._entries > MAX_ENTRIES:
            raise TooLargeError(f"it has over {MAX_ENTRIES:,} entries")
        if depth > MAX_DEPTH:
            raise LayoutError(f"it is nested more than {MAX_DEPTH} deep")
        own = None if _GEOMETRY.fullmatch(plain(key[:64])) else key
        if isinstance(value, dict):
            return self._in_mapping(value, key, own, group, depth)
        if shape := shape_of(value, key):
            return [_Found(shape, own, group)]
        if not isinstance(value, list):
            return []
        match value:
            case [str() | int() as name, *rest] if shape := shape_of(
                rest[0] if len(rest) == 1 else rest if isinstance(name, str) else None
            ):
                return [_Found(shape, str(name), group)]
        parts = [self.within(each, "", own or group, depth + 1) for each in value]
        if any(parts):
            self.unread += [
                (isinstance(each, dict) and name_of(each)) or f"{key or 'entry'} {at + 1}"
                for at, (each, part) in enumerate(zip(value, parts, strict=True))
                if not part and isinstance(each, list | dict | str)
            ]
        return [each for part in parts for each in part]

    def _in_mapping(
        self, record: dict[str, Any], key: str, own: str | None, group: str, depth: int
    ) -> list[_Found]:
        if "original_width" in record and "value" in record:
            raise LayoutError("Label Studio's own JSON is in per cent: export COCO from it")
        name = name_of(record)
        parts = {
            inner: self.within(value, inner, group, depth + 1)
            for inner, value in record.items()
            if not _COLOUR.search(plain(inner))
        }
        found = [each for part in parts.values() for each in part]
        box = shape_of(record)
        holders = [inner for inner, part in parts.items() if part]
        is_one_space = len(found) == len(holders) and (
            len(found) == 1 or all(_GEOMETRY.fullmatch(plain(inner[:64])) for inner in holders)
        )
        if is_one_space and (found or box):
            # The same space may be given both as a polygon and as the box round it.
            best = min(found or [_Found(box or [], None, group)], key=_vagueness)
            if box and isinstance(best.shape, FourNumbers):
                best = best._replace(shape=box)
            if best.name is None or best.name in holders:
                best = best._replace(name=name or own or best.name)
            return [best]
        if any(each.name == inner for inner, part in parts.items() for each in part):
            self.unread += [
                inner
                for inner, part in parts.items()
                if not part
                and isinstance(record[inner], list | dict)
                and not _SIZE.fullmatch(plain(inner))
            ]
        return [each._replace(group=each.group or own or "") for each in found]


def _vagueness(found: _Found) -> int:
    """A polygon says more than an upright box, and that more than four bare numbers."""
    return 2 if isinstance(found.shape, FourNumbers) else len({x for x, _ in found.shape}) == 2


def _stated_size(document: Any) -> tuple[int, int] | None:
    if not isinstance(document, dict):
        return None
    values = {re.sub(f"^{_PICTURE}(?=.)", "", plain(key)): each for key, each in document.items()}
    for size in (*(each for key, each in values.items() if _SIZE.fullmatch(key)), values):
        sides = [size.get("width"), size.get("height")] if isinstance(size, dict) else size
        if isinstance(sides, list) and len(sides) == 2:
            width, height = (number_of(side) or 0.0 for side in sides)
            if width.is_integer() and height.is_integer() and min(width, height) > 0:
                return int(width), int(height)
    return None
