"""LabelMe's JSON: polygons and rectangles, each with a label."""

from pydantic import BaseModel, ConfigDict, Field

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.drawing import Drawing, Outline, box_between, named


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    points: list[tuple[float, float]]
    id: str | None = None
    label: str | None = None
    shape_type: str | None = None

    @property
    def outline(self) -> Outline:
        if self.shape_type == "rectangle" and len(self.points) == 2:
            return box_between(*self.points[0], *self.points[1])
        if self.shape_type not in (None, "polygon", "rectangle", "oriented_rectangle", "rotation"):
            raise LayoutError(
                f"{(self.label or '')[:64]!r} is a {str(self.shape_type)[:40]!r}: "
                "draw each space as a polygon or a rectangle"
            )
        return self.points


class _LabelMe(BaseModel):
    shapes: list[_Shape]
    width: int | None = Field(default=None, alias="imageWidth")
    height: int | None = Field(default=None, alias="imageHeight")


def is_labelme(document: object) -> bool:
    match document:
        case {"shapes": [{"points": [[_, _], *_]}, *_]}:
            return True
    return False


def read_labelme(document: object) -> Drawing:
    file = _LabelMe.model_validate(document)
    size = (file.width, file.height) if file.width and file.height else None
    names = [shape.id or shape.label for shape in file.shapes]
    return Drawing(named(names, [shape.outline for shape in file.shapes]), size)
