"""Fits the predictors' weights to one lot's past, and forecasts every case with them.

Each past week is forecast with weights from the weeks before it. So the errors on past cases are
those that the method really would have made, and ranges drawn from them are not too narrow.
"""

import numpy as np

from parkstill_server.forecasts.grid import STEPS_A_DAY, Floats, Ints
from parkstill_server.forecasts.predictors import DAYS_AGO, HOURS_AROUND, Cases, usual_weights

# How firmly the usual weights hold against a lot's own cases.
_STIFFNESS = 120
_HALF_LIFE_DAYS = 28
_PASSES = 2
# Today is a period by itself, and each week before it another.
_PERIOD_OF_DAY = (DAYS_AGO + 6) // 7
_PERIOD_BEGINS = 7 * np.arange(_PERIOD_OF_DAY.max() + 1)


def forecast_cases(cases: Cases, horizons: Ints) -> Floats:
    """Returns each case's forecast share, which is NaN where no earlier day was seen.

    It is a ridge regression towards the usual weights, reweighted to lessen the absolute error,
    so that one day of a stuck barrier or a street fair does not set the weights.
    """
    # From here on: (horizon, day, hour around, predictor).
    predictors = np.ascontiguousarray(cases.predictors.transpose(2, 1, 0, 3))
    wanted = (cases.outcome - cases.base).transpose(2, 1, 0)[..., None]
    is_known = ~np.isnan(wanted)
    # Until a week has been seen there is no typical week, and its errors would teach the wrong.
    days_seen = is_known.any(2, keepdims=True).cumsum(1)
    is_known &= np.pad(days_seen, ((0, 0), (6, 0), (0, 0), (0, 0)))[:, :-6] > 0
    wanted = np.where(is_known, wanted, 0)
    teaching = _teaching_days(horizons)
    count = teaching @ is_known.sum(2)
    usual = usual_weights(horizons)[:, None, :, None]
    size = usual.shape[2]

    corrections = predictors @ usual
    for _ in range(_PASSES):
        errors = abs(wanted - corrections) * is_known
        mean_error = (teaching @ errors.sum(2) / count.clip(1e-9))[..., None] + 1e-4
        own_mean = errors.sum(2, keepdims=True) / is_known.sum(2, keepdims=True).clip(1)
        floor = 0.15 * (mean_error[:, _PERIOD_OF_DAY] + own_mean)
        weighted = (predictors * (is_known / np.maximum(errors, floor))).mT
        sums = (weighted @ np.concatenate([predictors, wanted], -1)).reshape(*wanted.shape[:2], -1)
        normal = (teaching @ sums).reshape(*count.shape[:2], size, size + 1)
        ridge = _STIFFNESS * mean_error
        weights = np.linalg.solve(
            normal[..., :-1] + ridge * np.eye(size), normal[..., -1:] + ridge * usual
        )
        corrections = predictors @ weights[:, _PERIOD_OF_DAY]
    forecast: Floats = (cases.base + corrections[..., 0].transpose(2, 1, 0)).clip(0, 1)
    return forecast


def _teaching_days(horizons: Ints) -> Floats:
    """Weighs each day's cases for each period, as (horizon, period, day)."""
    days_before = DAYS_AGO - _PERIOD_BEGINS[:, None]
    reach = horizons[:, None, None] + 2 * np.ptp(HOURS_AROUND)
    is_over = reach <= days_before * STEPS_A_DAY
    is_over[:, 0] = True  # Today, an outcome that is not in yet is NaN.
    return is_over * 0.5 ** (abs(days_before) / _HALF_LIFE_DAYS)
