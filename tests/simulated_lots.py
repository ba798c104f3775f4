"""Simulated car parks that are open all night, as counts of cars that come and go at random."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import wall_clock

ZONE = ZoneInfo("Europe/Rome")
# A Monday. The clocks go back on day 62, which is 26 October.
START = clock.instant(datetime(2025, 8, 25, tzinfo=UTC))
TICK = 5 * clock.MINUTE
# Each has its mean stay in hours, its rushes as (hour, width, size), and each weekday's demand.
USES = {
    "offices": (6, [(8, 1, 1), (13, 2, 0.15)], [1, 1.05, 1, 1.05, 0.8, 0.15, 0.1]),
    "shops": (1.7, [(11, 2, 1), (17, 2, 0.9)], [0.7, 0.7, 0.75, 0.8, 0.9, 1.25, 0.4]),
    "nightlife": (3, [(13, 2, 0.3), (21.5, 1.5, 1)], [0.4, 0.4, 0.5, 0.7, 1.2, 1.3, 0.4]),
    "homes": (10, [(18.5, 2, 1), (12, 3, 0.2)], [1, 1, 1, 1, 0.9, 0.9, 1.1]),
}


def simulate(use, capacity, days=70, seed=0):
    """Gives the instants, five minutes apart, and the cars then. Cars that find it full leave.

    Demand drifts over weeks, varies by the day and by the hour, and one day in 30 is a holiday.
    """
    stay, rushes, week = USES[use]
    chance = np.random.default_rng(seed)
    at = START + TICK * np.arange(days * clock.DAY // TICK)
    local = wall_clock(at, ZONE)
    hour = local % clock.DAY / clock.HOUR
    day = (local - 4 * clock.HOUR - START) // clock.DAY + 1
    demand = np.array(week)[(np.arange(days + 2) - 1) % 7]
    demand[chance.random(days + 2) < 1 / 30] = week[6]
    demand *= np.exp(chance.normal(0, 0.02, days + 2).cumsum() + chance.normal(0, 0.08, days + 2))
    shape = 0.03 + sum(
        size * np.exp(-((((hour - peak + 12) % 24 - 12) / width) ** 2) / 2)
        for peak, width, size in rushes
    )
    swings = np.exp(np.interp(at, at[::24], chance.normal(0, 0.12, len(at[::24]))))
    leaving = TICK / (stay * clock.HOUR)
    usual_peak = np.convolve(shape[:864], (1 - leaving) ** np.arange(576)).max()
    arrivals = chance.poisson(0.85 * capacity / usual_peak * shape * demand[day] * swings)
    cars, parked = [], 0
    for arriving in arrivals.tolist():
        parked = min(parked - chance.binomial(parked, leaving) + arriving, capacity)
        cars.append(parked)
    return at, np.array(cars)
