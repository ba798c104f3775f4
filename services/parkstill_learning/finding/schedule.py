"""Which of a camera's frames the finder looks at, so that its cost does not grow with time."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

# As many as fit in two minutes of a slow core.
MAX_FRAMES = 32


def spread(times: Sequence[datetime], count: int = MAX_FRAMES) -> list[int]:
    """Chooses at most `count` of the frames at hand, and gives their indices, oldest first.

    Each choice is the frame furthest in time from those already chosen, so a burst of frames
    counts for no more than the time that it covers.
    """
    seconds = np.array([time.timestamp() for time in times])
    order = np.argsort(seconds, kind="stable")
    # Frames with one and the same time are spread by their order.
    seconds = seconds[order] + 1e-3 * np.arange(len(order))
    gaps = np.full(len(order), np.inf)
    for _ in range(min(count, len(order))):
        gaps = np.minimum(gaps, np.abs(seconds - seconds[gaps.argmax()]))
    return [int(index) for index in order[gaps == 0]]
