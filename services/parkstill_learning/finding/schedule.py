"""Which of a camera's frames the finder looks at, so that its cost does not grow with time."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

MAX_FRAMES = 48
# With this gap the last of the frames falls at the end of the second day.
_LONGEST_GAP = timedelta(minutes=68)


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


def is_due(looked_at: Sequence[datetime], time: datetime) -> bool:
    """Whether to look at a frame as it arrives, given the times of those looked at so far.

    The gaps double from a minute to about an hour, so the first proposal is quick, and
    `MAX_FRAMES` frames cover two days. After that many, no frame is due.
    """
    if len(looked_at) >= MAX_FRAMES:
        return False
    gap = min(timedelta(minutes=2 ** min(len(looked_at), 10) / 2), _LONGEST_GAP)
    return all(abs(time - earlier) >= gap for earlier in looked_at)
