"""What a teacher and a student have in common."""

from collections.abc import Callable

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.wire.status import Probabilities

type Judge = Callable[[Pixels, Layout], Probabilities]
"""Gives the chance that each space of a frame is occupied."""
