"""Lots' totals over time, from their cameras and their counts together."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.changes import closings_of
from parkstill_server.occupancy.counts import count_totals, counts_between
from parkstill_server.occupancy.present import CLOSED_CODE
from parkstill_server.occupancy.rollups import camera_totals
from parkstill_server.occupancy.totals import Totals, reports_of_lots, totals_of

LOTS_AT_ONCE = 25

type Closed = NDArray[np.int64]
"""Closed spaces × milliseconds, by bucket.

It follows from the layouts, counts and closures, which are kept for good, so it needs no rollup.
"""


def lot_totals(connection: Connection, lot_id: str, edges: Instants) -> tuple[Totals, Closed]:
    """Returns a lot's totals between consecutive `edges`."""
    return next(totals_by_lot(connection, [lot_id], edges))


def totals_by_lot(
    connection: Connection, lot_ids: Sequence[str], edges: Instants
) -> Iterator[tuple[Totals, Closed]]:
    """Yields each lot's totals in turn. Counts are left out for any time that a camera covers."""
    start, end, buckets = int(edges[0]), int(edges[-1]), len(edges) - 1
    for some in batched(lot_ids, LOTS_AT_ONCE, strict=False):
        lots = reports_of_lots(connection, some)
        seen = camera_totals(connection, [lot for lot in lots if lot.timelines], edges)
        counted = counts_between(connection, some, start, end)
        for lot in lots:
            totals = next(seen) if lot.timelines else np.zeros((3, buckets), np.int64)
            closed = np.zeros(buckets, np.int64)
            if lot.rules.closed_in(start, end):
                closings = closings_of(lot.timelines, lot.rules, start, end)
                closed += totals_of(closings, edges, _is_closed)[0]
            if (stored := counted.get(lot.lot_id)) is not None:
                watched = [span for timeline in lot.timelines for span in timeline.spans]
                shut = lot.rules.lot_closed_in(start, end)
                while_open = count_totals(stored, edges, watched + shut)
                totals += while_open
                if shut:
                    closed += count_totals(stored, edges, watched)[2] - while_open[2]
            yield totals, closed


def _is_closed(codes: NDArray[np.int64]) -> NDArray[np.int64]:
    return (codes == CLOSED_CODE).astype(np.int64)[None]
