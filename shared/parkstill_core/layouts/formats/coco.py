"""COCO, as Roboflow and CVAT export it: a polygon or a box for each space of each image."""

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from parkstill_core.layouts.formats.classes import space_classes
from parkstill_core.layouts.formats.drawing import (
    Drawing,
    Outline,
    box_corners,
    left_out,
    named,
    turned_box,
)
from parkstill_core.layouts.formats.pictures import choose_picture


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
    drawn_on = {each.image_id for each in coco.annotations}
    images = [each for each in coco.images if each.id in drawn_on]
    image = images[choose_picture([each.file_name for each in images], image_name)]
    classes = {category.id: category.name for category in coco.categories}
    drawn = [each for each in coco.annotations if each.image_id == image.id]
    kinds = [classes.get(each.category_id, str(each.category_id)) for each in drawn]
    # Chosen over all images, since one may show only cars or only empty spaces.
    everywhere = {classes.get(each.category_id, "") for each in coco.annotations}
    kept, notes = space_classes(kinds, everywhere)
    own = [each for each, kind in zip(drawn, kinds, strict=True) if kind in kept]
    parts = (
        f"annotation {each.id}"
        for each in own
        if isinstance(each.segmentation, list)
        for _ in each.segmentation[1:]
    )
    notes += left_out("after a space's first polygon", parts)
    listed = {each.id for each in images}
    strays = (f"image {each.image_id}" for each in coco.annotations if each.image_id not in listed)
    notes += left_out("on an image that the file does not list", strays)
    names = [each.attributes.space_id or each.attributes.id or each.attributes.name for each in own]
    return Drawing(named(names, [each.outline for each in own]), image.size_wh, notes=notes)
