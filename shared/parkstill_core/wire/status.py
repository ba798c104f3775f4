"""What can be said of a space, and for how long it holds."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

type Probabilities = NDArray[np.float32]
"""The chance that each space is occupied, in the layout's order. NaN means unknown."""

# An answer that is less sure than this is in doubt, and its space is unknown.
FIRM = 0.8

# A status holds for three of its camera's usual intervals, within these bounds.
MIN_STATUS_LIFE = timedelta(minutes=5)
MAX_STATUS_LIFE = timedelta(minutes=90)


class Status(StrEnum):
    OCCUPIED = "occupied"
    EMPTY = "empty"
    UNKNOWN = "unknown"


def is_firm(occupied: Probabilities) -> NDArray[np.bool_]:
    """Which answers are outside the band of doubt. False where there is none."""
    return np.abs(occupied - 0.5) >= FIRM - 0.5 - 1e-6  # So that rounding favours neither side.


def statuses_of(occupied: Probabilities) -> list[Status]:
    by_code = Status.UNKNOWN, Status.EMPTY, Status.OCCUPIED
    return [by_code[code] for code in (is_firm(occupied) << (occupied > 0.5)).tolist()]


def count_statuses(statuses: Iterable[Status]) -> str:
    """Counts them in words, such as "3 occupied, 5 empty, 0 unknown"."""
    counts = Counter(statuses)
    return ", ".join(f"{counts[status]} {status}" for status in Status)
