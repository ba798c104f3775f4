"""Reading a layout from a file of any supported kind."""

from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from parkstill_core.errors import (
    InputError,
    LayoutError,
    PictureSizeError,
    TableError,
    first_problem,
)
from parkstill_core.layouts.formats.drawing import Drawing, clipped, in_fractions
from parkstill_core.layouts.layout import MAX_SPACES, GivenLayout, Layout
from parkstill_core.text.console import warn

# Fractions fit any frame, so for them a size is only a unit.
_SIZE_FOR_FRACTIONS = (1920, 1080)


class Imported(NamedTuple):
    layout: Layout
    notes: list[str]
    """Sentences for the user, on each shape that was left out and each guess that was made."""


def parse_layout(
    data: bytes,
    size_wh: tuple[int, int] | None = None,
    image_name: str | None = None,
) -> Imported:
    """A layout from a file of any supported kind, which its content tells.

    `size_wh` counts where the file states no size, and `image_name` picks one of several images.
    """
    try:
        return Imported(GivenLayout.model_validate_json(data, extra="forbid").plain(), [])
    except ValidationError:
        # Only other tools' files pay for loading their readers.
        from parkstill_core.layouts.formats.detection import read_any
    try:
        found = read_any(data, image_name)
        if isinstance(found, Layout):
            return Imported(found, [])
        return Imported(_fitted(found, size_wh), list(found.notes))
    except TableError as error:
        raise LayoutError(str(error)) from error
    except ValidationError as error:
        raise LayoutError(first_problem(error)) from error


def read_layout(
    path: Path,
    frames: Path | None = None,
    size_wh: tuple[int, int] | None = None,
    image_name: str | None = None,
) -> Layout:
    """Reads a layout file and prints its notes. A size that nothing states is that of `frames`."""
    try:
        layout, notes = parse_layout(path.read_bytes(), size_wh, image_name)
    except PictureSizeError as error:
        if frames is None:
            raise PictureSizeError(
                f"layout {path}: {error}. Give it with --image-size WIDTHxHEIGHT, "
                "to `parkstill layout convert` if this command lacks that option"
            ) from error
    except InputError as error:
        raise LayoutError(f"layout {path}: {error}") from error
    else:
        for note in notes:
            warn(f"layout {path}: {note}")
        return layout
    from parkstill_core.media.footage import (
        read_footage,  # Brings in OpenCV, which few callers need.
    )

    height, width = next(read_footage(frames, need_times=False)).shown().shape[:2]
    return read_layout(path, size_wh=(width, height))


def _fitted(drawing: Drawing, size_wh: tuple[int, int] | None) -> Layout:
    if not drawing.outlines:
        raise LayoutError(" ".join(["it holds no spaces.", *drawing.notes]).removesuffix("."))
    if len(drawing.outlines) > MAX_SPACES:
        raise LayoutError(f"it holds {len(drawing.outlines):,} spaces: at most {MAX_SPACES}")
    ids, outlines = zip(*drawing.outlines, strict=True)
    if ids[-1].lower() in ("total", "totals", "sum"):
        raise LayoutError(f"its last row, {ids[-1]!r}, is a sum and not a space: remove it")
    size = drawing.stated_wh or size_wh or drawing.usual_wh
    # Tools let a space run off the picture. With a size from elsewhere, that betrays the size.
    is_sure = size in (drawing.stated_wh, drawing.usual_wh)
    if in_fractions(outlines):
        width, height = size = size or _SIZE_FOR_FRACTIONS
        if max(size) < 2**31:  # A larger one is refused below.
            is_sure = True
            outlines = tuple(
                [(round(x * width, 2), round(y * height, 2)) for x, y in each] for each in outlines
            )
    if size is None:
        raise PictureSizeError("it does not state the picture size that it was drawn on")
    spaces = [
        {"id": space_id, "points": clipped(points, size) if is_sure else points}
        for space_id, points in zip(ids, outlines, strict=True)
    ]
    return Layout.model_validate({"image_size": size, "spaces": spaces})
