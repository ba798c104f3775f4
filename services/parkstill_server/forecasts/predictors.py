"""What a lot's past says about each coming half hour, now and at like moments on earlier days.

A *case* is a moment from which a forecast could have been made: on each past day, at the present
time of day and at whole hours around it. Each case is described from the days before it alone, so
the cases teach the weights and show how wrong the method has been. Arrays here are indexed by
(hour around, day, horizon), and the present is the case `PRESENT`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import HISTORY_DAYS, STEP, STEPS_A_DAY, Floats, Grid, Ints

HOURS_AROUND = np.arange(-4, 5)
DAYS_AGO = np.arange(HISTORY_DAYS - 1, -1, -1)
PRESENT = (len(HOURS_AROUND) // 2, -1)
_STARTS = 2 * HOURS_AROUND[:, None, None] - STEPS_A_DAY * DAYS_AGO[:, None]
_LAGS = DAYS_AGO - DAYS_AGO[:, None]
"""How many days the column's day lies before the row's."""
# The small hours belong to the evening before.
_DAY_BEGINS = 4 * clock.HOUR
# By the day's number since 1970, which began on a Thursday: a working day, Saturday or Sunday.
_DAY_KINDS = np.array([0, 0, 1, 2, 0, 0, 0])

# Each predictor's usual weight at these horizons, in steps. A lot's own fit starts from them.
# They are one fit to Birmingham's first 63 days and, for a lesser part, to simulated lots.
_USUAL_AT = (1, 2, 6, 12, 24, 48)
_USUAL_WEIGHTS = {
    "gap": (0.02, 0.04, 0.17, 0.37, 0.48, 0.46),
    "scaled_gap": (0.11, 0.15, 0.06, 0.01, -0.05, -0.01),
    "more_to_leave": (0.21, 0.25, 0.36, 0.29, 0.3, 0.26),
    "room_left": (0.12, 0.2, 0.33, 0.17, 0.24, 0.38),
    "pace": (0.17, 0.26, 0.25, 0.07, 0, -0.11),
    "pace_before": (0.09, 0.11, 0.12, -0.06, -0.03, -0.08),
    "smoothing": (0.23, 0.24, 0.12, -0.05, 0, 0),
    "same_kind_of_day": (0.28, 0.23, 0.17, 0.11, 0.03, 0.06),
    "like_days": (0.5, 0.55, 0.49, 0.43, 0.27, 0.23),
    "like_days_level": (0, 0.01, 0.06, 0.09, 0.24, 0.11),
    "median_change": (0.21, 0.27, 0.28, 0.26, 0.14, 0.29),
    "median_level": (0, 0.01, 0.11, 0.21, 0.39, 0.39),
    "last_day_gap": (0.02, 0.03, 0.13, 0.2, 0.01, 0.06),
    "last_day_of_kind": (0, 0.01, 0.02, 0.08, 0.03, 0.1),
    "recent_level": (0, 0, 0.01, 0.04, -0.02, 0.15),
    "recent_change": (0.06, 0.11, 0.2, 0.12, 0, 0),
    "recent_drift": (0.02, 0.03, 0.12, 0.16, 0.12, 0.13),
}

type _Mask = NDArray[np.bool_]


class Cases(NamedTuple):
    base: Floats
    """The typical week, moved by the gap between it and the case's own start."""
    predictors: Floats
    """Corrections to `base`, along a last axis."""
    outcome: Floats
    """What then happened. NaN where that, or the case's start, was not observed."""


def usual_weights(horizons: Ints) -> Floats:
    """Returns the weights for a lot with no past, as (horizon, predictor)."""
    return np.array([np.interp(horizons, _USUAL_AT, each) for each in _USUAL_WEIGHTS.values()]).T


