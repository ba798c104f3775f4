"""The commands that run the server's processes."""

from enum import StrEnum
from typing import Annotated

import typer

from parkstill_cli.options import DataDir

app = typer.Typer()
PANEL = "Run the server"


class Queue(StrEnum):
    LABELLING = "labelling"
    TRAINING = "training"


@app.command(rich_help_panel=PANEL)
def serve(
    port: Annotated[int, typer.Option(envvar="PARKSTILL_PORT", min=1, max=65535)] = 8000,
    host: Annotated[
        str, typer.Option(envvar="PARKSTILL_HOST", help="0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    data_dir: DataDir = None,
    processes: Annotated[
        int, typer.Option(envvar="PARKSTILL_PROCESSES", min=1, help="API processes.")
    ] = 1,
    jobs: Annotated[
        bool,
        typer.Option(
            envvar="PARKSTILL_JOBS", help="Run the jobs too or, with a broker, their scheduler."
        ),
    ] = True,
) -> None:
    """Run the API, and label and train in the background."""
    from parkstill_server import serving
    from parkstill_server.base.settings import Settings

    serving.serve(Settings.load(data_dir=data_dir), host, port, processes, jobs)


@app.command(rich_help_panel=PANEL)
def worker(
    queue: Annotated[list[Queue] | None, typer.Option(show_default="both")] = None,
    concurrency: Annotated[
        int, typer.Option(envvar="PARKSTILL_CONCURRENCY", min=1, help="Jobs at a time.")
    ] = 2,
    data_dir: DataDir = None,
) -> None:
    """Run a Celery worker that labels frames and trains students."""
    from parkstill_server.base.settings import Settings
    from parkstill_server.jobs.broker import run_celery_worker

    run_celery_worker(Settings.load(data_dir=data_dir), queue or list(Queue), concurrency)


@app.command(rich_help_panel=PANEL)
def scheduler(data_dir: DataDir = None) -> None:
    """Wake the Celery workers for due and abandoned jobs, apart from the API."""
    import signal
    import sys

    from parkstill_server.backend import Backend
    from parkstill_server.base.logs import configure_logs
    from parkstill_server.base.settings import Settings
    from parkstill_server.jobs.broker import scheduling

    settings = Settings.load(data_dir=data_dir)
    configure_logs(settings)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with scheduling(Backend.prepared(settings)):
        signal.pause()


@app.command(rich_help_panel=PANEL)
def migrate(data_dir: DataDir = None) -> None:
    """Bring the database's schema up to date. Every server process also does so as it starts."""
    from parkstill_server.backend import Backend
    from parkstill_server.base.settings import Settings

    Backend.prepared(Settings.load(data_dir=data_dir)).close()


@app.command(rich_help_panel=PANEL)
def check(data_dir: DataDir = None) -> None:
    """Try the database, the store and the broker. It serves as a worker's health check."""
    from parkstill_server.base.settings import Settings
    from parkstill_server.check import check_parts

    for part in check_parts(Settings.load(data_dir=data_dir)):
        print(f"{part}: ok")
