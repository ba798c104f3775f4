"""How long a lot's spaces were closed.

It follows from the layouts, counts and closures, which are kept for good, so it needs no rollup.
"""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from parkstill_server.occupancy.camera_timeline import Instants, camera_timelines
from parkstill_server.occupancy.changes import closings_of
from parkstill_server.occupancy.counts import count_totals, counts_between
from parkstill_server.occupancy.present import CLOSED_CODE
from parkstill_server.occupancy.space_rules import rules_of
from parkstill_server.occupancy.totals import totals_of


def closed_totals(connection: Connection, lot_id: str, edges: Instants) -> NDArray[np.int64]:
    """Returns the closed spaces × milliseconds between consecutive `edges`."""
    start, end = int(edges[0]), int(edges[-1])
    rules = rules_of(connection, [lot_id], start)[lot_id]
    if not rules.closed_in(start, end):
        return np.zeros(len(edges) - 1, np.int64)
    timelines = camera_timelines(connection, lot_id)
    changes = closings_of(connection, timelines, rules, start, end)
    closed: NDArray[np.int64] = totals_of(changes, edges, _is_closed)[0]
    for stored in counts_between(connection, [lot_id], start, end).values():
        watched = [span for timeline in timelines for span in timeline.spans]
        closed += count_totals(stored, edges, watched)[2]
        closed -= count_totals(stored, edges, watched + rules.lot_closed_in(start, end))[2]
    return closed


def _is_closed(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    return (codes == CLOSED_CODE).astype(np.int64)[None]
