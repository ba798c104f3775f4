"""Options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_SERVER = "http://127.0.0.1:8000"
SPACE_NAMES = typer.Argument(help="Each as camera:space_id.")

# Not `type` aliases, which Typer does not look into.
Server = Annotated[str, typer.Option(envvar="PARKSTILL_SERVER", help="The server's address.")]
DataDir = Annotated[
    Path | None,
    typer.Option(
        envvar="PARKSTILL_DATA_DIR",
        help="Holds the database, frames, models and admin token.",
        show_default="parkstill-data",
    ),
]
When = Annotated[str | None, typer.Option(help="With no offset, the lot's local time.")]
Bound = Annotated[str, typer.Option(help="With no offset, the lot's local time.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
LimitedLots = Annotated[
    list[str] | None, typer.Option("--lot", help="Limit it to this lot. Repeat it for several.")
]
Placement = Literal["on_street", "off_street"] | None
ImageSize = Annotated[
    str | None,
    typer.Option(metavar="WxH", help="The picture that was drawn on, if the file does not say."),
]
ImageName = Annotated[str | None, typer.Option(help="Which image of a COCO or CVAT file to use.")]
