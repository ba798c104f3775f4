"""What both commands do in a terminal: rows of results, progress and one-line errors."""

import csv
import io
import sys
from collections.abc import Callable, Iterable, Iterator

from parkstill_core.errors import ParkstillError, first_problem


def run_command(app: Callable[[], object]) -> None:
    """Runs a Typer app, turning a failure that the user can mend into one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except ParkstillError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"error: {place}{error.strerror or error}")
    except ValueError as error:
        from pydantic_core import ValidationError  # Here, since `--help` has no need of it.

        if not isinstance(error, ValidationError):
            raise
        sys.exit(f"error: {first_problem(error)}")


def print_rows(rows: Iterable[Iterable[str]]) -> None:
    """Prints CSV in one write, and at once: a program may be steering by it."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    print(text.getvalue(), end="", flush=True)


def warn(message: str) -> None:
    print(message, file=sys.stderr)


def track[T](items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The items, with a progress bar if someone is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress

    # Results go through the bar's console only when they share its terminal.
    with Progress(console=Console(stderr=True), redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total=total, description=description)
