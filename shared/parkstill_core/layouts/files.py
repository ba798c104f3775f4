"""Reading a layout from a file of any supported kind."""

from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from parkstill_core.errors import LayoutError, PictureSizeError, TableError, first_problem
from parkstill_core.layouts.formats.cnrpark import read_slot_table
from parkstill_core.layouts.formats.coco import read_coco_drawing
from parkstill_core.layouts.formats.drawing import clipped
from parkstill_core.layouts.formats.pklot import read_pklot_xml
from parkstill_core.layouts.formats.polygons import read_labelme, read_ultralytics
from parkstill_core.layouts.layout import MAX_SPACES, GivenLayout, Layout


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
                return GivenLayout.model_validate(document, extra="forbid").plain()
        elif text.startswith("<"):
            drawing = read_pklot_xml(text)
        else:
            drawing = read_slot_table(data)
        if not drawing.outlines:
            raise LayoutError("it holds no spaces")
        if len(drawing.outlines) > MAX_SPACES:
            raise LayoutError(f"it holds {len(drawing.outlines):,} spaces: at most {MAX_SPACES}")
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
    """Reads a layout file. A picture size that nothing states is taken from `frames`."""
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
    from parkstill_core.media.footage import (
        read_footage,  # Brings in OpenCV, which few callers need.
    )

    height, width = next(read_footage(frames, need_times=False)).shown().shape[:2]
    return read_layout(path, size_wh=(width, height))


def _parse_json(text: str) -> Any:
    try:
        return from_json(text)
    except ValueError as error:
        raise LayoutError(f"Invalid JSON: {error}") from error
