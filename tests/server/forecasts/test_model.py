"""The forecast over plain series. The lots are simulated, and open all night."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import STEP, Grid, Series, wall_clock
from parkstill_server.forecasts.model import predict
from parkstill_server.forecasts.predictors import cases_of
from parkstill_server.forecasts.weights import forecast_cases
from tests.simulated_lots import START, ZONE, simulate

A_DAY = STEP * np.arange(1, 49)


def forecast(at, share, ahead=A_DAY, capacity=200):
    return predict(Series(at, share), ZONE, at[-1] + ahead, np.full(len(ahead), 1 - 0.5 / capacity))


def commuters(at):
    """Full from 09:00 to 17:00 by the wall clock on working days, and nearly empty otherwise."""
    local = wall_clock(at, ZONE)
    is_working_day = (local // clock.DAY + 3) % 7 < 5
    return (
        np.interp(local % clock.DAY / clock.HOUR, [7, 9, 17, 19], [0, 0.9, 0.9, 0]) * is_working_day
        + 0.1
    )


@pytest.mark.parametrize(("use", "minutes"), [("shops", 5), ("nightlife", 60)])
def test_it_beats_the_plain_guesses_and_its_range_holds(use, minutes):
    at, cars = simulate(use, 200, days=60, seed=20)
    share, week, ticks = cars / 200, 7 * 288, np.array([12, 72])
    reported = (at % (minutes * clock.MINUTE) == 0) & (np.arange(len(at)) % 4000 > 300)
    errors, holds = [], []
    for now in np.flatnonzero(reported & (at % clock.HOUR == 0))[-400:-7:5]:
        past = reported & (at <= at[now])
        found, truth = (
            forecast(at[past], share[past], at[now + ticks] - at[now]),
            share[now + ticks],
        )
        weeks = now - week * np.arange(1, 5)
        moved = share[now] + (share[weeks[:, None] + ticks] - share[weeks, None]).mean(0)
        errors.append(abs(np.stack([found.share, share[[now, now]], moved.clip(0, 1)]) - truth))
        holds.append((found.low <= truth) & (truth <= found.high))
    ours, as_now, moved = np.mean(errors, axis=0)
    assert (ours < 0.7 * as_now).all()
    assert (ours < moved).all()
    assert 0.7 < np.mean(holds) < 0.9


def test_a_short_history_does_not_make_the_range_far_too_wide():
    at, cars = (each[::6] for each in simulate("shops", 200, days=40, seed=21))
    share, steps = cars / 200, np.array([2, 12, 48])
    widths, errors = [], []
    for now in range(9 * 48, len(at) - 48, 37):
        past = slice(now - 9 * 48, now + 1)
        found = forecast(at[past], share[past], STEP * steps)
        widths.append(found.high - found.low)
        errors.append(abs(found.share - share[now + steps]))
    # For errors of one normal spread, the range would be 3.2 times their mean size.
    assert np.mean(widths) < 4.5 * np.mean(errors)


@pytest.mark.parametrize("sunday_noon", ["2025-10-26T11:00", "2025-03-30T10:00"])
@pytest.mark.parametrize("hours_before", [0, 20])
def test_the_day_follows_the_wall_clock_when_the_clocks_change(sunday_noon, hours_before):
    end = clock.instant(datetime.fromisoformat(sunday_noon).replace(tzinfo=UTC))
    at = np.arange(end - 30 * clock.DAY, end - hours_before * clock.HOUR + 1, STEP)
    ahead = A_DAY + hours_before * clock.HOUR
    assert forecast(at, commuters(at), ahead).share == pytest.approx(
        commuters(end + A_DAY), abs=0.02
    )


def test_the_chance_of_a_space_is_low_when_it_is_always_full():
    at = START + STEP * np.arange(21 * 48)
    found = forecast(at, commuters(at))
    full = commuters(at[-1] + A_DAY) > 0.999
    assert 0 < full.sum() < 48
    assert found.chance_of_space[~full].min() > 0.9
    assert np.median(found.chance_of_space[full]) < 0.1


def test_hours_that_were_never_seen_are_not_claimed():
    at = START + STEP * np.arange(20 * 48 + 21)
    at = at[np.isin(at // clock.HOUR % 24, range(6, 15))]
    found = forecast(at, commuters(at))
    unseen = ~np.isin((at[-1] + A_DAY) // clock.HOUR % 24, range(6, 15))
    assert (np.isnan(found.chance_of_space) == unseen).all()
    assert (set(found.low[unseen]), set(found.high[unseen])) == ({0}, {1})


def test_a_past_case_knows_nothing_of_what_followed_it():
    """Or the past error would flatter, and the range be too narrow."""
    at, cars = simulate("shops", 200, days=40)
    grid, horizons = Grid.of(Series(at, cars / 200), ZONE), np.array([1, 6, 48, 49, 110])
    altered = Grid(grid.end, grid.share.copy(), grid.is_observed)
    altered.share[-7 * 48 :] = 1 - altered.share[-7 * 48 :]
    one, other = (forecast_cases(cases_of(each, horizons), horizons) for each in (grid, altered))
    assert one[4, -8] == pytest.approx(other[4, -8], abs=1e-9)
    assert one[4, -7] != pytest.approx(other[4, -7], abs=0.01)


@settings(max_examples=25)
@given(
    gaps=st.lists(st.integers(1, 3 * clock.DAY), min_size=7, max_size=40),
    shares=st.lists(st.sampled_from([0, 0.3, 1]), min_size=1, max_size=5),
    silence=st.integers(0, 25 * clock.DAY),
)
def test_any_series_gives_an_ordered_range_or_nothing(gaps, shares, silence):
    at = START + np.cumsum(gaps + [clock.DAY] * 6)
    found = forecast(at, np.resize(np.array(shares, float), len(at)), A_DAY[:4] + silence)
    if found:
        assert (np.diff([0 * found.low, found.low, found.share, found.high], axis=0) >= 0).all()
        assert (found.high <= 1).all()
