"""What the commands that call the server share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from parkstill_cli.client import Client

PANEL = "Operate"
LOCAL = "http://127.0.0.1:8000"
Server = Annotated[str, typer.Option(envvar="PARKSTILL_SERVER", help="The server's address.")]


def subject(app: typer.Typer, name: str, help: str) -> typer.Typer:
    group = typer.Typer(no_args_is_help=True, help=help)
    app.add_typer(group, name=name, rich_help_panel=PANEL)
    return group


def connect_to(server: str, data_dir: Path | None) -> Client:
    from parkstill_cli.client import connect

    # Never a flag, which other users of the machine could read.
    token = os.environ.get("PARKSTILL_ADMIN_TOKEN") or os.environ.get("PARKSTILL_KEY")
    return connect(server, token, data_dir)
