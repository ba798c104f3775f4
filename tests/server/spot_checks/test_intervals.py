"""The interval on simulated months. benchmarks/spot_checks.py tries it on real cameras."""

from datetime import date

import numpy as np
import pytest

from parkstill_server.spot_checks.agreement import JudgedDay, Record, find_fall
from parkstill_server.spot_checks.intervals import Tally, estimate

DAYS = [date(2026, 3, day) for day in range(1, 31)]


def held(error_rates, crops, days_marked, as_independent=False):
    """In how many of 200 seeded draws the interval holds the month's real accuracy."""
    count = 0
    for seed in range(200):
        random = np.random.default_rng(seed)
        chosen = random.choice(len(DAYS), days_marked, replace=False)
        hits = random.binomial(crops, 1 - error_rates[chosen]).tolist()
        days = [DAYS[0 if as_independent else at] for at in chosen]
        found = estimate([Tally(day, crops, hit) for day, hit in zip(days, hits, strict=True)])
        count += found.low <= 1 - error_rates.mean() <= found.high
    return count


@pytest.mark.parametrize("error_rate", [0, 0.0005, 0.003, 0.02, 0.3])
def test_the_interval_holds_however_rare_errors_are(error_rate):
    assert held(np.full(30, error_rate), 12, 30) >= 190


def test_the_interval_holds_when_errors_come_by_the_day():
    error_rates = np.linspace(0, 1, 30) ** 2 * 0.4
    assert held(error_rates, 96, 10) >= 180
    assert held(error_rates, 96, 10, as_independent=True) < 160


def test_the_interval_is_no_wider_than_it_need_be():
    found = estimate([Tally(day, 12, 12 - (day.day % 5 == 0)) for day in DAYS])
    assert found == pytest.approx((0.9833, 0.962, 0.993), abs=0.001)


def test_a_lasting_fall_is_found_and_one_bad_day_is_not():
    def fall(*wrong_newest_first, unknown=0, gate=(0.005, 0.05)):
        days = zip(DAYS, wrong_newest_first, strict=False)
        judged = [JudgedDay(day, 12, wrong, unknown) for day, wrong in days]
        return find_fall(Record(judged, *gate))

    assert "agreed with the teacher on 67% of 36" in fall(4, 4, 4, *[0] * 20)
    assert fall(*[1] * 28)
    assert fall(0, 0, 0, unknown=6)
    assert not fall(0, 0, 0, unknown=6, gate=(0.005, 0.4))
    assert not fall(12, 12)
    for good_days_since in range(10):
        assert not fall(*[0] * good_days_since, 12, *[0] * 20)
