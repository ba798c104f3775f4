"""Reads a lot's observations up to a moment, from its counts and its cameras alike."""

import numpy as np
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import HISTORY_DAYS, Floats, Ints, Series
from parkstill_server.occupancy.counts import STORED_COUNT, counts_between
from parkstill_server.occupancy.present import NOT_KNOWN
from parkstill_server.occupancy.rollups import QUARTER, camera_totals, last_sealed_day
from parkstill_server.occupancy.space_rules import SpaceRules

# With less of a lot in view, the part seen says too little of the whole.
_LEAST_COVERAGE = 0.5

type _Observed = tuple[Ints, Floats, Floats]
"""Times, occupied shares and open spaces."""


def series_until(
    connection: Connection, lot_id: str, rules: SpaceRules, until: int
) -> tuple[Series, int]:
    """Returns the observations up to and at `until`, and the open spaces at the newest of them."""
    since = until - HISTORY_DAYS * clock.DAY
    until = min(until, clock.now())
    if until < since + QUARTER:
        return Series(np.empty(0, np.int64), np.empty(0)), 0
    counted = _counted(connection, lot_id, rules, since, until)
    watched = _watched(connection, lot_id, since, until)
    at, share, spaces = (np.concatenate(pair) for pair in zip(counted, watched, strict=True))
    at, order = np.unique(at, return_index=True)
    return Series(at, share[order]), round(spaces[order[-1]]) if len(at) else 0


def _counted(
    connection: Connection, lot_id: str, rules: SpaceRules, since: int, until: int
) -> _Observed:
    stored = counts_between(connection, [lot_id], since, until).get(
        lot_id, np.empty(0, STORED_COUNT)
    )
    at = stored["at"]
    kept = (since <= at) & (at <= until) & (stored["occupied"] != NOT_KNOWN)
    for start, end in rules.lot_closed_in(since, until + 1):
        kept &= (at < start) | (end <= at)
    stored = stored[kept & (stored["capacity"] > 0)]
    return stored["at"], stored["occupied"] / stored["capacity"], stored["capacity"].astype(float)


def _watched(connection: Connection, lot_id: str, since: int, until: int) -> _Observed:
    """Returns the means of whole quarter hours, each at its middle, and then the last moment."""
    edges = np.arange(since - since % QUARTER + QUARTER, until + 1, QUARTER)
    at = edges[:-1] + QUARTER // 2
    means = (
        next(camera_totals(connection, [lot_id], edges)) / QUARTER if len(at) else np.empty((3, 0))
    )
    # A sealed day has quarter hours alone, and the last of them would tell what came later.
    if last_sealed_day(connection, lot_id, until, until + 1) is None:
        moment = next(camera_totals(connection, [lot_id], np.array([until, until + 1])))
        at, means = np.append(at, until), np.hstack([means, moment])
    occupied, empty, spaces = means
    kept = (spaces > 0) & (occupied + empty >= _LEAST_COVERAGE * spaces)
    return at[kept], occupied[kept] / (occupied + empty)[kept], spaces[kept]
