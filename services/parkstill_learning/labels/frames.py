"""A frame with its labels, whether a teacher gave them or a data set's publishers."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout
from parkstill_core.wire.status import Probabilities

CONFIDENT = 0.9


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    local_time: datetime
    layout: Layout
    occupied: Probabilities
    """NaN where a space has no label."""
    read: Callable[[], bytes]
    """Gives the image file's bytes. Called only for the frames that are used."""
    name: str = ""
    corrected: tuple[str, ...] = ()
    """The spaces whose labels a person gave. Every sample includes them."""

    @property
    def day(self) -> date:
        return self.local_time.date()


def is_confident(occupied: Probabilities, threshold: float = CONFIDENT) -> NDArray[np.bool_]:
    """Which labels are above the threshold. False where there is no label."""
    return np.maximum(occupied, 1 - occupied) > threshold
