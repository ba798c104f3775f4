from collections import Counter
from datetime import date, timedelta

import pytest

from parkstill_server.base.clock import DAY, HOUR, MINUTE
from parkstill_server.finding.schedule import Candidate, Look, may_show_first_car, next_frame


def frames_every(step, days, start=0):
    return [
        Candidate(0, "", at, date(2026, 3, 1) + timedelta(days=at // DAY))
        for at in range(start, days * DAY, step)
    ]


def looks_at(frames, days, batch, cars_from=0, changes=lambda frame: False):
    """The looks that are taken as the frames arrive, `batch` at a time."""
    looks = []
    for arrived in range(batch, len(frames) + batch, batch):
        stored = frames[:arrived]
        while True:
            frame = next_frame(stored, looks, days)
            if not frame and may_show_first_car(stored, looks, days) and changes(stored[-1]):
                frame = stored[-1]
            if not frame:
                break
            cars = int(frame.captured_at >= cars_from)
            looks = sorted([*looks, Look(frame.captured_at, frame.local_day, cars)])
    return looks


@pytest.mark.parametrize("batch", [1, 10_000], ids=["live", "replayed"])
@pytest.mark.parametrize("days", [2, 7])
def test_at_most_32_frames_are_looked_at_once_each_and_on_every_day(days, batch):
    looks = looks_at(frames_every(20 * MINUTE, days + 1, start=9 * HOUR), days, batch)
    assert 26 <= len({look.captured_at for look in looks}) == len(looks) <= 32
    by_day = list(Counter(look.local_day for look in looks).values())
    assert len(by_day) >= days
    assert min(by_day[:days]) >= 2
    hours = {look.captured_at % DAY // (3 * HOUR) for look in looks}
    assert len(hours) == 8


def test_the_first_looks_come_within_minutes():
    looks = looks_at(frames_every(MINUTE, 1)[:60], 7, batch=1)
    assert [look.captured_at // MINUTE for look in looks] == [0, 2, 10, 42]


def test_an_empty_night_costs_few_looks_and_does_not_delay_the_first_car():
    first_car = 7 * HOUR + 20 * MINUTE
    frames = frames_every(5 * MINUTE, 1)
    looks = looks_at(frames, 7, 1, first_car, lambda frame: frame.captured_at >= first_car)
    assert [look.captured_at for look in looks[:4]] == [0, 3 * HOUR, 6 * HOUR, first_car]


def test_a_picture_that_always_changes_leaves_looks_for_the_cars():
    looks = looks_at(frames_every(5 * MINUTE, 1), 7, 1, 9 * HOUR, lambda frame: True)
    assert sum(look.cars for look in looks) >= 3  # Of the ten that the first day has.
