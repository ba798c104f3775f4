"""The `parkstill token` commands: issue and revoke cameras' tokens and readers' keys."""

from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, LimitedLots, Server
from parkstill_cli.printing import lots_in_words, print_table
from parkstill_core.text.console import warn

app = typer.Typer(no_args_is_help=True, help="Issue and revoke tokens.")

TokenCamera = Annotated[str | None, typer.Option(help="The camera that the token is for.")]
TokenReader = Annotated[str | None, typer.Option(help="A name for a read-only key.")]


@app.command()
def issue(
    camera: TokenCamera = None,
    reader: TokenReader = None,
    lot: LimitedLots = None,
    days: Annotated[
        float | None, typer.Option(help="When a reader's key expires.", show_default="never")
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print a camera's new token, which replaces its old one, or a read-only key."""
    holder = _require_one(camera, reader)
    if camera and (lot or days is not None):
        raise typer.BadParameter("--lot and --days are for a reader's key")
    client = connect_to(server, data_dir)
    issued = client.issue_camera_token(holder) if camera else client.add_reader(holder, lot, days)
    print(issued.token)


@app.command()
def revoke(
    camera: TokenCamera = None,
    reader: TokenReader = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Stop a camera's token or a reader's key at once."""
    holder = _require_one(camera, reader)
    client = connect_to(server, data_dir)
    if camera:
        client.revoke_camera_token(holder)
    else:
        client.delete_reader(holder)
    warn(f"Revoked the token of {holder}.")


@app.command("list")
def list_readers(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the readers that have a key."""
    readers = connect_to(server, data_dir).readers()
    rows = ([key.id, key.created_at, key.expires_at, lots_in_words(key.lots)] for key in readers)
    print_table(["id", "created_at", "expires_at", "lots"], rows)


def _require_one(camera: str | None, reader: str | None) -> str:
    if bool(camera) == bool(reader):
        raise typer.BadParameter("give either --camera or --reader")
    return camera or reader or ""
