"""All that an operator is told about a camera."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, case, select

from parkstill_core.wire.protocol import AgentHealth, CameraState, Fault
from parkstill_server.base.fields import Moment
from parkstill_server.base.leases import JobFailure, failures_of
from parkstill_server.learning.progress import Progress, progress_of
from parkstill_server.learning.tables import view_monitors
from parkstill_server.learning.training_records import Training, last_training, training_of
from parkstill_server.occupancy.entries import IS_LATEST
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.agents import twin_faults
from parkstill_server.sites.cameras import DISPLAY_NAME, Camera, Origin
from parkstill_server.sites.phases import LIVE, Learning, Phase, Serving
from parkstill_server.sites.tables import cameras


class CameraSummary(BaseModel):
    id: str
    lot: str
    state: CameraState
    days: int = Field(description="Days of labelled frames needed before training.")
    layout_version: int | None
    release: int | None
    last_contact_at: Moment | None
    layout_origin: Origin | None = Field(description="`found` means that nobody has checked it.")
    name: str = Field(description="For people. It is the id unless one was given.")


class CameraOverview(CameraSummary):
    serving: Serving = Field(description="What judges its frames now, whatever it is learning.")
    learning: Learning = Field(description="What is being done towards its next student.")
    progress: Progress
    last_training: Training | None
    release_training: Training | None = Field(description="The one that made its `release`.")
    faults: list[Fault] = Field(description="What the agent or the server finds wrong now.")
    set_aside: int = Field(description="Items of the agent's that the server refused for good.")
    dropped: int = Field(description="Items lost because the agent's outbox was full.")
    failing_jobs: list[JobFailure]


SUMMARIES = select(
    cameras.c.lot_id.label("lot"),
    *cameras.c["id", "state", "days", "layout_version", "release", "last_contact_at"],
    cameras.c.layout_origin,
    DISPLAY_NAME,
).where(cameras.c.deleted_at.is_(None))

# The server stops seeing frames when an agent goes live, so its last finding stands only until a
# report is newer than the frame.
_IS_NEWEST = (view_monitors.c.seen_at >= reports.c.observed_at) | cameras.c.first_report_at.is_(
    None
)
SERVER_FAULT = case((_IS_NEWEST, view_monitors.c.fault)).label("fault")


def faults_of(health: AgentHealth, server_fault: object) -> list[Fault]:
    """Merges the agent's faults with the one that the server found, each code once."""
    own = [Fault.model_validate(server_fault)] if server_fault else []
    return list({fault.code: fault for fault in own + health.faults}.values())


def overview_of(connection: Connection, camera: Camera) -> CameraOverview:
    row = connection.execute(
        SUMMARIES.add_columns(*cameras.c["retraining_from", "agent_health"], SERVER_FAULT)
        .add_columns(cameras.c.agent_notes)
        .outerjoin_from(cameras, reports, IS_LATEST)
        .outerjoin(view_monitors, view_monitors.c.camera_pk == cameras.c.pk)
        .where(cameras.c.pk == camera.pk)
    ).one()
    health = AgentHealth.model_validate(row.agent_health or {})
    phase = Phase.from_columns(row.state, row.retraining_from)
    return CameraOverview(
        **CameraSummary.model_validate(row._asdict()).model_dump(),
        serving=phase.serving,
        learning=Learning.COLLECTING if phase == LIVE and camera.is_gathering else phase.learning,
        progress=progress_of(connection, camera),
        last_training=last_training(connection, camera),
        release_training=training_of(connection, camera.pk, row.release),
        faults=[*faults_of(health, row.fault), *twin_faults(row.agent_notes)],
        set_aside=health.set_aside,
        dropped=health.dropped,
        failing_jobs=failures_of(connection, camera.pk),
    )
