"""The `parkstill counts` commands: barrier counts, for lots with no camera."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, Bound, DataDir, Server
from parkstill_cli.printing import print_table
from parkstill_core.errors import ParkstillError
from parkstill_core.text.console import warn

app = typer.Typer(no_args_is_help=True, help="Import barrier counts, for lots with no camera.")

_TALLIES = ("rows", "stored", "repeated", "negative", "over_capacity", "not_known")


@app.command("import")
def import_file(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="lot,observed_at,occupied,capacity")
    ],
    lot: Annotated[str | None, typer.Option(help="For a file with no column of lots.")] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Adds the lots that are new, in this zone.")
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Import a CSV of counts, and say what was done with its odd rows. Repeating it is harmless."""
    from parkstill_cli.count_files import import_counts
    from parkstill_core.wire.count_csv import odd_row_notes

    done = list(import_counts(connect_to(server, data_dir), file.read_bytes(), lot, timezone))
    taken = [each for each in done if each.tally]
    rows = ([each.lot.id, *each.days, *(each.tally[n] for n in _TALLIES)] for each in taken)
    print_table(["lot", "from", "to", *_TALLIES], rows)
    total = sum((each.tally for each in taken), Counter[str]())
    print(f"\nRows: {total['rows']:,}. Counts stored: {total['stored']:,}.", end=" ")
    print(f"Lots: {len(taken)}, of which new: {sum(each.lot.is_new for each in taken)}.")
    for note in odd_row_notes(total):
        print(note)
    if refusals := [f"{each.lot.id}: {each.refusal}" for each in done if each.refusal]:
        raise ParkstillError("\n".join([f"lots that were refused: {len(refusals)}", *refusals]))


@app.command()
def delete(
    lot: str, start: Bound, end: Bound, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Delete a lot's counts from --start until --end."""
    warn(f"Counts deleted: {connect_to(server, data_dir).city.delete_counts(lot, start, end):,}.")


@app.command()
def token(
    lot: str,
    revoke: Annotated[bool, typer.Option("--revoke", help="End it, and issue none.")] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print a token that can send this lot's counts and do nothing else. The old one ends."""
    client = connect_to(server, data_dir).city
    if revoke:
        client.revoke_barrier_token(lot)
        warn(f"Revoked the token for the counts of {lot}.")
    else:
        print(client.issue_barrier_token(lot).token)
