"""The `parkstill audit` command."""

import json
import sys
from typing import Annotated, Literal

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Server
from parkstill_cli.printing import print_table

Kind = Literal["change", "picture", "sign_in", "failed_sign_in", "sign_out"]
When = Annotated[str | None, typer.Option(help="With no offset, UTC.")]


def audit(
    words: Annotated[list[str] | None, typer.Argument(help="Each must be in the entry.")] = None,
    kind: Annotated[Kind | None, typer.Option(help="`picture` is a look at one.")] = None,
    who: Annotated[str | None, typer.Option(help="An account, or 'admin token'.")] = None,
    lot: Annotated[str | None, typer.Option(help="Only this lot's entries.")] = None,
    camera: Annotated[str | None, typer.Option(help="Only this camera's entries.")] = None,
    start: When = None,
    end: When = None,
    limit: Annotated[int, typer.Option(help="How many entries to show.")] = 50,
    csv: Annotated[bool, typer.Option("--csv", help="Print all that match, as CSV.")] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Show who changed what, signed in or looked at a picture, newest first."""
    search = {"kind": kind, "who": who, "lot": lot, "camera": camera, "start": start, "end": end}
    search["q"] = " ".join(words or []) or None
    access = connect_to(server, data_dir).access
    if csv:
        sys.stdout.buffer.write(access.export_audit(search))
        return
    rows = (
        [
            entry.at,
            entry.who,
            "Failed sign-in" if entry.kind == "failed_sign_in" else entry.what,
            entry.lot,
            entry.camera,
            entry.call,
            json.dumps(entry.details, ensure_ascii=False) if entry.details else None,
        ]
        for entry in access.audit(search, limit)
    )
    print_table(["at", "who", "what", "lot", "camera", "call", "details"], rows)
