"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command(rich_help_panel="Try it")
def demo(
    frames: Annotated[
        Path | None, typer.Option(help="Your camera's frames, with their times in their names.")
    ] = None,
    layout: Annotated[
        Path | None, typer.Option(help="Where its spaces are. Without it, they are found.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Holds the demo's data and picture.")] = Path(
        "parkstill-demo"
    ),
    stay: Annotated[
        bool | None,
        typer.Option(
            help="Keep the dashboard running at the end.", show_default="when run in a terminal"
        ),
    ] = None,
) -> None:
    """Take a camera from its first upload to a live student, on a fast clock."""
    import sys

    from parkstill_cli.demo.run import run_demo

    if layout and not frames:
        raise typer.BadParameter("give the frames that this layout belongs to")
    run_demo(frames, layout, out, sys.stdout.isatty() if stay is None else stay)
