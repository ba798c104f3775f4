"""How far a forecast may be out, judged by the lot's own past errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from parkstill_server.forecasts.grid import Floats
from parkstill_server.forecasts.predictors import DAYS_AGO, HOURS_AROUND, PRESENT, weighted_mean

RANGE_HOLDS = 0.8
PAST_ERROR_DAYS = 14
_FEWEST_ERRORS = 4
_LEAST_SCALE = 0.001
_DAY_NUMBERS = np.arange(len(DAYS_AGO))
_NEARNESS = np.exp(-((HOURS_AROUND[:, None] / 2.5) ** 2) / 2)
_RELEVANCE = _NEARNESS * 0.5 ** (DAYS_AGO / 14)
# A neighbouring hour steadies a scale that few days went into.
_NEIGHBOURS = 0.3 ** abs(HOURS_AROUND - HOURS_AROUND[:, None])


@dataclass(frozen=True)
class Spread:
    """The errors that one horizon's forecast may have, as shares of the lot.

    Each past error is divided by what was usual for such a day and hour, and multiplied by what
    is usual for this one. So a quiet Sunday gets a narrow range, and a busy Saturday a wide one.
    """

    errors: Floats
    weights: Floats
    half_range: float
    past_error: float
    """The mean absolute error of the last days with any, around this time of day."""

    @classmethod
    def of(cls, errors: Floats, like_days: Floats) -> Self | None:
        """Takes outcome less forecast, as (hour around, day). None if too few are known."""
        sizes = abs(errors)
        days = np.flatnonzero(~np.isnan(errors).all(0))
        if not len(days):
            return None
        scale = weighted_mean(_NEIGHBOURS, weighted_mean(like_days, sizes.T).T) + _LEAST_SCALE
        # With few days a scale is often far too small, so it leans on the mean of them all.
        scale += 3 * np.nanmean(sizes) / len(days)
        # A lot's first week had no typical week to go by, and its errors will not come again.
        first = days[np.clip(len(days) - _FEWEST_ERRORS, 0, 7)]
        known = ~np.isnan(errors) & (first <= _DAY_NUMBERS)
        usable = known & ~np.isnan(scale)
        if usable.sum() < _FEWEST_ERRORS:
            return None
        possible, weights = (errors / scale)[usable] * scale[PRESENT], _RELEVANCE[usable]
        # A new day outruns the past days' quantile a little more often than they did themselves.
        level = min(RANGE_HOLDS * (1 + 0.6 / len(days)), 1)
        half_range = np.quantile(abs(possible), level, weights=weights, method="inverted_cdf")
        recent = known * _NEARNESS * (days[-PAST_ERROR_DAYS:][0] <= _DAY_NUMBERS)
        past_error = np.average(np.nan_to_num(sizes), weights=recent)
        return cls(possible, weights / weights.sum(), float(half_range), float(past_error))

    def chance_under(self, margin: float) -> float:
        """Returns the chance that the outcome is less than `margin` above the forecast."""
        return float(self.weights[self.errors < margin].sum())
