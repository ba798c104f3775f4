from datetime import date, timedelta

import numpy as np

from parkstill_server.spot_checks.agreement import JudgedDay, Record, must_withhold


def withheld_days(shares_wrong, runs=100):
    """(runs, days), for 12 checks a day of a student that the gate found 1% wrong."""
    found = []
    for errors in np.random.default_rng(0).binomial(12, shares_wrong, (runs, len(shares_wrong))):
        days, states = [], [False]
        for number, wrong in enumerate(errors.tolist()):
            days.insert(0, JudgedDay(date(2026, 3, 1) + timedelta(number), 12, wrong, 0))
            states.append(must_withhold(Record(days, 0.01), states[-1]))
        found.append(states[1:])
    return np.array(found)


def test_a_mild_fall_or_one_bad_day_withholds_nothing():
    assert withheld_days([0.05] * 10).mean() < 0.01
    assert withheld_days([0.01] * 4 + [0.8] + [0.01] * 3).mean() < 0.01


def test_a_gross_fall_is_withheld_for_as_long_as_it_lasts():
    withheld = withheld_days([0.01] * 3 + [0.3] * 8 + [0.01] * 4).mean(axis=0)
    assert withheld[8:11].min() > 0.9
    assert withheld[-1] < 0.1
