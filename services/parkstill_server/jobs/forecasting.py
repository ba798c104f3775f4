"""The job that keeps the published lots' forecasts fresh for the public page."""

import time

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.forecasts.stored import store_a_forecast

_TURN_SECONDS = 5


def run_forecasting(backend: Backend) -> int:
    """Works for one turn, and gives how long to rest before the next."""
    deadline = time.monotonic() + _TURN_SECONDS
    while store_a_forecast(backend.database):
        if time.monotonic() > deadline:
            return clock.SECOND  # Long enough for a training to take the next turn.
    return 20 * clock.SECOND
