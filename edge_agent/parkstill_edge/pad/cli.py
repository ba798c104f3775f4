"""The `parkstill-edge pad` commands."""

import signal
from contextlib import ExitStack, closing, suppress
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from parkstill_pads.autopilots import Autopilot

_LARGEST_PAD = 30  # More than this is a size in centimetres.

app = typer.Typer(help="Find a drone's landing pad.", no_args_is_help=True)


@app.command()
def detect(
    frames: Annotated[
        str,
        typer.Argument(help="An image, a folder, a video, an RTSP or HTTP address or /dev/videoN."),
    ],
    model: Annotated[
        Path | None, typer.Option(help="A pad model's file.", show_default="the shipped model")
    ] = None,
    min_confidence: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="Below this there is no pad.", show_default="the model's"),
    ] = None,
    annotate: Annotated[
        Path | None,
        typer.Option(help="Also draw the boxes: into a picture, a folder or an .mp4 video."),
    ] = None,
    fov: Annotated[
        float | None,
        typer.Option(help="The horizontal field of view in degrees. Adds angle_x,angle_y."),
    ] = None,
    vertical_fov: Annotated[
        float | None, typer.Option(help="For a squeezed picture.", show_default="square pixels")
    ] = None,
    pad_size: Annotated[
        float | None,
        typer.Option(help="The outer diameter of the pad's ring, in metres. Adds distance."),
    ] = None,
    mavlink: Annotated[
        str | None,
        typer.Option(help="Send LANDING_TARGET to udpout:HOST:PORT or /dev/DEVICE,BAUD."),
    ] = None,
    autopilot: Annotated[
        Autopilot | None,
        typer.Option(
            case_sensitive=False, help="Who reads it.", show_default="as its heartbeat says"
        ),
    ] = None,
    system: Annotated[int, typer.Option(min=1, max=255, help="The vehicle's MAVLink id.")] = 1,
    max_age: Annotated[
        float, typer.Option(min=0, help="Send nothing for a frame older than this, in seconds.")
    ] = 0.5,
    replay: Annotated[
        bool, typer.Option("--replay", help="Send for recorded frames too, to test on the bench.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many frames.")] = None,
) -> None:
    """Print frame,x_min,y_min,x_max,y_max,confidence, with empty cells for no pad."""
    from parkstill_core.errors import InputError
    from parkstill_core.media.annotation import annotating
    from parkstill_core.text.console import warn
    from parkstill_edge.pad.frames import open_frames
    from parkstill_edge.sources.opening import is_camera
    from parkstill_pads.angles import FieldOfView
    from parkstill_pads.detect import find_pads, print_pads
    from parkstill_pads.detector import PadDetector
    from parkstill_pads.mavlink import LandingTargetLink
    from parkstill_pads.model_file import PAD_MODEL

    is_live = is_camera(frames)
    if fov is None and (mavlink or vertical_fov is not None or pad_size is not None):
        raise InputError("give --fov: the camera's horizontal field of view, in degrees")
    if pad_size is not None and not 0 < pad_size <= _LARGEST_PAD:
        raise InputError(f"--pad-size is in metres, above 0 and up to {_LARGEST_PAD}: {pad_size:g}")
    if mavlink and not (is_live or replay):
        raise InputError("recorded frames are stale: add --replay to send them in a bench test")
    view = None if fov is None else FieldOfView(fov, vertical_fov)
    detector = PadDetector(model or PAD_MODEL, min_confidence)
    with ExitStack() as stack:
        source = stack.enter_context(closing(open_frames(frames)))
        link = write = None
        if mavlink:
            link = stack.enter_context(
                closing(LandingTargetLink(mavlink, max_age, system, autopilot))
            )
            if pad_size is None and autopilot is not Autopilot.PX4:
                warn("without --pad-size, ArduPilot ignores the pad unless it has a rangefinder")
        if annotate:
            write = stack.enter_context(
                annotating(annotate, None if is_live else Path(frames), "pad")
            )
        if is_live:  # Being stopped is how it ends, and a video must still be finished.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.enter_context(suppress(KeyboardInterrupt))
        found = find_pads(islice(source, limit), detector, at_once=is_live or link is not None)
        print_pads(found, view, link, write, pad_size)
