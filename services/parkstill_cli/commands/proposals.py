"""The `parkstill camera` commands for the spaces that the server has found."""

from typing import TYPE_CHECKING, Annotated

import typer

from parkstill_cli.areas import parse_area
from parkstill_cli.connection import connect_to
from parkstill_cli.options import DEFAULT_SERVER, DataDir, Server, Yes
from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.text.console import warn

if TYPE_CHECKING:
    from parkstill_cli.client.models import Proposal
    from parkstill_core.layouts.layout import Layout

app = typer.Typer()

Also = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Count this place that looks like no bay.")
]


@app.command()
def proposal(
    camera: str, also: Also = None, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Print the spaces that have been found, as a layout."""
    found = connect_to(server, data_dir).proposal(camera)
    print(_layout(camera, found, also or []).model_dump_json())
    warn(f"Found {len(found.spaces)} spaces. Frames looked at: {found.frames_seen}.")
    if doubtful := [space.id for space in found.spaces if space.doubtful]:
        warn(f"Doubtful, but counted: {', '.join(doubtful)}.")
    if informal := [place.id for place in found.informal]:
        warn(f"Unlike a bay, so counted only with --also: {', '.join(informal)}.")


@app.command()
def accept(
    camera: str, also: Also = None, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Accept the spaces that have been found."""
    client = connect_to(server, data_dir)
    saved = client.accept_proposal(camera, _layout(camera, client.proposal(camera), also or []))
    warn(f"Camera {camera} has layout version {saved.version}, of {saved.spaces} spaces.")


@app.command()
def ignore(
    camera: str,
    boxes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[LEFT,TOP,RIGHT,BOTTOM]...",
            help="In shares of the picture: 0,0,1,0.25 is its top quarter. None clears them.",
        ),
    ] = None,
    server: Server = DEFAULT_SERVER,
    data_dir: DataDir = None,
) -> None:
    """Set the parts of the picture that are not the lot, where no space is proposed."""
    areas = [parse_area(box) for box in boxes or []]
    connect_to(server, data_dir).set_ignored_areas(camera, areas)
    warn(f"Areas that camera {camera} now ignores: {len(areas)}.")


@app.command("find-again")
def find_again(
    camera: str, yes: Yes = False, server: Server = DEFAULT_SERVER, data_dir: DataDir = None
) -> None:
    """Start finding spaces again, for a camera that was aimed elsewhere before it had any."""
    if not yes:
        question = f"Erase the frames of camera {camera} so far, and the spaces found in them?"
        typer.confirm(question, abort=True, err=True)
    connect_to(server, data_dir).restart_finding(camera)
    warn(f"The spaces of camera {camera} are found again, from its next frame.")


def _layout(camera: str, found: Proposal, also: list[str]) -> Layout:
    from parkstill_core.layouts.layout import Layout, Space

    if found.image_size is None:
        raise ParkstillError(f"no frame of camera {camera} has been looked at for spaces")
    if unknown := set(also) - {place.id for place in found.informal}:
        raise InputError(f"no place is offered with the id {min(unknown)!r}")
    chosen = [*found.spaces, *(place for place in found.informal if place.id in also)]
    if not chosen:
        raise ParkstillError(f"no parking has been found in the view of camera {camera}")
    spaces = tuple(Space(id=space.id, points=tuple(space.points)) for space in chosen)
    return Layout(image_size=found.image_size, spaces=spaces)
