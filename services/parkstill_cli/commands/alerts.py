"""The `parkstill alert` commands: what is open now, and where alerts are sent."""

from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Server
from parkstill_cli.printing import print_fields, print_table
from parkstill_core.errors import InputError
from parkstill_core.text.console import warn

app = typer.Typer(no_args_is_help=True, help="See to open alerts, and choose where they go.")


@app.command("list")
def list_open(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the alerts that are open now."""
    names = ["id", "at", "lot", "camera", "code", "acknowledged_by", "detail"]
    print_fields(connect_to(server, data_dir).open_alerts(), names)


@app.command()
def acknowledge(
    alerts: list[int],
    undo: Annotated[bool, typer.Option("--undo", help="Take it back.")] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Tell the others that you are seeing to some alerts."""
    client = connect_to(server, data_dir)
    for alert in alerts:
        client.acknowledge_alert(alert, not undo)
        warn(f"Alert {alert} is {'no longer ' * undo}acknowledged.")


@app.command()
def channels(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the email and chat channels that PARKSTILL_ALERT_CHANNELS gives the server."""
    print_table(
        ["id", "service", "waiting", "failed", "lots"],
        (
            (x.id, x.service, x.waiting, x.failed, "(all)" if x.lots is None else x.lots or None)
            for x in connect_to(server, data_dir).channels()
        ),
    )


@app.command()
def send(
    channel: str,
    lots: Annotated[list[str] | None, typer.Argument(help="These, and no others.")] = None,
    all_lots: Annotated[bool, typer.Option("--all", help="Every lot, as at first.")] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Choose the lots whose alerts a channel gets."""
    if bool(lots) == all_lots:
        raise InputError("give either lots or --all")
    connect_to(server, data_dir).choose_channel_lots(channel, lots or None)
    warn(f"Channel {channel} gets the alerts of {', '.join(lots or ['every lot'])}.")


@app.command("test")
def send_test(channel: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Send a channel a test message."""
    connect_to(server, data_dir).test_channel(channel)
    warn(f"Channel {channel} took the message.")
