"""The `parkstill camera` commands for what its pictures may show, and for erasing them."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_cli.areas import parse_area
from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, Bound, DataDir, Server, Yes
from parkstill_core.errors import ParkstillError
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.models import CameraPrivacy

app = typer.Typer()


@app.command()
def privacy(camera: str, server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Show a camera's blackout areas, and how many of its stored frames are whole."""
    _print(connect_to(server, data_dir).privacy(camera))


@app.command()
def blackout(
    camera: str,
    areas: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LEFT,TOP,RIGHT,BOTTOM]...",
            help="In shares of the picture: 0,0,1,0.25 is its top quarter. Or X,Y of each corner.",
        ),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop the areas that it has, and do not add to them.")
    ] = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Black areas out of every frame, and for good out of those that are stored."""
    new = [parse_area(area) for area in areas or []]
    if not (new or replace):
        raise typer.BadParameter("give an area to add, or --replace to drop them all")
    client = connect_to(server, data_dir)
    kept = [] if replace else client.privacy(camera).blackout
    _print(client.set_blackout(camera, kept + [area for area in new if area not in kept]))


@app.command()
def erase(
    camera: str,
    start: Bound,
    end: Bound,
    yes: Yes = False,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Erase the frames and crops from --start until before --end. History and students stay."""
    if not yes:
        question = f"Erase the pictures of camera {camera} from {start} until before {end}?"
        typer.confirm(question, abort=True, err=True)
    erased = connect_to(server, data_dir).erase_frames(camera, start, end)
    warn(f"Frames erased: {erased.frames}.")
    if erased.crop_sheets:
        warn(f"Frames whose crops were erased: {erased.crop_sheets}.")
    if erased.files_left:
        warn(f"Files that the server is still deleting: {erased.files_left}.")


@app.command()
def mask(cameras: list[str], server: Server = DEFAULT_SERVER, data_dir: DataDir = None) -> None:
    """Mask, for good, the frames that were stored whole before an upgrade."""
    client = connect_to(server, data_dir)
    for camera in cameras:
        warn(f"Frames of camera {camera} to be masked: {client.mask_frames(camera).whole_frames}.")


@app.command()
def picture(
    camera: str,
    out: Annotated[Path, typer.Option(help="Where to save it.")] = Path("picture.jpg"),
    wait: Annotated[int, typer.Option(min=0, help="Seconds to wait for the camera.")] = 360,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Ask a camera for one whole picture, to redraw its spaces on."""
    client, deadline = connect_to(server, data_dir), time.monotonic() + wait
    client.ask_for_picture(camera)
    warn(f"Asked camera {camera} for a picture. Its agent answers after its next poll.")
    while (frame := client.privacy(camera).picture) is None:
        if time.monotonic() > deadline:
            raise ParkstillError(
                f"camera {camera} sent no picture in {wait} s: check that its agent runs, "
                "and upgrade it if it is of the first release"
            )
        time.sleep(1)
    out.write_bytes(client.frame_image(camera, frame.id))
    warn(f"Saved {out}. Spaces that you redraw and set within four hours are tied to this view.")


def _print(privacy: CameraPrivacy) -> None:
    print(f"Stored frames: {privacy.frames}. Whole: {privacy.whole_frames}.")
    if not privacy.masks_all:
        print("Frames are whole until its spaces are drawn, accepted, or found for good.")
    print(f"Blackout areas: {len(privacy.blackout)}.")
    for area in privacy.blackout:
        print(" ", ",".join(f"{share:g}" for corner in area for share in corner))
    if privacy.frames_to_black_out:
        print(f"Stored frames that are still to be blacked out: {privacy.frames_to_black_out}.")
    if privacy.covered_spaces:
        print(f"Under a blackout area, and so unknown: {', '.join(privacy.covered_spaces)}.")
