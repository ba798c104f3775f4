"""Reading a layout as another tool saved it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_cli.connecting import subject
from parkstill_core.errors import InputError

if TYPE_CHECKING:
    from parkstill_core.layouts.layout import Layout

app = typer.Typer()
layout_app = subject(app, "layout", "Convert other tools' layouts. Needs no server.")

ImageSize = Annotated[
    str | None,
    typer.Option(metavar="WxH", help="The picture that was drawn on, if the file does not say."),
]
ImageName = Annotated[str | None, typer.Option(help="Which image of a COCO file to use.")]


def load_layout(path: Path, image_size: str | None, image: str | None) -> Layout:
    from parkstill_core.layouts.files import read_layout

    size = re.fullmatch(r"\s*(\d{1,6})\s*[xX×*,]\s*(\d{1,6})\s*", image_size or "")
    if image_size and not size:
        raise InputError(f"cannot read the size {image_size[:40]!r}: write it like 1920x1080")
    size_wh = (int(size[1]), int(size[2])) if size else None
    return read_layout(path, size_wh=size_wh, image_name=image)


@layout_app.command()
def convert(file: Path, image_size: ImageSize = None, image: ImageName = None) -> None:
    """Print PKLot XML, CNRPark CSV, Ultralytics, COCO or LabelMe as Parkstill's JSON."""
    print(load_layout(file, image_size, image).model_dump_json())
