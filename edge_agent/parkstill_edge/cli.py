"""The `parkstill-edge` command. Heavy imports are inside the commands, so `--help` is quick."""

import logging
import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from parkstill_core.text.console import run_command, warn
from parkstill_edge.memory import reuse_freed_memory
from parkstill_edge.pad import cli as pad

app = typer.Typer(
    help="The Parkstill agent, which runs beside a site's cameras.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(pad.app, name="pad")

_USUAL_SITE_FILE = Path("/etc/parkstill/site.toml")

Server = Annotated[str | None, typer.Option(help="The server's address.", metavar="URL")]
CameraId = Annotated[str | None, typer.Option(help="This camera's id on the server.", metavar="ID")]
SourceAddress = Annotated[
    str | None,
    typer.Option(help="An RTSP or HTTP snapshot address, /dev/videoN, a video or a folder."),
]
SiteFile = Annotated[
    Path | None,
    typer.Option(
        help="A site's TOML file, which lists its cameras.",
        envvar="PARKSTILL_CONFIG",
        show_default=f"{_USUAL_SITE_FILE}, with no source",
        show_envvar=False,
    ),
]
LayoutFile = Annotated[Path, typer.Option(help="The layout: a JSON file of the spaces.")]
LocalLayout = Annotated[Path | None, typer.Option(help="A layout file, to run with no server.")]
ModelFile = Annotated[
    Path | None, typer.Option(help="A student's ONNX file.", show_default="the base student")
]


@app.command()
def run(
    context: typer.Context,
    config: SiteFile = None,
    server: Server = None,
    camera: CameraId = None,
    source: SourceAddress = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(
            help="For the outbox and model.", show_default="~/.local/state/parkstill-edge"
        ),
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(help="Seconds between frames.", show_default="5; every file of a folder"),
    ] = None,
    upload_interval: Annotated[
        float | None,
        typer.Option(help="Seconds between a camera's onboarding uploads.", show_default="300"),
    ] = None,
    poll: Annotated[
        float | None, typer.Option(help="Seconds between polls of the server.", show_default="60")
    ] = None,
    once: Annotated[
        bool | None, typer.Option("--once", help="Replay a folder or video, send it all, and exit.")
    ] = None,
    replay: Annotated[
        bool | None,
        typer.Option("--replay/--newest", help="Take every file of a folder, or only the newest."),
    ] = None,
    outbox_mb: Annotated[
        float | None, typer.Option(help="The outbox's limit.", show_default="256")
    ] = None,
    mqtt: Annotated[
        str | None, typer.Option(help="Also publish to mqtt://user:password@host.", metavar="URL")
    ] = None,
    layout: LocalLayout = None,
    model: ModelFile = None,
) -> None:
    """Upload frames until the camera is live, then classify them here and send only statuses.

    Give --config for a site's cameras, or --server, --camera, --source and PARKSTILL_TOKEN for one.
    Each option is also a PARKSTILL_* variable.
    """
    from parkstill_edge.logs import configure_logs

    # SIGTERM unwinds like Ctrl-C, even out of a call to a camera that hangs.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    configure_logs()
    flags = {name: value for name, value in context.params.items() if name != "config"}
    try:
        from parkstill_edge.agent import Agent
        from parkstill_edge.settings import Settings
        from parkstill_edge.site import Site

        if path := _site_file(config, source):
            site = Site(path, flags)
            site.record_crashes()
            site.run()
        else:
            Agent(Settings.read(**flags)).run()
    except KeyboardInterrupt:
        logging.getLogger("parkstill_edge").info("stopped")


def _site_file(config: Path | None, source: str | None) -> Path | None:
    if config:
        return Path(os.path.expanduser(config))  # noqa: PTH111
    if not _USUAL_SITE_FILE.exists():
        return None
    if source or os.environ.get("PARKSTILL_SOURCE"):
        warn(f"{_USUAL_SITE_FILE} is not used, since --source or PARKSTILL_SOURCE is given")
        return None
    return _USUAL_SITE_FILE


@app.command()
def classify(
    frames: Annotated[Path, typer.Argument(help="An image, a folder of images or a video.")],
    layout: LayoutFile,
    model: ModelFile = None,
    annotate: Annotated[
        Path | None,
        typer.Option(help="Also draw the statuses: into a picture, a folder or an .mp4 video."),
    ] = None,
) -> None:
    """Print frame,space_id,status,confidence, judging each frame on its own."""
    from parkstill_core.classify import print_statuses
    from parkstill_core.inference.student import BASE_STUDENT, Student
    from parkstill_core.layouts.files import read_layout

    spaces = read_layout(layout, frames)
    print_statuses(frames, spaces, Student((model or BASE_STUDENT).read_bytes()).judge, annotate)


@app.command()
def check(
    config: SiteFile = None,
    server: Server = None,
    camera: CameraId = None,
    source: SourceAddress = None,
    layout: LocalLayout = None,
    model: ModelFile = None,
    out: Annotated[Path, typer.Option(help="Where to save the picture.")] = Path("check.jpg"),
) -> None:
    """Try the source, server, token and clock, and save a frame with its spaces drawn on.

    With --config it tries each of the site's cameras, or the one that --camera names.
    """
    from parkstill_edge.check import SetupCheck, check_site
    from parkstill_edge.settings import Settings
    from parkstill_edge.site_file import parse_site, read_site_file

    flags = {"server": server, "camera": camera, "source": source, "layout": layout, "model": model}
    if path := _site_file(config, source):
        results = check_site(parse_site(read_site_file(path), path, flags), out)
    else:
        results = SetupCheck(Settings.read(**flags)).results(out)
    all_ok = True
    for result in results:
        if result.subject == "camera":
            print()
        print(f"{'ok' if result.ok else 'FAILED':<7}{result.subject:<8}{result.detail}")
        all_ok &= result.ok
    raise typer.Exit(0 if all_ok else 1)


@app.command()
def bench(
    frames: Annotated[
        Path | None, typer.Argument(help="Your own frames.", show_default="a drawn 720p lot")
    ] = None,
    layout: Annotated[Path | None, typer.Option(help="The layout of those frames.")] = None,
    model: ModelFile = None,
    runs: Annotated[int, typer.Option(min=1, help="How many frames to time.")] = 100,
) -> None:
    """Time each step from JPEG bytes to statuses on this device."""
    from parkstill_core.errors import InputError
    from parkstill_core.inference.student import BASE_STUDENT, Student
    from parkstill_core.layouts.files import read_layout
    from parkstill_edge.bench import bench_lines, first_images, synthetic_lot

    if (frames is None) != (layout is None):
        raise InputError("give both FRAMES and --layout, or neither")
    lot = (
        (first_images(frames), read_layout(layout, frames))
        if frames and layout
        else synthetic_lot()
    )
    for line in bench_lines(*lot, Student((model or BASE_STUDENT).read_bytes()), runs):
        print(line)


def main() -> None:
    # One frame at a time needs one thread, and each idle pool costs memory and wake-ups.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    reuse_freed_memory()
    run_command(app)
