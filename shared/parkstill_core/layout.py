"""Where a camera's parking spaces are."""

from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import from_json

from parkstill_core.errors import LayoutError, PictureSizeError, TableError, first_problem
from parkstill_core.layout_formats.cnrpark import read_slot_table
from parkstill_core.layout_formats.coco import read_coco_drawing
from parkstill_core.layout_formats.drawing import clipped
from parkstill_core.layout_formats.pklot import read_pklot_xml
from parkstill_core.layout_formats.polygons import read_labelme, read_ultralytics

MAX_SPACES = 2000
MAX_POINTS = 32
MIN_AREA_PX = 16
# Drawing tools let a corner slip just past the edge. Further out means the wrong picture size.
EDGE_TOLERANCE = 0.01

Point = tuple[FiniteFloat, FiniteFloat]
Side = Annotated[int, Field(ge=16, le=16384)]
SpaceId = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=64, pattern=r"^[^\x00-\x1f\x7f]+$"),
]


class Space(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    id: SpaceId
    points: Annotated[tuple[Point, ...], Field(min_length=3, max_length=MAX_POINTS)]

    @property
    def polygon(self) -> NDArray[np.float64]:
        """(points, 2), as x and y."""
        return np.array(self.points)

    @model_validator(mode="after")
    def _is_simple_polygon(self) -> Self:
        corners = self.polygon
        with np.errstate(all="ignore"):  # Absurd coordinates are refused as off the frame.
            edges = np.roll(corners, -1, axis=0) - corners
            start_side = _cross(edges[:, None], corners[None] - corners[:, None])
            straddles = start_side * np.roll(start_side, -1, axis=1) < 0
            area = abs(_cross(corners, edges).sum()) / 2
        if (straddles & straddles.T).any():
            raise ValueError(
                f"the polygon of space {self.id!r} crosses itself: list its corners in order"
            )
        if area < MIN_AREA_PX:
            raise ValueError(f"space {self.id!r} has an area under {MIN_AREA_PX} square pixels")
        return self


class Layout(BaseModel):
    """Polygons drawn on a picture of `image_size`. They scale to frames of any other size."""

    model_config = ConfigDict(frozen=True)

    image_size: tuple[Side, Side]
    spaces: Annotated[tuple[Space, ...], Field(min_length=1, max_length=MAX_SPACES)]

    @cached_property
    def space_ids(self) -> tuple[str, ...]:
        return tuple(space.id for space in self.spaces)

    @model_validator(mode="after")
    def _spaces_fit(self) -> Self:
        space_id, times = Counter(self.space_ids).most_common(1)[0]
        if times > 1:
            raise ValueError(f"space id {space_id!r} is repeated: each space needs its own")
        width, height = self.image_size
        reach = 0.5 + EDGE_TOLERANCE
        for space in self.spaces:
            for x, y in space.points:
                if abs(x / width - 0.5) > reach or abs(y / height - 0.5) > reach:
                    raise ValueError(
                        f"space {space.id!r} has the point ({x:g}, {y:g}) outside the "
                        f"{width}x{height} frame"
                    )
        return self

    def polygons(self, size_wh: tuple[int, int]) -> list[NDArray[np.float64]]:
        """Each space's (points, 2) outline in a frame of `size_wh`."""
        scale = np.divide(size_wh, self.image_size)
        return [space.polygon * scale for space in self.spaces]


def parse_layout(
    data: bytes,
    size_wh: tuple[int, int] | None = None,
    image_name: str | None = None,
) -> Layout:
    """A layout from a file of any supported kind, which its content tells.

    `size_wh` counts where the file states no size, and `image_name` picks one image of COCO's.
    """
    try:
        text = data.decode("utf-8-sig").strip()
        if text.startswith(("{", "[")):
            document = _parse_json(text)
            if isinstance(document, list):
                drawing = read_ultralytics(document)
            elif "spaces" not in document and "shapes" in document:
                drawing = read_labelme(document)
            elif "spaces" not in document and "annotations" in document:
                drawing = read_coco_drawing(document, image_name)
            else:
                return Layout.model_validate(document)
        elif text.startswith("<"):
            drawing = read_pklot_xml(text)
        else:
            drawing = read_slot_table(data)
        if not drawing.outlines:
            raise LayoutError("it holds no spaces")
        size = drawing.stated_wh or size_wh or drawing.usual_wh
        if size is None:
            raise PictureSizeError("it does not state the picture size that it was drawn on")
        # Tools let a space run off the picture. With a size from elsewhere, that betrays the size.
        is_sure = size in (drawing.stated_wh, drawing.usual_wh)
        spaces = [
            {"id": space_id, "points": clipped(points, size) if is_sure else points}
            for space_id, points in drawing.outlines
        ]
        return Layout.model_validate({"image_size": size, "spaces": spaces})
    except UnicodeDecodeError as error:
        raise LayoutError("it is not UTF-8 text") from error
    except TableError as error:
        raise LayoutError(f"read as CSV, since it is not JSON or XML: {error}") from error
    except ValidationError as error:
        raise LayoutError(first_problem(error)) from error


def read_layout(
    path: Path,
    frames: Path | None = None,
    size_wh: tuple[int, int] | None = None,
    image_name: str | None = None,
) -> Layout:
    """Where the picture's size is not known otherwise, it is that of the first of `frames`."""
    try:
        return parse_layout(path.read_bytes(), size_wh, image_name)
    except PictureSizeError as error:
        if frames is None:
            raise PictureSizeError(
                f"layout {path}: {error}. Give it with --image-size WIDTHxHEIGHT, "
                "to `parkstill layout convert` if this command lacks that option"
            ) from error
    except LayoutError as error:
        raise LayoutError(f"layout {path}: {error}") from error
    from parkstill_core.footage import read_footage  # Brings in OpenCV, which few callers need.

    height, width = next(read_footage(frames, need_times=False)).pixels().shape[:2]
    return read_layout(path, size_wh=(width, height))


def _parse_json(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        raise LayoutError(f"Invalid JSON: {error}") from error


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
