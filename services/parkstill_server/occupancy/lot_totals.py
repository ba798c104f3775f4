"""Lots' totals over time, from their cameras and their counts together."""

from collections.abc import Iterator, Sequence
from itertools import batched

import numpy as np
from sqlalchemy import Connection, select

from parkstill_server.occupancy.camera_timeline import Instants, camera_timelines
from parkstill_server.occupancy.counts import count_totals, counts_between
from parkstill_server.occupancy.rollups import camera_totals
from parkstill_server.occupancy.space_rules import rules_of
from parkstill_server.occupancy.tenures import TENURES
from parkstill_server.occupancy.totals import Totals

LOTS_AT_ONCE = 25


def lot_totals(connection: Connection, lot_id: str, edges: Instants) -> Totals:
    """Returns a lot's totals between consecutive `edges`."""
    return next(totals_by_lot(connection, [lot_id], edges))


def totals_by_lot(
    connection: Connection, lot_ids: Sequence[str], edges: Instants
) -> Iterator[Totals]:
    """Yields each lot's totals in turn. Counts are left out for any time that a camera covers."""
    start, end = int(edges[0]), int(edges[-1])
    for some in batched(lot_ids, LOTS_AT_ONCE, strict=False):
        watched = set(
            connection.scalars(select(TENURES.c.lot_id).where(TENURES.c.lot_id.in_(some)))
        )
        seen = camera_totals(connection, [id_ for id_ in some if id_ in watched], edges)
        counted = counts_between(connection, some, start, end)
        rules = rules_of(connection, list(counted), start)
        for lot_id in some:
            totals = next(seen) if lot_id in watched else np.zeros((3, len(edges) - 1), np.int64)
            if lot_id in counted:
                left_out = rules[lot_id].lot_closed_in(start, end)
                if lot_id in watched:
                    timelines = camera_timelines(connection, lot_id)
                    left_out += [span for timeline in timelines for span in timeline.spans]
                totals += count_totals(counted[lot_id], edges, left_out)
            yield totals
