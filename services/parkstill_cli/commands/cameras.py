"""The `parkstill camera` commands: add cameras, and follow their onboarding."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from parkstill_cli.connection import connect_to
from parkstill_cli.layout_files import load_layout
from parkstill_cli.options import DEFAULT_SERVER, DataDir, ImageName, ImageSize, Server, Yes
from parkstill_cli.printing import print_camera, print_cameras, print_fields
from parkstill_core.text.console import warn

app = typer.Typer(no_args_is_help=True, help="Add cameras and follow their onboarding.")


@app.command("add")
def add_camera(
    camera: str,
    lot: Annotated[str, typer.Option()],
    name: Annotated[str | None, typer.Option(help="For people.", show_default="the id")] = None,
    layout: Annotated[Path | None, typer.Option(help="Without it, the spaces are found.")] = None,
    days: Annotated[int, typer.Option(help="Days of frames to learn from.")] = 7,
    image_size: ImageSize = None,
    image: ImageName = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Add a camera and print its token."""
    # Read first, so that a bad one adds no camera.
    spaces = load_layout(layout, image_size, image) if layout else None
    client = connect_to(server, data_dir)
    added = client.add_camera(camera, lot, days, name)
    warn(f"Added camera {camera}. Its token is shown this once:")
    print(added.token, flush=True)
    if spaces:
        client.set_layout(camera, spaces)
    warn(
        "Beside the camera, set PARKSTILL_TOKEN to it and PARKSTILL_SOURCE to the camera's "
        "address, and run:\n"
        f"  parkstill-edge run --server {client.server} --camera {camera}"
    )
    if not spaces:
        warn(f"Its spaces are found for you: `parkstill camera proposal {camera}` shows them.")


@app.command("layout")
def set_layout(
    camera: str,
    layout: Path,
    new_view: Annotated[
        bool, typer.Option("--new-view", help="The spaces fit a moved camera as they are.")
    ] = False,
    keep_ids: Annotated[
        bool, typer.Option("--keep-ids", help="Use the file's ids, and do not match by place.")
    ] = False,
    image_size: ImageSize = None,
    image: ImageName = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Set where a camera's spaces are."""
    spaces = load_layout(layout, image_size, image)
    client = connect_to(server, data_dir)
    if not keep_ids:
        own_ids = spaces.space_ids
        spaces, notes = client.match_layout(camera, spaces)
        for note in notes:
            warn(note)
        if spaces.space_ids != own_ids:
            warn("To use the file's ids instead, run this again with --keep-ids.")
    saved = client.set_layout(camera, spaces, new_view=new_view)
    warn(f"Camera {camera} has layout version {saved.version}, of {saved.spaces} spaces.")


@app.command("list")
def list_cameras(
    lot: Annotated[str | None, typer.Option(help="Only this lot's.")] = None,
    problem: Annotated[
        str | None, typer.Option(help="Only those with it, like silent, or with `any`.")
    ] = None,
    started: Annotated[
        bool | None, typer.Option("--started/--not-started", help="By whether it was heard from.")
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """List the cameras, and what is wrong with each."""
    print_cameras(connect_to(server, data_dir).cameras(lot, problem, started))


@app.command()
def rename(
    camera: str, name: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Give a camera the name that people see. Its id stays."""
    connect_to(server, data_dir).rename_camera(camera, name or None)
    warn(f"Renamed camera {camera}.")


@app.command()
def move(
    camera: str,
    lot: str,
    with_history: Annotated[
        bool, typer.Option("--with-history", help="It was in the wrong lot: move its past too.")
    ] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Move a camera to another lot. Its agent needs no change."""
    since = connect_to(server, data_dir).move_camera(camera, lot, with_history).since
    start = f"from {since}. Its earlier history stays behind" if since else "with all its history"
    warn(f"Camera {camera} counts for lot {lot} {start}.")


@app.command()
def show(camera: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Show a camera's progress, the gate's verdict, its releases and anything wrong."""
    client = connect_to(server, data_dir)
    print_camera(client.camera(camera), client.releases(camera), client.waiting(camera))


@app.command()
def alerts(server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """List the latest 100 alerts and recoveries, and whether the webhook got them."""
    latest = connect_to(server, data_dir).alerts(limit=100)
    print_fields(latest, ["at", "lot", "camera", "code", "event", "delivery", "detail"])


@app.command()
def days(camera: str, days: int, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Change how many days of frames a camera learns from."""
    connect_to(server, data_dir).set_onboarding_days(camera, days)
    warn(f"Camera {camera} trains after {days} days.")


@app.command()
def reopen(
    camera: str, yes: Yes = False, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Collect new days for a new student, and set the teacher's labels so far aside."""
    if sys.stdin.isatty() and not yes:
        question = f"Have camera {camera} send pictures again, and learn from new days alone?"
        typer.confirm(question, abort=True, err=True)
    connect_to(server, data_dir).reopen_onboarding(camera)
    warn(
        f"Camera {camera} sends frames again from its next poll. Your corrections still count. "
        "`parkstill camera rollback` goes back to a release and its labels."
    )


@app.command()
def retrain(camera: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Train a new student now, on the stored labels and their corrections."""
    connect_to(server, data_dir).retrain(camera)
    warn(f"Camera {camera} is training. `parkstill camera show {camera}` gives the verdict.")


@app.command()
def rollback(
    camera: str, release: int, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Put a camera live on one of its releases."""
    connect_to(server, data_dir).use_release(camera, release)
    warn(f"Camera {camera} runs release {release} from its next poll.")


@app.command()
def retry(cameras: list[str], server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Run again the jobs that failed or stopped."""
    client = connect_to(server, data_dir)
    for camera in cameras:
        client.retry_jobs(camera)
        warn(f"The jobs of camera {camera} will run again.")


@app.command()
def delete(
    camera: str, yes: Yes = False, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Delete a camera with its images and models. The lot keeps its history."""
    if not yes:
        typer.confirm(f"Delete camera {camera} with its images and models?", abort=True, err=True)
    connect_to(server, data_dir).delete_camera(camera)
    warn(f"Deleted camera {camera}.")
