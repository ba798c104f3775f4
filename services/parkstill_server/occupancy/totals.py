"""How long a lot's spaces were occupied and empty, worked out from its reports."""

from collections import defaultdict
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from parkstill_server import clock
from parkstill_server.cameras.tables import cameras, layouts
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import reports

Instants: TypeAlias = NDArray[np.int64]
Totals: TypeAlias = NDArray[np.int64]
"""(3, buckets) of spaces × milliseconds: occupied, empty and capacity."""

_NEVER = 2**62


class LotReports:
    """Reads a lot's cameras once, for any number of spans of time."""

    def __init__(self, connection: Connection, lot_id: str) -> None:
        self._connection = connection
        self._since: dict[int, list[int]] = defaultdict(list)
        self._capacities: dict[int, list[int]] = defaultdict(lambda: [0])
        self._until: dict[int, int] = {}
        for row in connection.execute(
            select(
                *cameras.c["pk", "first_report_at", "deleted_at"],
                *layouts.c["version", "created_at", "capacity"],
            )
            .join_from(cameras, layouts)
            .where(cameras.c.lot_id == lot_id)
            .order_by(layouts.c.version)
        ):
            # A replay dates from before the camera was added, and counts from its first report.
            replayed = row.version == 1 and row.first_report_at is not None
            since = min(row.created_at, row.first_report_at) if replayed else row.created_at
            self._since[row.pk].append(since)
            self._capacities[row.pk].append(row.capacity)
            self._until[row.pk] = row.deleted_at or _NEVER

    def totals(self, edges: Instants) -> Totals:
        """For the buckets between consecutive `edges`."""
        totals = np.zeros((3, len(edges) - 1), np.int64)
        for camera_pk in self._until:
            totals += self._camera_totals(camera_pk, edges)
        return totals

    def _camera_totals(self, camera_pk: int, edges: Instants) -> Totals:
        rows = self._connection.execute(
            select(*reports.c["observed_at", "life_seconds", "layout_version", "occupied", "empty"])
            .where(
                reports.c.camera_pk == camera_pk,
                reports.c.observed_at.between(int(edges[0]) - LONGEST_LIFE, int(edges[-1])),
            )
            .order_by(reports.c.observed_at)
        )
        # The first row stands for the time before any report, and expired long ago.
        columns = zip((-_NEVER, 0, 0, 0, 0), *rows, strict=True)
        observed, life, version, occupied, empty = np.array(list(columns), np.int64)
        since, until = self._since[camera_pk], self._until[camera_pk]
        expires = np.minimum(observed + life * clock.SECOND, clock.now())

        # Nothing changes between two neighbouring points.
        points = np.concatenate([edges, observed, expires, since, [until]])
        points = np.sort(points.clip(edges[0], edges[-1]))
        starts = points[:-1]
        report = np.searchsorted(observed, starts, "right") - 1
        known = starts < expires[report]
        in_force = np.where(known, version[report], np.searchsorted(since, starts, "right"))
        capacity = np.array(self._capacities[camera_pk])[in_force]
        spaces = np.stack([occupied[report] * known, empty[report] * known, capacity])
        pieces = spaces * np.diff(points) * (starts < until)
        totals: Totals = np.add.reduceat(pieces, np.searchsorted(starts, edges[:-1]), axis=1)
        return totals
