"""From a lot's observations to its forecast. It is plain NumPy, and keeps nothing between calls."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import STEP, Floats, Grid, Ints, Series, wall_clock
from parkstill_server.forecasts.predictors import PRESENT, cases_of, like_day_weights
from parkstill_server.forecasts.ranges import Spread
from parkstill_server.forecasts.weights import forecast_cases

FEWEST_DAYS = 7
LONGEST_SILENCE_DAYS = 21


@dataclass(frozen=True)
class Prediction:
    """Shares of the lot, one for each moment asked for."""

    share: Floats
    low: Floats
    high: Floats
    chance_of_space: Floats
    """NaN at an hour that was too seldom seen. The range is then the whole lot."""
    past_error: Floats


def days_seen(series: Series, zone: ZoneInfo) -> int:
    return len(np.unique(wall_clock(series.at, zone) // clock.DAY)) if len(series.at) else 0


def predict(series: Series, zone: ZoneInfo, moments: Ints, full_at: Floats) -> Prediction | None:
    """Forecasts moments that follow the series, in order. None if it has too little history.

    `full_at` is the share from which there is no space, at each moment.
    """
    if days_seen(series, zone) < FEWEST_DAYS:
        return None
    if moments[0] - series.at[-1] > LONGEST_SILENCE_DAYS * clock.DAY:
        return None
    grid = Grid.of(series, zone)
    ahead = ((wall_clock(moments, zone) - grid.end) / STEP).clip(1)
    horizons = np.unique([np.floor(ahead), np.ceil(ahead)]).astype(np.int64)
    cases = cases_of(grid, horizons)
    forecasts = forecast_cases(cases, horizons)
    errors, present = cases.outcome - forecasts, forecasts[PRESENT]

    spreads = {
        horizon: spread
        for at, horizon in enumerate(horizons.tolist())
        if not np.isnan(present[at])
        and (spread := Spread.of(errors[..., at], like_day_weights(grid, horizon)))
    }
    # Hours that were never seen are bridged from the newest observation and the seen ones.
    seen = np.isin(horizons, list(spreads))
    share = np.interp(ahead, np.r_[0, horizons[seen]], np.r_[series.share[-1], present[seen]])
    half, chance, past_error = np.full((3, len(ahead)), np.nan)
    for at, horizon in enumerate(ahead.round().astype(int).tolist()):
        if spread := spreads.get(horizon):
            half[at], past_error[at] = spread.half_range, spread.past_error
            chance[at] = spread.chance_under(full_at[at] - share[at])
    return Prediction(share, np.fmax(share - half, 0), np.fmin(share + half, 1), chance, past_error)
