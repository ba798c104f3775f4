"""A page of cameras, each with what is wrong with it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypedDict

from pydantic import Field
from sqlalchemy import Connection, select

from parkstill_core.text.names import folded
from parkstill_core.wire.protocol import CameraState
from parkstill_server.alerts.problems import DARK, Problem, problems_of
from parkstill_server.base.fields import Order, Page, example
from parkstill_server.learning.camera_overview import SUMMARIES, CameraSummary
from parkstill_server.sites.cameras import DISPLAY_NAME
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import cameras, lots

ANY_PROBLEM = "any"
_NOTHING_TO_MEND = {DARK, "needs_layout", "retrained"}


class ListedCamera(CameraSummary):
    lot_name: str
    problems: list[Problem] = Field(description="As for its lot's problems.")


@dataclass(frozen=True)
class CameraFilter:
    """What cameras must have. A field left empty asks for nothing."""

    search: str = ""
    lot: str | None = None
    state: CameraState | None = None
    problem: str | None = None
    started: bool | None = None


@example(code="silent", cameras=3)
class ProblemCount(TypedDict):
    code: str
    cameras: int


def list_cameras(
    connection: Connection, visible: LotFilter, wanted: CameraFilter, page: Page, order: Order
) -> list[ListedCamera]:
    query = (
        select(cameras.c.id, DISPLAY_NAME, cameras.c.lot_id, lots.c.name.label("lot_name"))
        .join_from(cameras, lots)
        .where(cameras.c.deleted_at.is_(None), visible.on(cameras.c.lot_id))
    )
    if wanted.lot:
        query = query.where(cameras.c.lot_id == wanted.lot)
    if wanted.state:
        query = query.where(cameras.c.state == wanted.state)
    if wanted.started is not None:
        query = query.where(cameras.c.last_contact_at.is_not(None) == wanted.started)
    if order == "name":
        rows = page.rest_by_name(connection.execute(query).all())
    else:
        extent = Page(page.after) if wanted.search or wanted.problem else page
        rows = list(connection.execute(extent.of(query, cameras.c.id)))
    # Searched here, since SQLite knows the case of ASCII letters only.
    if search := folded(wanted.search):
        rows = [row for row in rows if any(search in folded(text) for text in row)]
    if not wanted.problem:
        rows = rows[: page.limit]
    problems = _by_camera(connection, list({row.lot_id for row in rows}))
    if wanted.problem:
        rows = [row for row in rows if wanted.problem in _codes(problems[row.id])][: page.limit]
    listed = SUMMARIES.where(cameras.c.lot_id.in_({row.lot_id for row in rows}))
    summaries = {summary.id: summary._asdict() for summary in connection.execute(listed)}
    return [
        ListedCamera(**summaries[row.id], lot_name=row.lot_name, problems=problems[row.id])
        for row in rows
        if row.id in summaries  # It may have been deleted meanwhile.
    ]


def count_problems(connection: Connection, visible: LotFilter) -> list[ProblemCount]:
    """Counts the cameras that have each problem, the commonest first."""
    by_camera = _by_camera(connection, None if visible.ids is None else list(visible.ids))
    counts = Counter(code for own in by_camera.values() for code in sorted(_codes(own)))
    return [{"code": code, "cameras": count} for code, count in counts.most_common()]


def _by_camera(connection: Connection, lot_ids: list[str] | None) -> dict[str, list[Problem]]:
    problems = defaultdict(list)
    for found in problems_of(connection, lot_ids).values():
        for problem in found:
            problems[problem["camera"]].append(problem)
    return problems


def _codes(problems: list[Problem]) -> set[str]:
    """Returns one camera's codes, with `any` if one of them needs attention."""
    codes = {problem["code"] for problem in problems}
    return codes | {ANY_PROBLEM} if codes - _NOTHING_TO_MEND else codes
