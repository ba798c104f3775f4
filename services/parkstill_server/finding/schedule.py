"""Which frame of a camera to look at next, while more of them are still to come."""

from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from parkstill_learning.finding.schedule import MAX_FRAMES
from parkstill_server.base.clock import DAY, HOUR, MINUTE

DAYS_TO_ADOPT = 2
# After the first cars, looks come quickly, so that the first proposal soon has some ground.
_FIRST_GAPS = (2 * MINUTE, 8 * MINUTE, 32 * MINUTE)
_EMPTY_LOT_GAP = 3 * HOUR
_PAST_DAYS_GAP = 30 * MINUTE


class Candidate(NamedTuple):
    id: int
    key: str
    captured_at: int
    local_day: date


class Look(NamedTuple):
    captured_at: int
    local_day: date
    cars: int


def next_frame(frames: Sequence[Candidate], looks: Sequence[Look], days: int) -> Candidate | None:
    """The frame furthest in time from any look, if its day has looks left and it is far enough.

    Both lists are in order of time. `days` is the length of the camera's onboarding.
    """
    if not frames or len(looks) >= MAX_FRAMES:
        return None
    if not looks:
        return frames[len(frames) // 2]
    shares, used = _shares(frames, looks, days), Counter(look.local_day for look in looks)
    times = [look.captured_at for look in looks]
    with_cars = sum(look.cars > 0 for look in looks)

    def distance(frame: Candidate) -> int:
        place = bisect(times, frame.captured_at)
        return min(abs(frame.captured_at - at) for at in times[max(place - 1, 0) : place + 1])

    def least_distance(frame: Candidate) -> float:
        if not looks[max(bisect(times, frame.captured_at) - 1, 0)].cars:
            return _EMPTY_LOT_GAP
        if with_cars <= len(_FIRST_GAPS):
            return _FIRST_GAPS[with_cars - 1]
        day = frame.local_day
        # A little over an even share of today, so that each day's looks fall at other hours.
        return 1.1 * DAY / shares[day] if day == frames[-1].local_day else _PAST_DAYS_GAP

    due = (
        frame
        for frame in frames
        if used[frame.local_day] < shares[frame.local_day]
        and distance(frame) >= least_distance(frame)
    )
    return max(due, key=distance, default=None)


def may_show_first_car(frames: Sequence[Candidate], looks: Sequence[Look], days: int) -> bool:
    """Whether the newest frame deserves a look out of turn, should its picture have changed.

    Moving shadows change a picture too, so the gaps double, and half of a day's share is kept.
    """
    if not (frames and looks) or len(looks) >= MAX_FRAMES or any(look.cars for look in looks):
        return False
    newest = frames[-1]
    used = sum(look.local_day == newest.local_day for look in looks)
    has_share = used < _shares(frames, looks, days)[newest.local_day] / 2
    return has_share and newest.captured_at - looks[-1].captured_at >= (MINUTE << used) // 2


def _shares(frames: Sequence[Candidate], looks: Sequence[Look], days: int) -> dict[date, int]:
    """How many looks each day may have. The days before adoption get the most."""
    ordered = sorted({each.local_day for each in frames} | {each.local_day for each in looks})
    early, later_days = ordered[:DAYS_TO_ADOPT], days - DAYS_TO_ADOPT
    left = MAX_FRAMES - sum(look.local_day in early for look in looks)
    early_share = MAX_FRAMES // (DAYS_TO_ADOPT + (later_days > 0))
    later_share = max(1, left // max(1, later_days))
    return {day: early_share if day in early else later_share for day in ordered}
