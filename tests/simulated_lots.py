"""Simulated car parks that are open all night, as counts of cars that come and go at random."""

from datetime import UTC, datetime
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import wall_clock

ZONE = ZoneInfo("Europe/Rome")
# A Monday. The clocks go back on day 62, which is 26 October.
START = clock.instant(datetime(2025, 8, 25, tzinfo=UTC))
TICK = 5 * clock.MINUTE
TICKS_A_DAY = clock.DAY // TICK


class Use(NamedTuple):
    stay: tuple[float, float]
    """The median in hours, and the spread of its logarithm."""
    rushes: list[tuple[float, float, float]]
    """Each as (hour, width, size)."""
    week: list[float]
    """Each weekday's demand."""
    peak: float = 0.85
    """The share of the spaces that a usual day wants at its busiest."""
    trickle: float = 0.02
    """The arrivals outside the rushes."""


USES = {
    "offices": Use((7, 0.3), [(8, 1, 1), (13, 2, 0.15)], [1, 1.05, 1, 1.05, 0.8, 0.15, 0.1]),
    "shops": Use((1.4, 0.6), [(11, 2, 1), (17, 2, 0.9)], [0.7, 0.7, 0.75, 0.8, 0.9, 1.25, 0.4]),
    "nightlife": Use((3, 0.4), [(13, 2, 0.3), (21.5, 1.5, 1)], [0.4, 0.4, 0.5, 0.7, 1.2, 1.3, 0.4]),
    "homes": Use((12, 0.4), [(18.5, 2, 1), (12, 3, 0.2)], [1, 1, 1, 1, 0.9, 0.9, 1.1]),
    # Full by the morning on working days, and all but empty at night.
    "station": Use((9.5, 0.15), [(7.3, 0.9, 1)], [1, 1, 1, 1, 0.85, 0.1, 0.05], 1.35, 0.002),
}


def simulate(name, capacity, days=70, seed=0):
    """Gives the instants, five minutes apart, and the cars then. Cars that find it full leave.

    Demand drifts over weeks, varies by the day and by the hour, and one day in 30 is a holiday.
    """
    use, chance = USES[name], np.random.default_rng(seed)
    at = START + TICK * np.arange(days * TICKS_A_DAY)
    local = wall_clock(at, ZONE)
    hour = local % clock.DAY / clock.HOUR
    day = (local - 4 * clock.HOUR - START) // clock.DAY + 1
    demand = np.array(use.week)[(np.arange(days + 2) - 1) % 7]
    demand[chance.random(days + 2) < 1 / 30] = use.week[6]
    demand *= np.exp(chance.normal(0, 0.02, days + 2).cumsum() + chance.normal(0, 0.08, days + 2))
    shape = use.trickle + sum(
        size * np.exp(-((((hour - peak + 12) % 24 - 12) / width) ** 2) / 2)
        for peak, width, size in use.rushes
    )
    swings = np.exp(np.interp(at, at[::24], chance.normal(0, 0.12, len(at[::24]))))

    def stays(count):
        median, spread = use.stay
        return np.ceil(chance.lognormal(np.log(median * clock.HOUR / TICK), spread, count))

    still_parked = (stays(1000) > np.arange(2 * TICKS_A_DAY)[:, None]).mean(1)
    usual_peak = np.convolve(shape[: 3 * TICKS_A_DAY], still_parked).max()
    arrivals = chance.poisson(use.peak * capacity / usual_peak * shape * demand[day] * swings)
    lengths = iter(stays(arrivals.sum()).clip(max=len(at)).astype(int).tolist())
    leaving, cars, parked = [0] * (2 * len(at)), [], 0
    for tick, arriving in enumerate(arrivals.tolist()):
        parked -= leaving[tick]
        for length in islice(lengths, min(arriving, capacity - parked)):
            leaving[tick + length] += 1
            parked += 1
        cars.append(parked)
    return at, np.array(cars)
