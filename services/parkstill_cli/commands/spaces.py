"""The `parkstill space` commands: list, describe and share a lot's spaces."""

from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, SPACE_NAMES, DataDir, Server
from parkstill_cli.printing import print_fields
from parkstill_core.text.console import warn

app = typer.Typer(
    no_args_is_help=True, help="Set spaces' kinds and coordinates, and say which are shared."
)


@app.command("list")
def list_spaces(lot: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List a lot's physical spaces, as they are now."""
    spaces = connect_to(server, data_dir).spaces(lot)
    print_fields(spaces, ["id", "status", "kind", "observed_at", "seen_as"])


@app.command("set")
def set_spaces(
    lot: str,
    spaces: Annotated[list[str], SPACE_NAMES],
    kind: Annotated[
        str | None, typer.Option(help="standard, accessible, charging or loading.")
    ] = None,
    latitude: float | None = None,
    longitude: float | None = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Set the kind or the coordinates of spaces."""
    connect_to(server, data_dir).update_spaces(lot, spaces, kind, latitude, longitude)
    warn(f"Saved {', '.join(spaces)}.")


@app.command()
def share(
    lot: str,
    spaces: Annotated[list[str] | None, SPACE_NAMES] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(help="Instead, and twice or more: share every id that these have in common."),
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Count spaces of different cameras as one."""
    shared = connect_to(server, data_dir).share_spaces(lot, spaces, camera)
    print_fields(shared, ["id", "spaces"])


@app.command()
def unshare(
    lot: str, space: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Count a shared space once for each of its cameras again."""
    connect_to(server, data_dir).unshare_space(lot, space)
    warn(f"Space {space} is no longer shared.")
