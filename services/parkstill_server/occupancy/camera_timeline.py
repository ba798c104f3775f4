"""The timeline of each camera that a lot has had: which report and layout held when."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Column, Connection, Select, bindparam, func, select

from parkstill_server.base import clock
from parkstill_server.occupancy.replays import replayed_spans
from parkstill_server.occupancy.space_rules import NEVER
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import reports
from parkstill_server.occupancy.tenures import TENURES
from parkstill_server.sites.tables import cameras, layouts

type Instants = NDArray[np.int64]

REPORTS_BETWEEN = (reports.c.camera_pk == bindparam("camera")) & reports.c.observed_at.between(
    bindparam("first"), bindparam("last")
)
_LAYOUTS_OF_LOTS = (
    select(
        func.coalesce(cameras.c.id, cameras.c.former_id).label("name"),
        *cameras.c["pk", "first_report_at", "deleted_at"],
        *layouts.c["version", "created_at", "space_ids"],
        *TENURES.c["since", "until", "lot_id"],
    )
    .join_from(cameras, layouts)
    .join(TENURES, TENURES.c.camera_pk == cameras.c.pk)
    .where(TENURES.c.lot_id.in_(bindparam("lots")))
    .order_by(layouts.c.version)
)


class Segments(NamedTuple):
    """Spans of time in which nothing changes for a camera. Some are empty."""

    points: Instants
    """The spans' edges, so one more than there are spans."""
    report: NDArray[np.intp]
    """The report that holds, counted from 1, or 0 for none."""
    version: NDArray[np.int64]
    """The layout in force, or 0 for none."""
    observed: Instants
    columns: Sequence[Sequence[Any]]
    """The columns asked for, by report."""


@dataclass
class CameraTimeline:
    camera_pk: int
    camera_id: str
    joined: int
    """When it came to the lot. A camera that left and came back has a timeline for each time."""
    until: int
    since: list[int] = field(default_factory=list)
    """When each version of its layout came into force."""
    space_ids: list[Sequence[str]] = field(default_factory=lambda: [()])
    """The spaces in each version of its layout."""
    replayed: list[int] = field(default_factory=list)
    """The start and the end of each span in which it counts before its first layout."""

    @property
    def capacities(self) -> NDArray[np.int64]:
        return np.array(list(map(len, self.space_ids)))

    @property
    def start(self) -> int:
        return min(self.since + self.replayed)

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The spans of time in which it counts towards its lot."""
        spans = [*batched(self.replayed, 2, strict=True), (self.since[0], NEVER)]
        return [(start, min(end, self.until)) for start, end in spans if start < self.until]

    def segments(self, connection: Connection, edges: Instants, *wanted: Column[Any]) -> Segments:
        """Splits the time from the first of `edges` to the last, at each edge and each change."""
        first, last = max(int(edges[0]), self.joined), min(int(edges[-1]), self.until)
        bounds = {"camera": self.camera_pk, "first": first - LONGEST_LIFE, "last": last}
        bounds["versions"] = len(self.since)
        rows = connection.execute(_reports_with(*wanted), bounds).all()
        # The first row stands for the time before any report, and expired long ago.
        columns = list(zip((-NEVER, 0, 0, *(0 for _ in wanted)), *rows, strict=True))
        observed, life, version = np.array(columns[:3], np.int64)
        expires = np.minimum(observed + life * clock.SECOND, clock.now())

        points = np.concatenate(
            [edges, observed, expires, self.since + self.replayed, [self.joined, self.until]]
        )
        points = np.sort(points.clip(edges[0], edges[-1]))
        starts = points[:-1]
        exists = (self.joined <= starts) & (starts < self.until)
        report = np.searchsorted(observed, starts, "right") - 1
        known = exists & (starts < expires[report])
        drawn = np.searchsorted(self.since, starts, "right")
        is_replayed = np.searchsorted(self.replayed, starts, "right") % 2
        in_force = np.where(known, version[report], np.maximum(drawn, is_replayed))
        return Segments(points, report * known, in_force * exists, observed[1:], columns[3:])


@cache
def _reports_with(*columns: Column[Any]) -> Select[*tuple[Any, ...]]:
    return (
        select(*reports.c["observed_at", "life_seconds", "layout_version"], *columns)
        # A layout may have been saved, and used, since the timeline was read.
        .where(REPORTS_BETWEEN, reports.c.layout_version <= bindparam("versions"))
        .order_by(reports.c.observed_at)
    )


def camera_timelines(
    connection: Connection, lot_ids: Sequence[str]
) -> dict[str, list[CameraTimeline]]:
    """Reads the timelines by lot. Any lot may be looked up."""
    by_lot: dict[str, list[CameraTimeline]] = defaultdict(list)
    timelines: dict[tuple[str, int, int], CameraTimeline] = {}
    replaying = []
    for row in connection.execute(_LAYOUTS_OF_LOTS, {"lots": lot_ids}).all():
        if (timeline := timelines.get((row.lot_id, row.pk, row.since))) is None:
            until = min(row.until, row.deleted_at or NEVER)
            timeline = CameraTimeline(row.pk, row.name, row.since, until)
            timelines[row.lot_id, row.pk, row.since] = timeline
            by_lot[row.lot_id].append(timeline)
        timeline.since.append(max(row.created_at, row.since))
        timeline.space_ids.append(row.space_ids)
        if (
            row.version == 1
            and row.first_report_at is not None
            and row.first_report_at < row.created_at
        ):
            replaying.append(timeline)
    if replaying:
        spans = replayed_spans(connection, [timeline.camera_pk for timeline in replaying])
        for timeline in replaying:
            edges = (edge for span in spans[timeline.camera_pk] for edge in span)
            timeline.replayed = [max(edge, timeline.joined) for edge in edges]
    return by_lot
