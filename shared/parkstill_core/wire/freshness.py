"""How long a report's statuses hold. The agent uses it to know when to send every space."""

from collections.abc import Sequence
from datetime import timedelta
from statistics import median_high

from parkstill_core.wire.status import MAX_STATUS_LIFE, MIN_STATUS_LIFE

GAPS_KEPT = 5
# One or two gaps may be a restart or a test by hand, and not the camera's habit.
_GAPS_NEEDED = 3


def status_life(gaps: Sequence[timedelta]) -> timedelta:
    """How long a status holds: three usual intervals, from the gaps between reports so far."""
    if len(gaps) < _GAPS_NEEDED:
        return MAX_STATUS_LIFE
    return min(max(3 * median_high(gaps[-GAPS_KEPT:]), MIN_STATUS_LIFE), MAX_STATUS_LIFE)
