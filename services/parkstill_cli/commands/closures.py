"""The `parkstill closure` commands: close spaces, or a whole lot, between two times."""

from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, SPACE_NAMES, DataDir, Server, When
from parkstill_cli.printing import print_table
from parkstill_core.errors import InputError
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.models import Closure

app = typer.Typer(no_args_is_help=True, help="Close spaces, or a whole lot, between two times.")


@app.command("add")
def add_closure(
    lot: str,
    spaces: Annotated[list[str] | None, SPACE_NAMES] = None,
    start: When = None,
    end: When = None,
    reason: str | None = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Close spaces or, with none named, the lot. By default from now until further notice."""
    _print_closures([connect_to(server, data_dir).add_closure(lot, spaces, start, end, reason)])


@app.command("list")
def list_closures(lot: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List a lot's closures."""
    _print_closures(connect_to(server, data_dir).closures(lot))


@app.command("end")
def end_closure(
    lot: str,
    closure: int,
    at: When = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """End a closure, by default now."""
    _print_closures([connect_to(server, data_dir).end_closure(lot, closure, at)])


@app.command("correct")
def correct_closure(
    lot: str,
    closure: int,
    start: When = None,
    end: When = None,
    reason: str | None = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Correct a closure's start, end or reason. What is not given stays."""
    api = connect_to(server, data_dir)
    old = next((each for each in api.closures(lot) if each.id == closure), None)
    if old is None:
        raise InputError(f"lot {lot!r} has no closure {closure}")
    start, end, reason = start or old.start, end or old.end, reason or old.reason
    _print_closures([api.correct_closure(lot, closure, start, end, reason)])


@app.command("delete")
def delete_closure(
    lot: str, closure: int, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Delete a closure. History reads as if it had never been."""
    connect_to(server, data_dir).delete_closure(lot, closure)
    warn(f"Deleted closure {closure}.")


def _print_closures(closures: list[Closure]) -> None:
    print_table(
        ["id", "start", "end", "spaces", "reason"],
        [(c.id, c.start, c.end, c.spaces or "the whole lot", c.reason) for c in closures],
    )
