"""The operator's commands. They work over HTTP, so from any machine."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_cli.printing import print_camera, print_table
from parkstill_cli.running import DataDir
from parkstill_core.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client import Client

app = typer.Typer()
lot_app = typer.Typer(no_args_is_help=True, help="Add and list lots, and read their occupancy.")
camera_app = typer.Typer(no_args_is_help=True, help="Add cameras and follow their onboarding.")
token_app = typer.Typer(no_args_is_help=True, help="Issue and revoke tokens.")
for name, group in (("lot", lot_app), ("camera", camera_app), ("token", token_app)):
    app.add_typer(group, name=name, rich_help_panel="Operate")

LOCAL = "http://127.0.0.1:8000"
Server = Annotated[str, typer.Option(envvar="PARKSTILL_SERVER", help="The server's address.")]
TokenCamera = Annotated[str | None, typer.Option(help="The camera that the token is for.")]
TokenReader = Annotated[str | None, typer.Option(help="A name for a read-only key.")]


def _connect(server: str, data_dir: Path | None) -> "Client":
    from parkstill_cli.client import connect

    # Never a flag, which other users of the machine could read.
    return connect(server, os.environ.get("PARKSTILL_ADMIN_TOKEN"), data_dir)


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
    _connect(server, data_dir).call("PUT", "lots", lot, json={"name": name or lot, **place})
    warn(f"Saved lot {lot}.")


@lot_app.command("list")
def list_lots(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the lots."""
    lots = _connect(server, data_dir).every("lots")
    print_table(lots, ["id", "name", "timezone", "latitude", "longitude"])


@lot_app.command()
def occupancy(lot: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Show how many spaces are occupied now."""
    now = _connect(server, data_dir).call("GET", "lots", lot, "occupancy")
    print_table([now], ["capacity", "occupied", "empty", "unknown", "updated_at"])


@lot_app.command()
def history(
    lot: str,
    start: Annotated[str | None, typer.Option(show_default="a day ago")] = None,
    end: Annotated[str | None, typer.Option(show_default="now")] = None,
    step: Annotated[str, typer.Option(help="Like 15m, 1h or 1d.")] = "1h",
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Show occupancy over time. A time with no offset is the lot's local time."""
    client = _connect(server, data_dir)
    buckets = client.call("GET", "lots", lot, "history", start=start, end=end, step=step)["buckets"]
    print_table(buckets, ["start", "capacity", "occupied", "occupancy_rate", "coverage"])


@camera_app.command("add")
def add_camera(
    camera: str,
    lot: Annotated[str, typer.Option()],
    layout: Annotated[Path | None, typer.Option(help="It can also be set later.")] = None,
    days: Annotated[int, typer.Option(help="Days of frames to learn from.")] = 7,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Add a camera and print its token."""
    from parkstill_core.layout import read_layout

    spaces = read_layout(layout).model_dump() if layout else None  # A bad one adds no camera.
    client = _connect(server, data_dir)
    added = client.call("POST", "cameras", json={"id": camera, "lot": lot, "days": days})
    warn(f"Added camera {camera}. Its token is shown this once:")
    print(added["token"], flush=True)
    if spaces:
        client.call("PUT", "cameras", camera, "layout", json=spaces)
    warn(
        "Beside the camera, set PARKSTILL_TOKEN to it and run:\n"
        f"  parkstill-edge run --server {client.server} --camera {camera} --source SOURCE"
    )


@camera_app.command("layout")
def set_layout(
    camera: str,
    layout: Path,
    new_view: Annotated[
        bool, typer.Option("--new-view", help="Clear a moved alert though the layout is the same.")
    ] = False,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Set where a camera's spaces are."""
    from parkstill_core.layout import read_layout

    spaces = read_layout(layout).model_dump()
    client = _connect(server, data_dir)
    saved = client.call("PUT", "cameras", camera, "layout", json=spaces, new_view=new_view)
    warn(f"Camera {camera} has layout version {saved['version']}, of {saved['spaces']} spaces.")


@camera_app.command("list")
def list_cameras(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the cameras."""
    cameras = _connect(server, data_dir).every("cameras")
    print_table(cameras, ["id", "lot", "state", "release", "last_contact_at"])


@camera_app.command()
def show(camera: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Show a camera's progress, the gate's verdict, its releases and anything wrong."""
    client = _connect(server, data_dir)
    print_camera(
        client.call("GET", "cameras", camera), client.call("GET", "cameras", camera, "releases")
    )


@camera_app.command()
def days(camera: str, days: int, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Change how many days of frames a camera learns from."""
    _connect(server, data_dir).call("PATCH", "cameras", camera, json={"days": days})
    warn(f"Camera {camera} trains after {days} days.")


@camera_app.command()
def reopen(camera: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Collect new days for a new student."""
    _connect(server, data_dir).call("POST", "cameras", camera, "reopen")
    warn(f"Camera {camera} sends frames again from its next poll.")


@camera_app.command()
def rollback(camera: str, release: int, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Put a camera live on one of its releases."""
    _connect(server, data_dir).call("PUT", "cameras", camera, "release", json={"number": release})
    warn(f"Camera {camera} runs release {release} from its next poll.")


@camera_app.command()
def retry(cameras: list[str], server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Run again the jobs that failed or stopped."""
    client = _connect(server, data_dir)
    for camera in cameras:
        client.call("POST", "cameras", camera, "retry")
        warn(f"The jobs of camera {camera} will run again.")


@camera_app.command()
def delete(
    camera: str,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Delete a camera with its images and models. The lot keeps its history."""
    if not yes:
        typer.confirm(f"Delete camera {camera} with its images and models?", abort=True, err=True)
    _connect(server, data_dir).call("DELETE", "cameras", camera)
    warn(f"Deleted camera {camera}.")


@token_app.command()
def issue(
    camera: TokenCamera = None,
    reader: TokenReader = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Print a camera's new token, which replaces its old one, or a key for a planner."""
    _require_one(camera, reader)
    client = _connect(server, data_dir)
    if camera:
        print(client.call("POST", "cameras", camera, "token")["token"])
    else:
        print(client.call("POST", "readers", json={"id": reader})["token"])


@token_app.command()
def revoke(
    camera: TokenCamera = None,
    reader: TokenReader = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Stop a camera's token or a reader's key at once."""
    holder = _require_one(camera, reader)
    path = ("cameras", holder, "token") if camera else ("readers", holder)
    _connect(server, data_dir).call("DELETE", *path)
    warn(f"Revoked the token of {holder}.")


@token_app.command("list")
def list_readers(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the readers that have a key."""
    print_table(_connect(server, data_dir).every("readers"), ["id", "created_at"])


def _require_one(camera: str | None, reader: str | None) -> str:
    if bool(camera) == bool(reader):
        raise typer.BadParameter("give either --camera or --reader")
    return camera or reader or ""
