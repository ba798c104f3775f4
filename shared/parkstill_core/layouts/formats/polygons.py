"""The plain lists of polygons that LabelMe and Ultralytics' point picker save."""

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.formats.drawing import Drawing, Outline, box_corners, named


class _Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    points: list[tuple[float, float]]
    id: str | None = None
    label: str | None = None
    shape_type: str | None = None

    @property
    def outline(self) -> Outline:
        if self.shape_type == "rectangle" and len(self.points) == 2:
            (left, right), (top, bottom) = map(sorted, zip(*self.points, strict=True))
            return box_corners(left, top, right - left, bottom - top)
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


def read_labelme(document: object) -> Drawing:
    file = _LabelMe.model_validate(document)
    size = (file.width, file.height) if file.width and file.height else None
    return _drawing(file.shapes)._replace(stated_wh=size)


def read_ultralytics(document: object) -> Drawing:
    return _drawing(TypeAdapter(list[_Shape]).validate_python(document))


def _drawing(shapes: list[_Shape]) -> Drawing:
    names = [shape.id or shape.label for shape in shapes]
    return Drawing(named(names, [shape.outline for shape in shapes]))
