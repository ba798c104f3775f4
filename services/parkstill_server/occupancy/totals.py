"""How long a lot's spaces were occupied and empty, worked out from its reports."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from parkstill_server.occupancy.camera_timeline import CameraTimeline, Instants, camera_timelines
from parkstill_server.occupancy.changes import Changes, changes_of
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE
from parkstill_server.occupancy.space_rules import NEVER, SpaceRules, rules_of
from parkstill_server.occupancy.tables import reports

type Totals = NDArray[np.int64]
"""Occupied, empty and capacity in spaces × milliseconds, as (3, buckets)."""


class LotReports(NamedTuple):
    """Reads a lot's reports for any span of time, by its cameras and rules."""

    connection: Connection
    lot_id: str
    timelines: Sequence[CameraTimeline]
    rules: SpaceRules

    def changes(self, start: int, end: int) -> Changes:
        return changes_of(self.connection, self.timelines, self.rules, start, end)

    def totals(self, edges: Instants) -> Totals:
        """Returns the totals of the buckets between consecutive `edges`."""
        start, end = int(edges[0]), int(edges[-1])
        if self.rules.apply_in(start, end) or self._has_reused_id(start, end):
            return totals_of(self.changes(start, end), edges)
        totals = np.zeros((3, len(edges) - 1), np.int64)
        for timeline in self.timelines:
            totals += self._camera_totals(timeline, edges)
        return totals

    def _has_reused_id(self, start: int, end: int) -> bool:
        """Tells whether two of the lot's cameras have had the same id.

        A camera added again under its id may report what the deleted one did.
        """
        ids = [w.camera_id for w in self.timelines if w.start < end and start < w.until]
        return len(set(ids)) < len(ids)

    def _camera_totals(self, timeline: CameraTimeline, edges: Instants) -> Totals:
        """Sums one camera's totals from each report's counts, without looking at single spaces."""
        segments = timeline.segments(self.connection, edges, reports.c.occupied, reports.c.empty)
        known = np.array(segments.columns, np.int64)[:, segments.report]
        spaces = np.vstack([known, timeline.capacities[segments.version]])
        firsts = np.searchsorted(segments.points[:-1], edges[:-1])
        totals: Totals = np.add.reduceat(spaces * np.diff(segments.points), firsts, axis=1)
        return totals


def reports_of_lots(connection: Connection, lot_ids: Sequence[str]) -> list[LotReports]:
    timelines, rules = camera_timelines(connection, lot_ids), rules_of(connection, lot_ids, -NEVER)
    return [LotReports(connection, id_, timelines[id_], rules[id_]) for id_ in lot_ids]


def reports_of(connection: Connection, lot_id: str) -> LotReports:
    return reports_of_lots(connection, [lot_id])[0]


def _counted(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    return np.array([codes == OCCUPIED_CODE, codes == EMPTY_CODE, codes <= OCCUPIED_CODE], np.int64)


def totals_of(
    changes: Changes,
    edges: Instants,
    counted: Callable[[NDArray[np.int64]], NDArray[np.int64]] = _counted,
) -> Totals:
    """Sums `changes` into the buckets between consecutive `edges`, which lie in their range."""
    steps = counted(changes.after) - counted(changes.before)
    felt = steps.any(0).nonzero()[0]
    order = felt[changes.at[felt].argsort()]
    at, times, steps = changes.at[order] - edges[0], edges - edges[0], steps.take(order, axis=1)
    # By time t, a step of one space at time s has added t - s.
    running = np.zeros((2, len(steps), len(at) + 1), np.int64)
    running[0, :, 1:], running[1, :, 1:] = steps, steps * at
    level, moment = running.cumsum(2).take(at.searchsorted(times), axis=2)
    totals: Totals = np.diff(level * times - moment)
    return totals