def cases_of(grid: Grid, horizons: Ints) -> Cases:
    """Describes every case, for horizons in rising order."""
    before = grid.at(_STARTS - np.arange(STEPS_A_DAY))
    likeness = _likeness(before)
    # Which earlier days count depends on the day that a horizon falls on, and on how far it is.
    keys = np.stack([_day_number(grid.end + horizons * STEP), -(-horizons // STEPS_A_DAY)])
    groups = np.split(horizons, np.flatnonzero(np.diff(keys).any(0)) + 1)
    parts = [_cases(grid, group, before, likeness) for group in groups]
    return Cases(*(np.concatenate(each, axis=2) for each in zip(*parts, strict=True)))


def like_day_weights(grid: Grid, horizon: int) -> Floats:
    """Weighs each earlier day for each day, by recency and by being the same kind of day."""
    same_weekday, same_kind, earlier = _day_masks(grid, horizon)
    weights: Floats = earlier * np.select([same_weekday, same_kind], [1, 0.25], 0.02) * _fading(24)
    return weights


def weighted_mean(weights: Floats, values: Floats) -> Floats:
    """Averages over days, by each row of `weights`. It skips NaN, and gives NaN for nothing."""
    known = ~np.isnan(values)
    total = weights @ known.astype(float)
    mean: Floats = (weights @ np.where(known, values, 0)) / np.where(total > 0, total, np.nan)
    return mean


def _cases(grid: Grid, horizons: Ints, before: Floats, likeness: Floats) -> Cases:
    same_weekday, same_kind, earlier = _day_masks(grid, int(horizons[0]))
    # The tiny weights speak only where the better days are all gaps.
    weekly = earlier * (same_weekday + 1e-4 * same_kind + 1e-8) * _fading(21)
    of_kind = earlier * (same_kind + 1e-8) * _fading(7)
    alike = like_day_weights(grid, int(horizons[0])) * likeness
    pooled = weekly + 0.3 * same_kind * earlier * _fading(21)
    recent = earlier * _fading(3)
    last_of_kind = earlier * (_is_same_kind(grid, int(horizons[0])) + 1e-8) * _fading(1)

    start, outcome = before[..., :1], grid.at(_STARTS + horizons)
    change, paces = outcome - start, -np.diff(before[..., :3])
    # A counter that is set right jumps, and a jump is no sign of more to come.
    odd_paces = (paces - weighted_mean(pooled, paces)).clip(-0.05, 0.05)
    shifted = sum(grid.at(_STARTS + by + horizons) - grid.at(_STARTS + by) for by in (-1, 1))
    level = weighted_mean(weekly, outcome)
    usual_change = weighted_mean(weekly, change)
    # A start at an hour that no earlier day was seen at says nothing.
    usual_change = np.where(np.isnan(usual_change), level - start, usual_change)
    usual_start = level - usual_change
    gaps_before = before - weighted_mean(weekly, before)
    like_change, median = weighted_mean(alike, change), _weekly_median(outcome, earlier)

    found = {
        "gap": usual_start - start,
        "scaled_gap": usual_change * _excess(start, usual_start),
        "more_to_leave": usual_change.clip(max=0) * _excess(start, usual_start),
        "room_left": usual_change.clip(0) * _excess(1 - start, 1 - usual_start),
        "pace": odd_paces[..., :1],
        "pace_before": odd_paces[..., 1:],
        # A day ahead, yesterday's later neighbour would be after the start.
        "smoothing": weighted_mean(pooled, shifted / 2 - change) * (horizons < STEPS_A_DAY // 2),
        "same_kind_of_day": weighted_mean(of_kind, change) - usual_change,
        "like_days": like_change - usual_change,
        "like_days_level": weighted_mean(alike, outcome) - start - like_change,
        "median_change": _weekly_median(change, earlier) - usual_change,
        "median_level": median - level,
        "last_day_gap": weighted_mean(np.ones((1, STEPS_A_DAY)), gaps_before.mT).mT,
        "last_day_of_kind": weighted_mean(last_of_kind, outcome) - level,
        "recent_level": weighted_mean(recent, outcome - level),
        "recent_change": weighted_mean(recent, change - usual_change),
        # Clipped, so that it follows the season and not one holiday.
        "recent_drift": weighted_mean(recent, (outcome - median).clip(-0.08, 0.08)),
    }
    predictors = np.stack(np.broadcast_arrays(*(found[name] for name in _USUAL_WEIGHTS)), axis=-1)
    predictors[np.isnan(predictors)] = 0
    return Cases(
        start + usual_change, predictors, np.where(grid.observed_at(_STARTS), outcome, np.nan)
    )


def _day_masks(grid: Grid, horizon: int) -> tuple[_Mask, _Mask, _Mask]:
    """Tells of each pair of days: is the weekday the same, is the kind, and was the outcome in."""
    same_kind = _is_same_kind(grid, 0) & _is_same_kind(grid, horizon)
    return _LAGS % 7 == 0, same_kind, horizon <= _LAGS * STEPS_A_DAY


def _is_same_kind(grid: Grid, steps: int) -> _Mask:
    """Tells of each pair of days whether, so many steps on, they reach the same kind of day."""
    kinds = _DAY_KINDS[(_day_number(grid.end + steps * STEP) - DAYS_AGO) % 7]
    is_same: _Mask = kinds == kinds[:, None]
    return is_same


def _day_number[T: (int, Ints)](wall_clock: T) -> T:
    return (wall_clock - _DAY_BEGINS) // clock.DAY


def _fading(half_life_days: float) -> Floats:
    return 0.5 ** (abs(_LAGS) / half_life_days)


def _likeness(before: Floats) -> Floats:
    """Weighs each pair of days by how closely they ran before the case, the last hours most."""
    known, share = (~np.isnan(before)).astype(float), np.nan_to_num(before)
    fading = 0.5 ** (np.arange(STEPS_A_DAY) / 8)
    squares = (share**2 * fading) @ known.mT
    compared = (known * fading) @ known.mT
    distance = (squares + squares.mT - 2 * (share * fading) @ share.mT) / compared.clip(1e-9)
    likeness: Floats = np.where(compared > 0, (distance.clip(0) + 0.02**2) ** -1.25, 1)
    return likeness


def _excess(value: Floats, usual: Floats) -> Floats:
    """Returns by what share a value exceeds the usual. It stays tame where both are near 0."""
    excess: Floats = ((value + 0.05) / (usual.clip(0) + 0.05) - 1).clip(-1, 1)
    return excess


def _weekly_median(values: Floats, earlier: _Mask) -> Floats:
    """Returns the median of the same weekday's last four, which one holiday cannot move."""
    first = 7 * -(-int(_LAGS[earlier].min(initial=HISTORY_DAYS)) // 7)
    weeks = np.full((*values.shape, 4), np.nan)
    for week, lag in enumerate(range(first, first + 28, 7)):
        weeks[:, lag:, :, week] = values[:, :-lag]
    weeks.sort()  # NaN goes last. `nanmedian` takes ten times as long.
    count = (~np.isnan(weeks)).sum(-1, keepdims=True)
    middles = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    median: Floats = np.take_along_axis(weeks, middles, axis=-1).mean(-1)
    return median
