"""The `parkstill lot` commands: add and publish lots, and read their occupancy."""

import sys
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Placement, Server, When, Yes
from parkstill_cli.printing import print_fields, print_table
from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.text.console import warn

app = typer.Typer(
    no_args_is_help=True, help="Add and publish lots, and read or export their occupancy."
)

Hours = Annotated[str | None, typer.Option(help="Like 'Mo-Fr 08:00-18:00; Sa 09:00-13:00'.")]
Step = Annotated[str, typer.Option(help="For history. Like 15m, 1h or 1d.")]
Table = Literal[
    "history",
    "week",
    "peaks",
    "sessions",
    "dwell",
    "spaces",
    "kinds",
    "closures",
    "shared",
    "problems",
]


@app.command("add")
def add_lot(
    lot: str,
    timezone: Annotated[str, typer.Option(help="Like Europe/Rome. Days are counted in it.")],
    name: Annotated[str | None, typer.Option(show_default="the id")] = None,
    latitude: float | None = None,
    longitude: float | None = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Add a lot, or replace its name, zone and coordinates. `lot set` has its other details."""
    connect_to(server, data_dir).save_lot(lot, name or lot, timezone, latitude, longitude)
    warn(f"Saved lot {lot}.")


@app.command("set")
def set_lot(
    lot: str,
    district: str | None = None,
    placement: Placement = None,
    address: str | None = None,
    opening_hours: Hours = None,
    charging_hours: Hours = None,
    time_limit: Annotated[int | None, typer.Option(help="In minutes. 0 for none.")] = None,
    name: str | None = None,
    latitude: float | None = None,
    longitude: float | None = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Change some of a lot's details, and print them all. An empty text clears one."""
    given = {
        "district": district,
        "placement": placement,
        "address": address,
        "opening_hours": opening_hours,
        "charging_hours": charging_hours,
        "time_limit_minutes": time_limit,
    }
    changes: dict[str, object] = {
        k: value or None for k, value in given.items() if value is not None
    }
    place = {"name": name, "latitude": latitude, "longitude": longitude}
    changes |= {key: value for key, value in place.items() if value is not None}
    client = connect_to(server, data_dir)
    if changes:
        client.change_lot(lot, changes)
    print_table(["detail", "value"], vars(client.lot(lot)).items())


@app.command("list")
def list_lots(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the lots."""
    lots = connect_to(server, data_dir).lots()
    print_fields(lots, ["id", "name", "timezone", "latitude", "longitude", "published", "district"])


@app.command()
def delete(
    lot: str,
    with_cameras: Annotated[
        bool, typer.Option("--with-cameras", help="Delete its cameras too.")
    ] = False,
    yes: Yes = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Delete a lot and its history, for good."""
    if not yes:
        cameras = " and its cameras" * with_cameras
        typer.confirm(f"Delete lot {lot} with its history{cameras}?", abort=True, err=True)
    connect_to(server, data_dir).delete_lot(lot, with_cameras)
    warn(f"Deleted lot {lot}.")


@app.command()
def occupancy(lot: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Show how many spaces are occupied now."""
    now = connect_to(server, data_dir).occupancy(lot)
    print_fields([now], ["capacity", "occupied", "empty", "unknown", "closed", "updated_at"])


@app.command()
def history(
    lot: str,
    start: When = None,
    end: When = None,
    step: Step = "1h",
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Show occupancy over time, in the lot's local time. By default for the last day."""
    client = connect_to(server, data_dir)
    buckets = client.history(lot, start, end, step).buckets
    zone = ZoneInfo(client.lot(lot).timezone)
    print_table(
        ["start", "capacity", "occupied", "occupancy_rate", "coverage"],
        [
            (b.start.astimezone(zone), b.capacity, b.occupied, b.occupancy_rate, b.coverage)
            for b in buckets
        ],
    )


@app.command()
def forecast(
    lot: str,
    start: Annotated[
        str | None,
        typer.Option("--from", help="Nothing observed later is used.", show_default="now"),
    ] = None,
    hours: float = 24,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Forecast the cars at each half hour, with an 80% range, in the lot's local time."""
    client = connect_to(server, data_dir)
    found = client.forecast(lot, start, hours)
    if not found.steps:
        raise ParkstillError(f"lot {lot} has too little history: {found.detail}")
    zone = ZoneInfo(client.lot(lot).timezone)
    names = ["occupied", "low", "high", "capacity", "is_open", "chance_of_space", "past_error"]
    rows = (
        [f"{step.at.astimezone(zone):%Y-%m-%d %H:%M}", *(getattr(step, name) for name in names)]
        for step in found.steps
    )
    print_table(["at", *names], rows)


@app.command()
def export(
    lot: str,
    table: Table,
    start: When = None,
    end: When = None,
    step: Annotated[str | None, typer.Option(help="For history.", show_default="1h")] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Print one of a lot's tables as CSV."""
    client = connect_to(server, data_dir)
    sys.stdout.buffer.write(client.export_table(lot, table, start, end, step))


@app.command()
def publish(
    lots: Annotated[list[str] | None, typer.Argument(metavar="LOT...")] = None,
    every_lot: Annotated[bool, typer.Option("--all", help="Every lot that there is now.")] = False,
    allow_unchecked: Annotated[
        bool,
        typer.Option(
            "--allow-unchecked", help="Even with spaces that were found, and not checked."
        ),
    ] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Let anyone read some lots' occupancy, history and feeds, with no key."""
    if bool(lots) == every_lot:
        raise InputError("name the lots to publish, or give --all")
    client = connect_to(server, data_dir)
    lots = lots or [lot.id for lot in client.lots()]
    for lot in lots:
        client.set_published(lot, True, allow_unchecked)
        warn(f"Anyone who can reach the server may now read lot {lot}.")
    if len(lots) == 1:
        addresses(lots[0], server, data_dir)
    elif lots:
        print(f"The map is at {client.server}/parking")


@app.command()
def addresses(lot: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the pages and feeds that show a lot while it is published."""
    client = connect_to(server, data_dir)
    rows = ([each.name, f"{client.server}/{each.path}"] for each in client.addresses(lot))
    print_table(["what", "address"], rows)


@app.command()
def unpublish(lots: list[str], server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Ask for a key again."""
    client = connect_to(server, data_dir)
    for lot in lots:
        client.set_published(lot, False)
        warn(f"Reading lot {lot} needs a key.")
