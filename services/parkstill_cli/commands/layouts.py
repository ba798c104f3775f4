"""The `parkstill layout` commands."""

from pathlib import Path

import typer

from parkstill_cli.layout_files import load_layout
from parkstill_cli.options import ImageName, ImageSize

app = typer.Typer(no_args_is_help=True, help="Find or convert a layout. Needs no server.")


@app.command()
def convert(file: Path, image_size: ImageSize = None, image: ImageName = None) -> None:
    """Print another tool's JSON, YAML, XML, CSV, YOLO labels or mask as Parkstill's JSON."""
    print(load_layout(file, image_size, image).model_dump_json())
