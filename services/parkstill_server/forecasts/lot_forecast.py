"""A lot's forecast in cars, as the API gives it."""

from datetime import datetime
from typing import Annotated, Literal, TypedDict

import numpy as np
from pydantic import Field
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.forecasts.grid import HISTORY_DAYS, STEP
from parkstill_server.forecasts.model import FEWEST_DAYS, LONGEST_SILENCE_DAYS, days_seen, predict
from parkstill_server.forecasts.series import Spaces, series_until
from parkstill_server.occupancy.opening import is_open
from parkstill_server.occupancy.space_rules import SpaceRules, rules_of
from parkstill_server.occupancy.space_settings import Kind, kinds_of
from parkstill_server.sites.lots import Lot

MAX_HOURS = 24
# A few weeks of history can never show that something is certain.
_SUREST = 0.99
_STEP_EXAMPLE = {
    "at": "2026-03-02T09:00:00Z",
    "occupied": 35.2,
    "low": 31.9,
    "high": 38.5,
    "capacity": 40,
    "is_open": True,
    "chance_of_space": 0.96,
    "past_error": 2.1,
}


@example(**_STEP_EXAMPLE)
class Step(TypedDict):
    at: datetime
    occupied: Annotated[float, Field(description="In cars.")]
    low: Annotated[float, Field(description="Four times in five, it is from `low` to `high`.")]
    high: float
    capacity: Annotated[int, Field(description="The spaces that no closure covers then.")]
    is_open: Annotated[bool, Field(description="By the opening hours and the closures.")]
    chance_of_space: Annotated[
        float | None,
        Field(description="Null at an hour too seldom seen, when the range is the whole lot."),
    ]
    past_error: Annotated[
        float | None,
        Field(description="In cars: the mean error of like forecasts, on the last 14 days seen."),
    ]


@example(
    lot="station",
    start="2026-03-02T08:30:00Z",
    status="ok",
    detail="made from 63 days of history",
    days_of_history=63,
    observed_at="2026-03-02T08:30:00Z",
    steps=[_STEP_EXAMPLE],
)
class Forecast(TypedDict):
    lot: str
    start: datetime
    status: Literal["ok", "too_little_history"]
    detail: Annotated[str, Field(description="What it rests on, or why there are no steps.")]
    days_of_history: int
    observed_at: Annotated[datetime | None, Field(description="The newest observation used.")]
    steps: list[Step]


def forecast_of(
    connection: Connection, lot: Lot, start: int, hours: float, kind: Kind | None
) -> Forecast:
    """Forecasts each half hour after `start`, from what was observed up to it."""
    rules = rules_of(connection, [lot.id], start - HISTORY_DAYS * clock.DAY)[lot.id]
    wanted = Spaces(lot.id, kind, kinds_of(connection, [lot.id])[lot.id])
    series, spaces = series_until(connection, wanted, rules, start)
    days = days_seen(series, lot.zone)
    answer: Forecast = {
        "lot": lot.id,
        "start": clock.moment(start),
        "status": "too_little_history",
        "detail": (
            f"a forecast needs data on {FEWEST_DAYS} of the last {HISTORY_DAYS} days, and there "
            f"is some on {days}"
        ),
        "days_of_history": days,
        "observed_at": clock.moment(int(series.at[-1])) if days else None,
        "steps": [],
    }
    if days < FEWEST_DAYS:
        return answer
    moments = start + STEP * np.arange(1, int(hours * clock.HOUR) // STEP + 1)
    every_space = spaces + _closed_spaces(rules, wanted, int(series.at[-1]))
    capacities = np.array([_open_spaces(rules, wanted, every_space, at) for at in moments.tolist()])
    # There is a space while the cars round to fewer than the capacity.
    found = predict(series, lot.zone, moments, (capacities - 0.5) / max(spaces, 1))
    if found is None:
        answer["detail"] = f"nothing was observed in the last {LONGEST_SILENCE_DAYS} days"
        return answer

    is_seen = ~np.isnan(found.chance_of_space)
    cars = np.minimum(np.stack([found.share, found.low, found.high]) * spaces, capacities).round(1)
    cars[2, ~is_seen] = capacities[~is_seen]
    chances = found.chance_of_space.clip(1 - _SUREST, _SUREST).round(2).tolist()
    errors = (found.past_error * spaces).round(1).tolist()
    for n, (at, (occupied, low, high)) in enumerate(
        zip(moments.tolist(), cars.T.tolist(), strict=True)
    ):
        capacity = int(capacities[n])
        opened = capacity > 0 and is_open(lot, rules, at)
        step: Step = {
            "at": clock.moment(at),
            "occupied": occupied,
            "low": low,
            "high": high,
            "capacity": capacity,
            "is_open": opened,
            "chance_of_space": (chances[n] if is_seen[n] else None) if opened else 0.0,
            "past_error": errors[n] if is_seen[n] else None,
        }
        answer["steps"].append(step)
    return answer | {"status": "ok", "detail": f"made from {days} days of history"}


def _open_spaces(rules: SpaceRules, wanted: Spaces, every_space: int, at: int) -> int:
    if rules.lot_closed_in(at, at + 1):
        return 0
    return max(every_space - _closed_spaces(rules, wanted, at), 0)


def _closed_spaces(rules: SpaceRules, wanted: Spaces, at: int) -> int:
    closed = rules.closed_in(at, at + 1)
    places = {rules.physical(name) for each in closed for name in each.spaces or ()}
    return sum(map(wanted.include, places))
