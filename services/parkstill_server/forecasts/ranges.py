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
        known = ~np.isnan(errors)
        sizes = abs(errors)
        scale = weighted_mean(_NEIGHBOURS, weighted_mean(like_days, sizes.T).T) + _LEAST_SCALE
        usable = known & ~np.isnan(scale)
        if usable.sum() < _FEWEST_ERRORS:
            return None
        days = np.flatnonzero(known.any(0))
        possible, weights = (errors / scale)[usable] * scale[PRESENT], _RELEVANCE[usable]
        # A new day outruns the past days' quantile a little more often than they did themselves.
        level = min(RANGE_HOLDS * (1 + 1 / len(days)), 1)
        half_range = np.quantile(abs(possible), level, weights=weights, method="inverted_cdf")
        recent = known * _NEARNESS * (np.arange(len(DAYS_AGO)) >= days[-PAST_ERROR_DAYS:][0])
        past_error = np.average(np.nan_to_num(sizes), weights=recent)
        return cls(possible, weights / weights.sum(), float(half_range), float(past_error))

    def chance_under(self, margin: float) -> float:
        """Returns the chance that the outcome is less than `margin` above the forecast."""
        return float(self.weights[self.errors < margin].sum())
