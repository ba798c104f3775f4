"""Where a camera's parking spaces are."""

from collections import Counter
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StringConstraints,
    model_validator,
)

MAX_SPACES = 2000
MAX_POINTS = 32
MIN_AREA_PX = 16
# Drawing tools let a corner slip just past the edge. Further out means the wrong picture size.
EDGE_TOLERANCE = 0.01

Point = tuple[FiniteFloat, FiniteFloat]
Share = Annotated[float, Field(ge=0, le=1)]
Area = Annotated[list[tuple[Share, Share]], Field(min_length=3, max_length=MAX_POINTS)]
"""A polygon, in shares of the picture's width and height."""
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


class GivenLayout(Layout):
    """A layout from a file or a request, which may be one that a server gave out."""

    version: int | None = Field(
        default=None, exclude=True, description="As fetched. The server numbers versions itself."
    )
    notes: tuple[str, ...] = Field(default=(), exclude=True, description="As converted. Not used.")
    renamed: dict[str, str] = Field(default={}, exclude=True, description="As converted. Not used.")

    def plain(self) -> Layout:
        return Layout.model_construct(image_size=self.image_size, spaces=self.spaces)


def shifted(layout: Layout, shift: tuple[float, float]) -> Layout:
    """Moves every space by `shift`, unvalidated, since one may have left the frame."""
    dx, dy = shift
    if not (dx or dy):
        return layout
    spaces = tuple(
        space.model_copy(update={"points": tuple((x + dx, y + dy) for x, y in space.points)})
        for space in layout.spaces
    )
    return layout.model_copy(update={"spaces": spaces})


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
