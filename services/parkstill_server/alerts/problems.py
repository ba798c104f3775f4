"""What is wrong with cameras now."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

from sqlalchemy import Connection, Row, exists, func, select

from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import AgentHealth, Fault
from parkstill_server.alerts.darkness import in_usual_night
from parkstill_server.base import clock
from parkstill_server.base.fields import example
from parkstill_server.base.leases import STOPPED
from parkstill_server.base.tables import jobs
from parkstill_server.learning.camera_overview import SERVER_FAULT, faults_of
from parkstill_server.learning.tables import trainings, view_monitors
from parkstill_server.occupancy.entries import IS_LATEST
from parkstill_server.occupancy.staleness import LONGEST_LIFE
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.agents import loss_faults, twin_faults
from parkstill_server.sites.cameras import Origin
from parkstill_server.sites.phases import SERVES_RELEASE
from parkstill_server.sites.tables import cameras, layouts, lots
from parkstill_server.spot_checks.problems import check_problems

DARK = "dark"
# Steps of setting a camera up, and its usual night. Nobody needs to be woken for these.
NO_ALERT = ("needs_layout", "no_reports", DARK)

_later = trainings.alias()
# A refusal is a problem only while it keeps the camera from going live.
_STANDING_REFUSAL = (
    (trainings.c.camera_pk == cameras.c.pk)
    & ~trainings.c.passed
    & (trainings.c.finished_at >= cameras.c.onboarding_since)
    & ~SERVES_RELEASE
    & ~exists().where(_later.c.camera_pk == trainings.c.camera_pk, _later.c.id > trainings.c.id)
)
_HEALTH = (
    select(
        *cameras.c["id", "lot_id", "first_report_at", "agent_health", "agent_notes"],
        *reports.c["observed_at", "life_seconds"],
        layouts.c.created_at.label("set_up_at"),
        cameras.c.last_contact_at,
        func.coalesce(cameras.c.added_at, layouts.c.created_at, 0).label("added_at"),
        view_monitors.c.seen_at,
        SERVER_FAULT,
        trainings.c.gate["reason"].as_string().label("refusal"),
        exists().where(jobs.c.camera_pk == cameras.c.pk, STOPPED).label("job_stopped"),
        (lots.c.published & (cameras.c.layout_origin == Origin.FOUND)).label("shows_unchecked"),
    )
    .join_from(cameras, lots)
    .outerjoin_from(cameras, reports, IS_LATEST)
    .outerjoin(layouts, (layouts.c.camera_pk == cameras.c.pk) & (layouts.c.version == 1))
    .outerjoin(view_monitors, view_monitors.c.camera_pk == cameras.c.pk)
    .outerjoin(trainings, _STANDING_REFUSAL)
    .where(cameras.c.deleted_at.is_(None))
    .order_by(cameras.c.id)
)


@example(camera="gate", code="silent", detail="no status since 2026-03-02T08:30:00Z")
class Problem(TypedDict):
    camera: str
    code: str
    detail: str


def problems_of(
    connection: Connection, lot_ids: Sequence[str] | None = None
) -> dict[str, list[Problem]]:
    """Returns the problems by lot, for those lots or for all. A lot with none is left out."""
    query = _HEALTH if lot_ids is None else _HEALTH.where(cameras.c.lot_id.in_(lot_ids))
    found: dict[str, list[Problem]] = defaultdict(list)
    rows = [(row, _faults(row)) for row in connection.execute(query)]
    dark = [row.id for row, faults in rows if any(fault.is_darkness for fault in faults)]
    at_night = in_usual_night(connection, dark) if dark else set()
    for row, faults in rows:
        for code, detail in dict(_problems(row, faults, row.id in at_night)).items():
            found[row.lot_id].append({"camera": row.id, "code": code, "detail": detail})
    for lot_id, camera, code, detail in check_problems(connection, lot_ids):
        found[lot_id].append({"camera": camera, "code": code, "detail": detail})
    return dict(found)


def _faults(row: Row[*tuple[Any, ...]]) -> list[Fault]:
    if not (row.agent_health or row.fault):
        return []
    return faults_of(AgentHealth.model_validate(row.agent_health or {}), row.fault)


def _problems(
    row: Row[*tuple[Any, ...]], faults: list[Fault], is_night: bool
) -> Iterator[tuple[str, str]]:
    if row.set_up_at is None:
        yield "needs_layout", "it has no layout yet"
        # It sends no status yet, so none can expire. A replay's frames are older than the camera.
        if row.last_contact_at and row.last_contact_at + LONGEST_LIFE <= clock.now():
            code = "silent" if (row.seen_at or 0) > row.added_at else "no_reports"
            yield code, f"no frame since {format_time(clock.moment(row.last_contact_at))}"
    elif row.first_report_at is None:
        yield "no_reports", "it has sent no status yet"
    elif row.observed_at is None:
        yield "silent", "no status for longer than reports are kept"
    elif (expiry := row.observed_at + row.life_seconds * clock.SECOND) <= clock.now():
        detail = f"no status since {format_time(clock.moment(row.observed_at))}"
        if expiry > row.added_at:
            yield "silent", detail
        else:
            yield "no_reports", f"{detail}, before it was added: a replay, or a wrong clock"
    if row.agent_notes:  # Before the agent's own faults, whose words then take their place.
        for fault in (*twin_faults(row.agent_notes), *loss_faults(row.agent_notes)):
            yield fault.code, fault.detail
    for fault in faults:
        if fault.is_darkness and fault.code == "obscured":
            yield DARK, fault.detail  # A lens is not covered by the unlit part of a lit lot.
        elif fault.is_darkness and is_night:
            yield DARK, "the spaces are too dark to read, as is usual at this hour"
        else:
            yield fault.code, fault.detail
    if row.shows_unchecked:
        yield "unchecked", "its lot is published with spaces that were found, and not checked"
    if row.refusal is not None:
        yield "refused", row.refusal
    if row.job_stopped:
        yield "job_stopped", "a job failed too often, and waits for an operator to retry it"
