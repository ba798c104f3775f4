"""One reader for each kind of box file: YOLO, COCO, VOC, and a flight's truth.csv."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from pydantic import ValidationError

from parkstill_core.errors import InputError, first_problem
from parkstill_core.layouts.formats.coco import Annotation, Coco
from parkstill_core.text.tables import read_table
from parkstill_pads.search import Box
from parkstill_pads.training.labels import Outline, box_around
from parkstill_pads.training.masks import ellipse_outline

_DECIMAL_COMMA = re.compile(r"^(?![1-9],\d{3}$)(-?\d+),(\d+)$")  # 1,240 may be a thousand.
_ELLIPSE = ("center_x", "center_y", "axis_1", "axis_2", "angle")


@dataclass(frozen=True)
class Mark:
    kind: str
    """Its class in the file."""
    box: Box
    outline: Outline | None = None


@dataclass(frozen=True)
class Marks:
    """The boxes or outlines that a file gives for one frame. No marks means no pad."""

    marks: list[Mark]
    size_wh: tuple[float, float] | None = None
    """The frame's size in the file's units. None means the frame's own pixels."""


def read_yolo(data: bytes) -> Marks:
    """Reads rows of a class, then a centre and a size or a polygon, as shares of the frame."""
    marks = []
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        if not (cells := line.split()):
            continue
        values = _numbers(cells[1:], f"line {number}")
        if len(values) < 4 or (len(values) > 5 and len(values) % 2):
            raise InputError(f"line {number} is not `class x_centre y_centre width height`")
        if max(map(abs, values)) > 2:
            raise InputError(f"line {number} is in pixels: YOLO takes shares of the frame, 0 to 1")
        if len(values) > 5:
            outline = np.reshape(values, (-1, 2))
            marks.append(Mark(cells[0], box_around(outline), outline))
        else:  # A fifth value is a detector's confidence.
            x, y, wide, tall = values[:4]
            marks.append(
                Mark(cells[0], Box(x - wide / 2, y - tall / 2, x + wide / 2, y + tall / 2))
            )
    return Marks(marks, (1, 1))


def read_voc(data: bytes) -> Marks:
    try:
        root = ElementTree.fromstring(data.strip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"not valid XML: {error}") from error
    if root.tag.rpartition("}")[2] != "annotation":
        raise InputError(f"not a VOC file: it starts with <{root.tag}>, not <annotation>")
    marks = []
    for thing in root.iterfind("{*}object"):
        edges = [
            thing.findtext(f"{{*}}bndbox/{{*}}{edge}", "")
            for edge in ("xmin", "ymin", "xmax", "ymax")
        ]
        marks.append(Mark(thing.findtext("{*}name", "").strip(), Box(*_numbers(edges, "bndbox"))))
    size = [root.findtext(f"{{*}}size/{{*}}{side}") or "0" for side in ("width", "height")]
    width, height = _numbers(size, "size")
    return Marks(marks, (width, height) if min(width, height) > 0 else None)


def read_coco(data: bytes) -> dict[str, Marks]:
    """Reads a COCO file's marks, keyed by each image's `file_name`."""
    try:
        coco = Coco.model_validate_json(data.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        raise InputError(f"not a COCO file: {first_problem(error)}") from error
    kinds = {category.id: category.name for category in coco.categories}
    marks: dict[int, list[Mark]] = {image.id: [] for image in coco.images}
    for annotation in coco.annotations:
        if annotation.image_id not in marks:
            raise InputError(f"annotation {annotation.id} is of an image that is not listed")
        x, y, width, height = annotation.bbox
        kind = kinds.get(annotation.category_id, str(annotation.category_id))
        mark = Mark(kind, Box(x, y, x + width, y + height), _polygon(annotation))
        marks[annotation.image_id].append(mark)
    return {image.file_name: Marks(marks[image.id], image.size_wh) for image in coco.images}


def read_truth(data: bytes) -> dict[str, Marks]:
    """Reads a flight's truth.csv, keyed by frame.

    The columns are those of `pad detect` and, if there is one, the pad's ellipse.
    """
    marks: dict[str, list[Mark]] = defaultdict(list)
    for line, (frame, *written) in read_table(data, ("frame", *Box._fields), _ELLIPSE):
        own, outline = marks[frame], None
        cells = [_DECIMAL_COMMA.sub(r"\1.\2", cell) for cell in written]
        if any(cells[4:]):
            x, y, first, second, degrees = _numbers(cells[4:], f"line {line}")
            outline = ellipse_outline((x, y), (first, second), degrees)
        if any(cells):
            own.append(Mark("", Box(*_numbers(cells[:4], f"line {line}")), outline))
    return {frame: Marks(own) for frame, own in marks.items()}


def is_coco(path: Path) -> bool:
    return path.suffix.lower() == ".json" and b'"annotations"' in path.read_bytes()


def _polygon(annotation: Annotation) -> Outline | None:
    polygons = annotation.segmentation
    if not isinstance(polygons, list) or len(polygons) != 1 or len(polygons[0]) % 2:
        return None
    outline = np.reshape(polygons[0], (-1, 2))
    # Many tools repeat the box as a polygon, which says nothing of the pad's shape.
    return outline if len(np.unique(outline[:, 0])) > 2 else None


def _numbers(cells: Sequence[str], place: str) -> list[float]:
    numbers = []
    for cell in cells:
        try:
            numbers.append(float(cell))
        except ValueError:
            numbers.append(np.nan)
        if not np.isfinite(numbers[-1]):
            raise InputError(f"{place}: {cell.strip()[:40]!r} is not a number, such as 12.5")
    return numbers
