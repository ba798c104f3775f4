"""The events that every source yields: a captured frame, or an outage."""

from collections.abc import Generator
from dataclasses import dataclass
from datetime import datetime

from parkstill_core.errors import ParkstillError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels

# One bad frame is a hiccup. This many in a row are an outage.
FAILURES_FOR_OUTAGE = 3


@dataclass(frozen=True)
class Capture:
    shot: Shot
    pixels: Pixels


@dataclass(frozen=True)
class Outage:
    reason: str
    at: datetime | None = None
    """When a recording has it. A camera's outage is now."""


class SourceError(ParkstillError):
    """A source failed to give a frame.

    The message never holds the source's address, which may hold a password.
    """


type Source = Generator[Capture | Outage]
