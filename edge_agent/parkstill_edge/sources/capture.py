"""What every source gives."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeAlias

from parkstill_core.errors import ParkstillError
from parkstill_core.footage import Shot
from parkstill_core.images import Pixels

# One bad frame is a hiccup. This many in a row are an outage.
FAILURES_FOR_OUTAGE = 3


@dataclass(frozen=True)
class Capture:
    shot: Shot
    pixels: Pixels


@dataclass(frozen=True)
class Outage:
    reason: str


class SourceError(ParkstillError):
    """Its message never holds the source's address, which may hold a password."""


Source: TypeAlias = Generator[Capture | Outage, None, None]
