"""Barrier counts as they are stored, and the totals that follow from them.

A row holds a lot's counts of one UTC day. Totals are worked out from the counts on every read,
which is as quick as reading rollups, so counts are never summed, sealed or deleted by age.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, func, select

from parkstill_server.base import clock
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.present import NOT_KNOWN, LatestCount
from parkstill_server.occupancy.tables import counts, latest_counts
from parkstill_server.occupancy.totals import Totals

STORED_COUNT = np.dtype([("at", "<i8"), ("occupied", "<i4"), ("capacity", "<i4"), ("life", "<u2")])
"""The fields of a `LatestCount`."""

type StoredCounts = NDArray[np.void]
"""One lot's counts, oldest first."""

_earlier = counts.alias()
# The last count before a range gives the capacity as it begins, however old it is.
_FIRST_DAY = (
    select(func.coalesce(func.max(_earlier.c.day), bindparam("first")))
    .where(_earlier.c.lot_id == latest_counts.c.lot_id, _earlier.c.day < bindparam("first"))
    .scalar_subquery()
)
_LOTS = (
    select(latest_counts.c.lot_id, _FIRST_DAY.label("first_day"))
    .where(latest_counts.c.lot_id.in_(bindparam("lots")))
    .cte()
    .prefix_with("MATERIALIZED")
)
_BETWEEN = select(*counts.c["lot_id", "day", "packed"]).join_from(
    _LOTS,
    counts,
    (counts.c.lot_id == _LOTS.c.lot_id)
    & counts.c.day.between(_LOTS.c.first_day, bindparam("last")),
)


def counts_between(
    connection: Connection, lot_ids: Sequence[str], start: int, end: int
) -> dict[str, StoredCounts]:
    """Returns by lot the counts that bear on a range, and a few around it."""
    bounds = {"lots": lot_ids, "first": start // clock.DAY, "last": end // clock.DAY}
    days: dict[str, dict[int, bytes]] = defaultdict(dict)
    for lot_id, day, packed in connection.execute(_BETWEEN, bounds).all():
        days[lot_id][day] = packed
    return {
        lot_id: np.frombuffer(b"".join(map(own.__getitem__, sorted(own))), STORED_COUNT)
        for lot_id, own in days.items()
    }


def count_at(stored: StoredCounts, at: int) -> LatestCount | None:
    """Returns the count that was the newest at a time."""
    passed = int(np.searchsorted(stored["at"], at, "right"))
    return LatestCount(*stored[passed - 1].tolist()) if passed else None


def count_totals(
    stored: StoredCounts, edges: Instants, left_out: Sequence[tuple[int, int]] = ()
) -> Totals:
    """Sums counts into the buckets between consecutive `edges`, less the spans `left_out`."""
    if left_out:
        points = np.union1d(edges, np.clip(left_out, edges[0], edges[-1]))
        parts = count_totals(stored, points)
        for start, end in np.searchsorted(points[:-1], left_out).tolist():
            parts[:, start:end] = 0
        summed: Totals = np.add.reduceat(parts, np.searchsorted(points, edges[:-1]), axis=1)
        return summed
    at, occupied, capacity, life = (stored[name].astype(np.int64) for name in LatestCount._fields)
    lasts = np.diff(at, append=max(at[-1], edges[-1]))
    holds = np.minimum(np.minimum(life * clock.SECOND, lasts), (clock.now() - at).clip(0))
    holds[occupied == NOT_KNOWN] = 0
    newest = (np.searchsorted(at, edges, "right") - 1).clip(0)
    age = (edges - at[newest]).clip(0)
    held = np.minimum(age, holds[newest])

    def by_bucket(spaces: Instants, whole: Instants, part: Instants) -> Instants:
        each = spaces * whole
        return np.diff((each.cumsum() - each)[newest] + spaces[newest] * part)

    empty = capacity - occupied
    return np.stack(
        [
            by_bucket(occupied, holds, held),
            by_bucket(empty, holds, held),
            by_bucket(capacity, lasts, age),
        ]
    )
