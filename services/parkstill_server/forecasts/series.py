"""Reads a lot's observations up to a moment, from its counts and its cameras alike."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import HISTORY_DAYS, Floats, Ints, Series
from parkstill_server.occupancy.counts import STORED_COUNT, counts_between
from parkstill_server.occupancy.present import NOT_KNOWN
from parkstill_server.occupancy.rollups import QUARTER, camera_totals, last_sealed_day
from parkstill_server.occupancy.space_rules import SpaceRules
from parkstill_server.occupancy.space_settings import Kind
from parkstill_server.occupancy.stored_changes import lot_changes
from parkstill_server.occupancy.totals import LotReports, Totals, reports_of, totals_of

# With less of a lot in view, the part seen says too little of the whole.
_LEAST_COVERAGE = 0.5

type _Observed = tuple[Ints, Floats, Floats]
"""Times, occupied shares and open spaces."""


class Spaces(NamedTuple):
    """The spaces of a lot that are forecast: all of them, or those of one kind."""

    lot_id: str
    kind: Kind | None
    kinds: Mapping[str, str]
    """As from `kinds_of`."""

    @property
    def are_all(self) -> bool:
        return self.kind is None or (self.kind is Kind.STANDARD and not self.kinds)

    def include(self, space: str) -> bool:
        return self.kind in (None, self.kinds.get(space, Kind.STANDARD))


def series_until(
    connection: Connection, wanted: Spaces, rules: SpaceRules, until: int
) -> tuple[Series, int]:
    """Returns the observations up to and at `until`, and the open spaces at the newest of them."""
    since = until - HISTORY_DAYS * clock.DAY
    until = min(until, clock.now())
    if until < since + QUARTER:
        return Series(np.empty(0, np.int64), np.empty(0)), 0
    counted = _counted(connection, wanted, rules, since, until)
    watched = _watched(connection, wanted, since, until)
    at, share, spaces = (np.concatenate(pair) for pair in zip(counted, watched, strict=True))
    at, order = np.unique(at, return_index=True)
    return Series(at, share[order]), round(spaces[order[-1]]) if len(at) else 0


def _counted(
    connection: Connection, wanted: Spaces, rules: SpaceRules, since: int, until: int
) -> _Observed:
    # All that barriers count is standard.
    lot_ids = [wanted.lot_id] if wanted.kind in (None, Kind.STANDARD) else []
    found = counts_between(connection, lot_ids, since, until)
    stored = found.get(wanted.lot_id, np.empty(0, STORED_COUNT))
    at = stored["at"]
    kept = (since <= at) & (at <= until) & (stored["occupied"] != NOT_KNOWN)
    for start, end in rules.lot_closed_in(since, until + 1):
        kept &= (at < start) | (end <= at)
    stored = stored[kept & (stored["capacity"] > 0)]
    return stored["at"], stored["occupied"] / stored["capacity"], stored["capacity"].astype(float)


def _watched(connection: Connection, wanted: Spaces, since: int, until: int) -> _Observed:
    """Returns the means of whole quarter hours, each at its middle, and then the last moment."""
    edges = np.arange(since - since % QUARTER + QUARTER, until + 1, QUARTER)
    at = edges[:-1] + QUARTER // 2
    lot = reports_of(connection, wanted.lot_id)
    means = _totals(lot, wanted, edges) / QUARTER if len(at) else np.empty((3, 0))
    # A sealed day has quarter hours alone, and the last of them would tell what came later.
    if last_sealed_day(connection, wanted.lot_id, until, until + 1) is None:
        moment = _totals(lot, wanted, np.array([until, until + 1]))
        at, means = np.append(at, until), np.hstack([means, moment])
    occupied, empty, spaces = means
    kept = (spaces > 0) & (occupied + empty >= _LEAST_COVERAGE * spaces)
    return at[kept], occupied[kept] / (occupied + empty)[kept], spaces[kept]


def _totals(lot: LotReports, wanted: Spaces, edges: Ints) -> Totals:
    if wanted.are_all:
        return next(camera_totals(lot.connection, [lot], edges))
    changes = lot_changes(lot, int(edges[0]), int(edges[-1]))
    return totals_of(changes.only(wanted.include), edges)
