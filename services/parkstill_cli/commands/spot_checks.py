"""The `parkstill spot-check` commands: allow a camera to send crops, and read its accuracy."""

import sys
from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Server
from parkstill_cli.printing import accuracy_in_words, percent, print_lines, print_table
from parkstill_core.text.console import warn

app = typer.Typer(no_args_is_help=True, help="Measure live cameras' accuracy on random crops.")

_Month = Annotated[str | None, typer.Option(metavar="YYYY-MM")]


@app.command("on")
def turn_on(
    cameras: list[str],
    per_day: Annotated[int, typer.Option(help="Random crops a day, for each camera.")] = 12,
    retrain: Annotated[
        bool, typer.Option(help="If agreement with the teacher falls, send more crops and retrain.")
    ] = True,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Have live cameras send a few random crops a day."""
    client = connect_to(server, data_dir)
    for camera in cameras:
        terms = client.turn_spot_checks_on(camera, per_day, retrain).terms
        warn(f"While camera {camera} is live, it sends {per_day} random crops a day.")
    warn(terms.checks)
    if retrain:
        warn(f"{terms.retraining} To forbid that, run this again with --no-retrain.")
    warn(f"Mark the crops at {client.server}/#/spot-checks")


@app.command("off")
def turn_off(cameras: list[str], server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Stop cameras' crops, and any retraining by itself. The figures so far stay."""
    client = connect_to(server, data_dir)
    for camera in cameras:
        client.turn_spot_checks_off(camera)
        warn(f"Camera {camera} sends no more crops.")


@app.command()
def show(camera: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Show what a camera may send, what waits to be marked, and its latest retraining."""
    state = connect_to(server, data_dir).spot_checks(camera)
    lines: list[tuple[str, object]] = [
        ("Spot checks", f"{state.per_day} a day, since {state.since}" if state.on else "off"),
        ("To be marked", state.waiting),
    ]
    if state.on:
        lines.append(("If agreement falls", "it retrains" if state.retrain else "you are told"))
    if state.disagreement:
        lines.append(("Agreement fell", state.disagreement))
    if last := state.retraining:
        progress = f"{last.days_gathered} of {last.days_needed} days of crops are gathered"
        ending = f"{last.outcome} at {last.ended_at}: {last.detail}"
        lines.append(("Retraining", ending if last.outcome else progress))
    print_lines(lines)


@app.command()
def accuracy(
    lot: Annotated[str | None, typer.Option()] = None,
    camera: Annotated[str | None, typer.Option()] = None,
    first_month: _Month = None,
    last_month: _Month = None,
    csv: Annotated[bool, typer.Option("--csv", help="Print every figure, as CSV.")] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print the accuracy of a camera, a lot or, with neither, the city."""
    if lot and camera:
        raise typer.BadParameter("give --lot or --camera, not both")
    client = connect_to(server, data_dir)
    if csv:
        sys.stdout.buffer.write(client.export_accuracy(lot, camera, first_month, last_month))
        return
    found = client.accuracy(lot, camera, first_month, last_month)
    print_table(
        ["month", "light", "accuracy (95% interval)", "marked", "wrong", "unknown", "uptime"],
        (
            [row.month, row.light, accuracy_in_words(row), row.marked, row.wrong]
            + [percent(share) for share in (row.unknown, row.uptime)]
            for row in found.rows
        ),
    )
    whole = found.rows[0]
    print(
        f"\nCameras: {found.cameras}. With spot checks on: {found.cameras_checked}. "
        f"With marked crops: {whole.cameras_marked}."
    )
    if whole.teacher_sure:
        print(
            f"Agreement with the teacher, which is not accuracy: "
            f"{percent(whole.teacher_agreement)} of {whole.teacher_sure} crops."
        )
