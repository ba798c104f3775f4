from datetime import datetime, timedelta

import numpy as np
import pytest

from parkstill_core.inference.smoothing import Smoother
from parkstill_core.wire.status import statuses_of

START = datetime(2026, 3, 1)


def smoothed(chances, interval):
    smoother = Smoother()
    return np.concatenate(
        [
            smoother.update(np.array([chance], np.float32), START + timedelta(0, step * interval))
            for step, chance in enumerate(chances)
        ]
    )


@pytest.mark.parametrize("interval", [0.2, 1, 5, 10])
@pytest.mark.parametrize(
    ("seconds", "chance"), [(10, 1.0), (90, 0.65)], ids=["a passing car", "a burst of rain"]
)
def test_a_short_disturbance_does_not_flip_a_space(interval, seconds, chance):
    calm = [0.02] * round(120 / interval)
    assert smoothed(calm + [chance] * round(seconds / interval) + calm, interval).max() < 0.5


@pytest.mark.parametrize("interval", [0.2, 1, 5, 60, 300, 1800])
def test_a_car_that_parks_is_reported_within_a_minute_of_being_seen(interval):
    chances = [0.0] * max(5, round(600 / interval)) + [0.99] * (1 + int(60 / interval))
    assert smoothed(chances, interval)[-1] > 0.5


def test_after_half_an_hour_a_doubtful_frame_does_not_flip_a_space():
    assert (smoothed([0.01, 0.6, 0.01, 0.99], 1800) > 0.5).tolist() == [False, False, False, True]


def test_the_first_frame_and_one_after_a_long_gap_stand_alone():
    assert smoothed([0.9, 0.15], 86400) == pytest.approx([0.9, 0.15], abs=0.01)


def test_unknown_is_never_smoothed_into_an_answer():
    assert np.isnan(smoothed([1, np.nan, 1], 1)).tolist() == [False, True, False]


@pytest.mark.parametrize("interval", [0, -3600])
def test_times_that_repeat_or_run_backwards(interval):
    assert (smoothed([1.0] * 50, interval) > 0.5).all()


@pytest.mark.parametrize("interval", [1, 5, 60, 300])
@pytest.mark.parametrize("doubt", [0.25, 0.5, 0.75])
def test_doubt_leaves_a_firm_status_standing_for_a_while_only(interval, doubt):
    clear, doubtful = [0.99] * (600 // interval), [doubt] * (1800 // interval)
    statuses = statuses_of(smoothed(clear + doubtful, interval))[len(clear) :]
    assert set(statuses[: 300 // interval]) == {"occupied"}
    assert set(statuses[900 // interval :]) == {"unknown"}


@pytest.mark.parametrize("interval", [1, 5, 60, 300, 1800])
def test_a_clear_change_passes_through_no_unknown(interval):
    statuses = statuses_of(smoothed([0.02] * 200 + [0.85] * 200, interval))
    assert (set(statuses), statuses[-1]) == ({"empty", "occupied"}, "occupied")


def test_a_faded_belief_does_not_come_back_against_a_clear_look():
    statuses = statuses_of(smoothed([0.99] * 100 + [0.5] * 900 + [0.01] * 20, 1))
    assert "occupied" not in statuses[1000:]
    assert statuses[-1] == "empty"
