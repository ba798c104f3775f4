"""The operator's commands for cameras and tokens. They work over HTTP, so from any machine."""

from pathlib import Path
from typing import Annotated

import typer

from parkstill_cli.connecting import LOCAL, Server, connect_to, subject
from parkstill_cli.layout_files import ImageName, ImageSize, load_layout
from parkstill_cli.printing import print_camera, print_table
from parkstill_cli.running import DataDir
from parkstill_core.text.console import warn

app = typer.Typer()
camera_app = subject(app, "camera", "Add cameras and follow their onboarding.")
token_app = subject(app, "token", "Issue and revoke tokens.")

TokenCamera = Annotated[str | None, typer.Option(help="The camera that the token is for.")]
TokenReader = Annotated[str | None, typer.Option(help="A name for a read-only key.")]


@camera_app.command("add")
def add_camera(
    camera: str,
    lot: Annotated[str, typer.Option()],
    layout: Annotated[Path | None, typer.Option(help="It can also be set later.")] = None,
    days: Annotated[int, typer.Option(help="Days of frames to learn from.")] = 7,
    image_size: ImageSize = None,
    image: ImageName = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Add a camera and print its token."""
    # Read first, so that a bad one adds no camera.
    spaces = load_layout(layout, image_size, image).model_dump() if layout else None
    client = connect_to(server, data_dir)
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
    image_size: ImageSize = None,
    image: ImageName = None,
    server: Server = LOCAL,
    data_dir: DataDir = None,
) -> None:
    """Set where a camera's spaces are."""
    spaces = load_layout(layout, image_size, image).model_dump()
    client = connect_to(server, data_dir)
    saved = client.call("PUT", "cameras", camera, "layout", json=spaces, new_view=new_view)
    warn(f"Camera {camera} has layout version {saved['version']}, of {saved['spaces']} spaces.")


@camera_app.command("list")
def list_cameras(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the cameras."""
    cameras = connect_to(server, data_dir).every("cameras")
    print_table(cameras, ["id", "lot", "state", "release", "last_contact_at"])


@camera_app.command()
def show(camera: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Show a camera's progress, the gate's verdict, its releases and anything wrong."""
    client = connect_to(server, data_dir)
    print_camera(
        client.call("GET", "cameras", camera), client.call("GET", "cameras", camera, "releases")
    )


@camera_app.command()
def alerts(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the latest 100 alerts and recoveries, and whether the webhook got them."""
    latest = connect_to(server, data_dir).call("GET", "alerts", limit=100)
    print_table(latest, ["at", "lot", "camera", "code", "event", "delivery", "detail"])


@camera_app.command()
def days(camera: str, days: int, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Change how many days of frames a camera learns from."""
    connect_to(server, data_dir).call("PATCH", "cameras", camera, json={"days": days})
    warn(f"Camera {camera} trains after {days} days.")


@camera_app.command()
def reopen(camera: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Collect new days for a new student."""
    connect_to(server, data_dir).call("POST", "cameras", camera, "reopen")
    warn(f"Camera {camera} sends frames again from its next poll.")


@camera_app.command()
def retrain(camera: str, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Train a new student now, on the stored labels and their corrections."""
    connect_to(server, data_dir).call("POST", "cameras", camera, "retrain")
    warn(f"Camera {camera} is training. `parkstill camera show {camera}` gives the verdict.")


@camera_app.command()
def rollback(camera: str, release: int, server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Put a camera live on one of its releases."""
    connect_to(server, data_dir).call("PUT", "cameras", camera, "release", json={"number": release})
    warn(f"Camera {camera} runs release {release} from its next poll.")


@camera_app.command()
def retry(cameras: list[str], server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """Run again the jobs that failed or stopped."""
    client = connect_to(server, data_dir)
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
    connect_to(server, data_dir).call("DELETE", "cameras", camera)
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
    client = connect_to(server, data_dir)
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
    connect_to(server, data_dir).call("DELETE", *path)
    warn(f"Revoked the token of {holder}.")


@token_app.command("list")
def list_readers(server: Server = LOCAL, data_dir: DataDir = None) -> None:
    """List the readers that have a key."""
    print_table(connect_to(server, data_dir).every("readers"), ["id", "created_at"])


def _require_one(camera: str | None, reader: str | None) -> str:
    if bool(camera) == bool(reader):
        raise typer.BadParameter("give either --camera or --reader")
    return camera or reader or ""
