"""The commands that describe, close and share a lot's spaces."""

from typing import Annotated

import typer

from parkstill_cli.connecting import LOCAL, Server, connect_to, subject
from parkstill_cli.lots import When
from parkstill_cli.printing import print_table
from parkstill_cli.running import DataDir
from parkstill_core.text.console import warn

app = typer.Typer()
space_app = subject(app, "space", "Set spaces' kinds and coordinates, and say which are shared.")
closure_app = subject(app, "closure", "Close spaces, or a whole lot, between two times.")

_NAMES = typer.Argument(help="Each as camera:space_id.")


@space_app.command("list")
def list_spaces(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List a lot's physical spaces, as they are now."""
    spaces = connect_to(server, data_dir).call("GET", "lots", lot, "spaces")
    print_table(spaces, ["id", "status", "kind", "observed_at", "seen_as"])


@space_app.command("set")
def set_spaces(
    lot: str,
    spaces: Annotated[list[str], _NAMES],
    kind: Annotated[
        str | None, typer.Option(help="standard, accessible, charging or loading.")
    ] = None,
    latitude: float | None = None,
    longitude: float | None = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Set the kind or the coordinates of spaces."""
    values = {"kind": kind, "latitude": latitude, "longitude": longitude}
    given = {name: value for name, value in values.items() if value is not None}
    client = connect_to(server, data_dir)
    client.call("PATCH", "lots", lot, "spaces", json={"spaces": spaces, **given})
    warn(f"Saved {', '.join(spaces)}.")


@space_app.command()
def share(
    lot: str,
    spaces: Annotated[list[str] | None, _NAMES] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(help="Instead, and twice or more: share every id that these have in common."),
    ] = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Count spaces of different cameras as one."""
    sharing = {"spaces": spaces or None, "cameras": camera or None}
    shared = connect_to(server, data_dir).call("POST", "lots", lot, "shared", json=sharing)
    print_table(shared, ["id", "spaces"])


@space_app.command()
def unshare(lot: str, space: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Count a shared space once for each of its cameras again."""
    connect_to(server, data_dir).call("DELETE", "lots", lot, "shared", space=space)
    warn(f"Space {space} is no longer shared.")


@closure_app.command("add")
def add_closure(
    lot: str,
    spaces: Annotated[list[str] | None, _NAMES] = None,
    start: When = None,
    end: When = None,
    reason: str | None = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Close spaces or, with none named, the lot. By default from now until further notice."""
    new = {"spaces": spaces or None, "start": start, "end": end, "reason": reason}
    _print_closures([connect_to(server, data_dir).call("POST", "lots", lot, "closures", json=new)])


@closure_app.command("list")
def list_closures(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List a lot's closures."""
    _print_closures(connect_to(server, data_dir).every("lots", lot, "closures"))


@closure_app.command("end")
def end_closure(
    lot: str, closure: int, at: When = None, server: Server = LOCAL, data_dir: DataDir = None
) -> None:
    """End a closure, by default now."""
    client = connect_to(server, data_dir)
    _print_closures([client.call("PATCH", "lots", lot, "closures", str(closure), json={"end": at})])


@closure_app.command("delete")
def delete_closure(
    lot: str, closure: int, server: Server = LOCAL, data_dir: DataDir = None
) -> None:
    """Delete a closure. History reads as if it had never been."""
    connect_to(server, data_dir).call("DELETE", "lots", lot, "closures", str(closure))
    warn(f"Deleted closure {closure}.")


def _print_closures(closures: list[dict[str, object]]) -> None:
    rows = [closure | {"spaces": closure["spaces"] or "the whole lot"} for closure in closures]
    print_table(rows, ["id", "start", "end", "spaces", "reason"])
