"""COCO, as Roboflow and CVAT export it: a polygon or a box for each space of each image."""

import re
from collections.abc import Sequence
from pathlib import PureWindowsPath

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.drawing import Drawing, Outline, box_corners, named, turned_box

_SPACE_CLASS = re.compile(r"space|spot|slot|bay|stall|parking|empty|free|vacant|occupied", re.I)


class Image(BaseModel):
    id: int
    file_name: str
    width: int = 0
    height: int = 0

    @property
    def size_wh(self) -> tuple[int, int] | None:
        return (self.width, self.height) if min(self.width, self.height) > 0 else None


class Category(BaseModel):
    id: int
    name: str


class _Attributes(BaseModel):
    """CVAT's addition to an annotation."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    rotation: FiniteFloat = 0
    space_id: str | None = None
    id: str | None = None
    name: str | None = None


class Annotation(BaseModel):
    id: int
    image_id: int
    category_id: int
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    area: float | None = None
    iscrowd: int | None = 0
    segmentation: list[list[FiniteFloat]] | dict[str, object] | None = None
    attributes: _Attributes = Field(default=_Attributes(), exclude=True)

    @property
    def outline(self) -> Outline:
        """The annotation's polygon. A mask counts as its box."""
        if isinstance(self.segmentation, list) and self.segmentation:
            flat = self.segmentation[0]
            points = list(zip(flat[::2], flat[1::2], strict=False))
            # Roboflow repeats the first point at the end.
            return points[:-1] if points[:1] == points[-1:] else points
        x, y, width, height = self.bbox
        if self.attributes.rotation:
            return turned_box(
                x + width / 2, y + height / 2, width, height, self.attributes.rotation
            )
        return box_corners(x, y, width, height)


class Coco(BaseModel):
    images: list[Image]
    categories: list[Category] = []
    annotations: list[Annotation]


def read_coco_drawing(document: object, image_name: str | None) -> Drawing:
    coco = Coco.model_validate(document)
    # Where some classes are named like spaces, the others are cars and the like.
    classes = {category.id for category in coco.categories if _SPACE_CLASS.search(category.name)}
    spaces = [each for each in coco.annotations if each.category_id in classes] or coco.annotations
    drawn_on = {each.image_id for each in spaces}
    image = _choose([each for each in coco.images if each.id in drawn_on], image_name)
    own = [each for each in spaces if each.image_id == image.id]
    names = [each.attributes.space_id or each.attributes.id or each.attributes.name for each in own]
    return Drawing(named(names, [each.outline for each in own]), image.size_wh)


def _choose(images: Sequence[Image], name: str | None) -> Image:
    if not images:
        raise LayoutError("none of its images has an annotation")
    fitting = [
        image
        for image in images
        if name in (None, image.file_name, PureWindowsPath(image.file_name).name)
    ]
    if len(fitting) != 1:
        some = ", ".join(repr(image.file_name[:120]) for image in images[:3])
        raise LayoutError(f"name the image to use, such as {some} (it has {len(images)})")
    return fitting[0]
