"""A page of lots, each with its counts, its last day and anything wrong."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated

from pydantic import Field
from sqlalchemy import (
    BigInteger,
    Connection,
    bindparam,
    func,
    literal_column,
    select,
    true,
    union_all,
)

from parkstill_core.text.names import folded
from parkstill_server.alerts.problems import DARK, Problem, problems_of
from parkstill_server.base import clock
from parkstill_server.base.fields import Order, Page, example
from parkstill_server.insights.city import LOT_EXAMPLE, LotNow, lot_now
from parkstill_server.occupancy.counts import count_at, counts_between
from parkstill_server.occupancy.present import (
    LATEST_REPORT_COLUMNS,
    Counts,
    LatestReport,
    Snapshot,
    rate_of,
    snapshots_of,
)
from parkstill_server.occupancy.tables import latest_counts, reports
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.lots import LotFilter, list_lots
from parkstill_server.sites.tables import cameras

# A trend is a sample an hour: one look-up in an index each, however often a camera reports.
_AGES = [hours * clock.HOUR for hours in range(23, 0, -1)]
_ages = union_all(*(select(literal_column(str(age), BigInteger).label("age")) for age in _AGES))
_AGE = _ages.subquery().c.age
_before = reports.alias()
_NEWEST_THEN = (
    select(_before.c.observed_at)
    .where(
        _before.c.camera_pk == cameras.c.pk,
        _before.c.observed_at <= bindparam("now", type_=BigInteger) - _AGE,
    )
    .order_by(_before.c.observed_at.desc())
    .limit(1)
    .correlate(cameras, _AGE.table)
    .scalar_subquery()
)
# Materialized, or the planner may scan each camera's reports and test every one.
_KEYS = (
    select(cameras.c.lot_id, cameras.c.pk, _AGE, _NEWEST_THEN.label("at"))
    .join_from(cameras, _AGE.table, true())
    .where(cameras.c.lot_id.in_(bindparam("lots")))
    .where(func.coalesce(cameras.c.moved_at, 0) <= bindparam("now", type_=BigInteger) - _AGE)
    .cte()
    .prefix_with("MATERIALIZED")
)
_SAMPLES = select(*LATEST_REPORT_COLUMNS, *_KEYS.c["lot_id", "age", "pk"]).outerjoin_from(
    _KEYS, reports, (reports.c.camera_pk == _KEYS.c.pk) & (reports.c.observed_at == _KEYS.c.at)
)


class LotHealth(LotNow):
    timezone: str
    published: bool
    cameras: Annotated[int, Field(description="Those that have a layout.")]
    problems: list[Problem]
    counted: Annotated[bool, Field(description="Its figures are barrier counts.")]


@example(
    **LOT_EXAMPLE,
    timezone="Europe/Rome",
    published=False,
    cameras=2,
    counted=False,
    trend=[None] * 21 + [0.4, 0.65, 0.816],
    trend_coverage=[0] * 21 + [1, 1, 0.95],
    trend_closed_share=[0] * 23 + [0.091],
    problems=[{"camera": "roof", "code": "moved", "detail": "set the layout again"}],
)
class LotOverview(LotHealth):
    trend: Annotated[
        list[float | None],
        Field(description="The occupancy rate at 23 hours ago, at 22, and so on until now."),
    ]
    trend_coverage: Annotated[list[float], Field(description="Known over open spaces, then.")]
    trend_closed_share: Annotated[list[float], Field(description="Closed over all spaces, then.")]


def overview_of(
    connection: Connection,
    layouts: LayoutCache,
    visible: LotFilter,
    page: Page,
    search: str,
    troubled: bool,
    with_trends: bool,
    order: Order = "id",
) -> list[LotOverview]:
    if order == "name":
        lots = page.rest_by_name(list_lots(connection, Page(), visible))
    else:
        lots = list_lots(connection, Page(page.after) if search or troubled else page, visible)
    # Searched here, since SQLite knows the case of ASCII letters only.
    wanted = folded(search)
    lots = [lot for lot in lots if wanted in folded(lot.name) or wanted in lot.id.lower()]
    lots = lots if troubled else lots[: page.limit]
    problems = problems_of(connection, [lot.id for lot in lots])
    faulty = {id_ for id_, found in problems.items() if any(p["code"] != DARK for p in found)}
    if troubled:
        faulty |= _with_no_recent_count(connection, layouts)
    lots = [lot for lot in lots if lot.id in faulty or not troubled][: page.limit]
    snapshots = snapshots_of(connection, layouts, [lot.id for lot in lots])
    trends = _trends(connection, snapshots) if with_trends else {id_: [] for id_ in snapshots}
    return [
        {
            **lot_now(lot, snapshots[lot.id]),
            "timezone": lot.timezone,
            "published": lot.published,
            "cameras": len(snapshots[lot.id].lot_spaces.cameras),
            "counted": snapshots[lot.id].count is not None,
            "trend": [rate_of(counts) for counts in trends[lot.id]],
            "trend_coverage": [_coverage(counts) for counts in trends[lot.id]],
            "trend_closed_share": [_closed_share(counts) for counts in trends[lot.id]],
            "problems": problems.get(lot.id, []),
        }
        for lot in lots
    ]


def _with_no_recent_count(connection: Connection, layouts: LayoutCache) -> set[str]:
    counted = connection.scalars(select(latest_counts.c.lot_id)).all()
    return {
        lot_id
        for lot_id, snapshot in snapshots_of(connection, layouts, counted).items()
        if snapshot.count and snapshot.counts()["unknown"]
    }


def _trends(connection: Connection, snapshots: Mapping[str, Snapshot]) -> dict[str, list[Counts]]:
    now = clock.now()
    seen: dict[tuple[str, int], dict[int, LatestReport]] = defaultdict(dict)
    for row in connection.execute(_SAMPLES, {"lots": list(snapshots), "now": now}).all():
        if row[0] is not None:
            lot_id, age, camera_pk = row[len(LATEST_REPORT_COLUMNS) :]
            seen[lot_id, age][camera_pk] = LatestReport.of_row(row)
    counted = [lot_id for lot_id, snapshot in snapshots.items() if snapshot.count]
    stored = counts_between(connection, counted, now - clock.DAY, now)
    trends = {}
    for lot_id, present in snapshots.items():
        past = [Snapshot(present.lot_spaces, now - age, seen[lot_id, age]) for age in _AGES]
        if lot_id in stored:
            past = [replace(then, count=count_at(stored[lot_id], then.at)) for then in past]
        trends[lot_id] = [snapshot.counts() for snapshot in (*past, present)]
    return trends


def _coverage(counts: Counts) -> float:
    return round((counts["occupied"] + counts["empty"]) / max(counts["capacity"], 1), 3)


def _closed_share(counts: Counts) -> float:
    return round(counts["closed"] / max(counts["capacity"] + counts["closed"], 1), 4)
