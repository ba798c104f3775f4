"""The commands that keep lots, and read them now and over time."""

import sys
from datetime import datetime
from enum import StrEnum
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from parkstill_cli.connecting import LOCAL, Server, connect_to, subject
from parkstill_cli.printing import print_table
from parkstill_cli.running import DataDir
from parkstill_core.text.console import warn

app = typer.Typer()
lot_app = subject(app, "lot", "Add and publish lots, and read or export their occupancy.")

When = Annotated[str | None, typer.Option(help="With no offset, the lot's local time.")]
Step = Annotated[str, typer.Option(help="For history. Like 15m, 1h or 1d.")]


class Table(StrEnum):
    HISTORY = "history"
    WEEK = "week"
    PEAKS = "peaks"
    SESSIONS = "sessions"
    DWELL = "dwell"
    SPACES = "spaces"
    KINDS = "kinds"
    CLOSURES = "closures"
    SHARED = "shared"
    PROBLEMS = "problems"


@lot_app.command("add")
def add_lot(
    lot: str,
    timezone: Annotated[str, typer.Option(help="Like Europe/Rome. Days are counted in it.")],
    name: Annotated[str | None, typer.Option(show_default="the id")] = None,
    latitude: float | None = None,
    longitude: float | None = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Add a lot, or replace its details."""
    place = {"timezone": timezone, "latitude": latitude, "longitude": longitude}
    connect_to(server, data_dir).call("PUT", "lots", lot, json={"name": name or lot, **place})
    warn(f"Saved lot {lot}.")


@lot_app.command("list")
def list_lots(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the lots."""
    lots = connect_to(server, data_dir).every("lots")
    print_table(lots, ["id", "name", "timezone", "latitude", "longitude", "published"])


@lot_app.command()
def occupancy(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Show how many spaces are occupied now."""
    now = connect_to(server, data_dir).call("GET", "lots", lot, "occupancy")
    print_table([now], ["capacity", "occupied", "empty", "unknown", "closed", "updated_at"])


@lot_app.command()
def history(
    lot: str,
    start: When = None,
    end: When = None,
    step: Step = "1h",
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Show occupancy over time, in the lot's local time. By default for the last day."""
    client = connect_to(server, data_dir)
    buckets = client.call("GET", "lots", lot, "history", start=start, end=end, step=step)["buckets"]
    zone = ZoneInfo(client.call("GET", "lots", lot)["timezone"])
    for bucket in buckets:
        bucket["start"] = datetime.fromisoformat(bucket["start"]).astimezone(zone)
    print_table(buckets, ["start", "capacity", "occupied", "occupancy_rate", "coverage"])


@lot_app.command()
def export(
    lot: str,
    table: Table,
    start: When = None,
    end: When = None,
    step: Step = "1h",
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Print one of a lot's tables as CSV."""
    client = connect_to(server, data_dir)
    sys.stdout.buffer.write(client.export("lots", lot, table, start=start, end=end, step=step))


@lot_app.command()
def publish(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Let anyone read a lot's occupancy, history and feeds, with no key."""
    connect_to(server, data_dir).call("PUT", "lots", lot, "published", json={"published": True})
    warn(f"Anyone who can reach the server may now read lot {lot}.")


@lot_app.command()
def unpublish(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Ask for a key again."""
    connect_to(server, data_dir).call("PUT", "lots", lot, "published", json={"published": False})
    warn(f"Reading lot {lot} needs a key.")
