"""Turning a camera's spot checks on and off, and telling the operator what that allows."""

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, select

from parkstill_core.wire.crops import (
    CROP_SIDE,
    MAX_CHECKS_PER_DAY,
    MAX_CROPS_PER_SHEET,
    TRAINING_SHEETS_PER_DAY,
)
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.fields import Moment
from parkstill_server.base.settings import Settings
from parkstill_server.sites.cameras import Camera, lock_camera, set_checks_per_day
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.marking import count_unmarked
from parkstill_server.spot_checks.retraining import (
    DAYS_PER_ATTEMPT,
    MAX_GATHERING_DAYS,
    PAUSE_DAYS,
    gathered_days,
    latest_retraining,
    review_agreement,
)
from parkstill_server.spot_checks.tables import Outcome, check_states

MAX_TRAINING_CROPS_PER_DAY = TRAINING_SHEETS_PER_DAY * MAX_CROPS_PER_SHEET


class Permission(BaseModel):
    per_day: int = Field(default=12, ge=1, le=MAX_CHECKS_PER_DAY, description="Random crops.")
    retrain: bool = Field(
        default=True, description="Whether it may send more crops, to train on, if agreement falls."
    )


class Terms(BaseModel):
    """What leaves the camera under each part of the permission, in words for an operator."""

    checks: str
    retraining: str


class RetrainingState(BaseModel):
    started_at: Moment
    days_gathered: int
    days_needed: int
    ended_at: Moment | None
    outcome: Outcome | None = Field(description="Null while it is under way.")
    detail: str | None


class SpotCheckState(Permission):
    on: bool = Field(description="While it is false, `per_day` and `retrain` are the defaults.")
    since: Moment | None
    terms: Terms
    waiting: int = Field(description="The crops that wait to be marked.")
    disagreement: str | None = Field(description="How agreement has fallen, if it has.")
    retraining: RetrainingState | None = Field(description="The latest automatic one.")


def turn_on(connection: Connection, camera_pk: int, permission: Permission) -> None:
    lock_camera(connection, camera_pk)
    set_checks_per_day(connection, camera_pk, permission.per_day)
    change = {"may_retrain": permission.retrain}
    new = upsert(connection, check_states).values(camera_pk=camera_pk, since=clock.now(), **change)
    connection.execute(new.on_conflict_do_update(index_elements=["camera_pk"], set_=change))
    review_agreement(connection, lock_camera(connection, camera_pk))


def turn_off(connection: Connection, camera_pk: int) -> None:
    """Stops all crops, and any retraining. Checks that have arrived can still be marked."""
    camera = lock_camera(connection, camera_pk)
    set_checks_per_day(connection, camera_pk, None)
    connection.execute(delete(check_states).where(check_states.c.camera_pk == camera_pk))
    review_agreement(connection, camera)


def state_of(connection: Connection, settings: Settings, camera: Camera) -> SpotCheckState:
    query = select(check_states).where(check_states.c.camera_pk == camera.pk)
    state, last = connection.execute(query).first(), latest_retraining(connection, camera.pk)
    permission = Permission()
    if state and camera.checks_per_day:
        permission = Permission(per_day=camera.checks_per_day, retrain=state.may_retrain)
    is_current = state and camera.runs_student and state.release == camera.release
    return SpotCheckState(
        **dict(permission),
        on=state is not None,
        since=state.since if state else None,
        terms=_terms(settings),
        waiting=count_unmarked(connection, cameras.c.pk == camera.pk),
        disagreement=state.disagreement if state and is_current else None,
        retraining=RetrainingState(
            **last._asdict(),
            days_gathered=len(gathered_days(connection, camera)),
            days_needed=DAYS_PER_ATTEMPT * (last.attempts + 1),
        )
        if last
        else None,
    )


def _terms(settings: Settings) -> Terms:
    return Terms(
        checks=(
            f"Each crop is a {CROP_SIDE}-pixel square round one space, masked as a frame would "
            f"be, with its time and the student's answer. Operators can see it for "
            f"{settings.crop_days:g} days, and then it is deleted."
        ),
        retraining=(
            f"If agreement with the teacher falls, the camera also sends up to "
            f"{MAX_TRAINING_CROPS_PER_DAY} such crops a day, for at most {MAX_GATHERING_DAYS} "
            f"days and then not for {PAUSE_DAYS}. They are shown to nobody, train a new "
            "student together with older spot checks, and are then deleted. No whole frame is sent."
        ),
    )
