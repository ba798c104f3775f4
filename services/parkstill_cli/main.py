"""The `parkstill` command."""

import sys

import typer

from parkstill_cli import (
    demo_command,
    layout_files,
    learning,
    lots,
    operating,
    pads,
    running,
    spaces,
)
from parkstill_core.text.console import run_command

app = typer.Typer(
    help="Turns any fixed camera into a parking sensor, with no labelling.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (demo_command, running, lots, operating, spaces, layout_files, learning):
    app.add_typer(group.app)
app.add_typer(pads.app, name="pad")


def main() -> None:
    try:
        run_command(app)
    except ModuleNotFoundError as error:
        sys.exit(
            f"error: this command needs {error.name}, from the server extra: "
            "run `pip install '.[server]'` in Parkstill's folder"
        )
