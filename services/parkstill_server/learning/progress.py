"""How far a camera's onboarding has come, and when it is time to train."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from parkstill_server.base import clock
from parkstill_server.base.errors import ConflictError
from parkstill_server.base.settings import Settings
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.learning.training_records import last_training, training_of
from parkstill_server.sites.cameras import Camera, lock_camera, schedule_review
from parkstill_server.sites.life_cycle import begin_retraining, end_retraining, set_training_due
from parkstill_server.sites.phases import Learning


class Progress(BaseModel):
    days_labelled: int
    frames_waiting: int
    frames_labelled: int
    frames_unusable: int = Field(description="Blind, moved or lost. They give no labels.")
    confident_occupied: int
    confident_empty: int


class DayEnd(NamedTuple):
    midnight: int
    at: int
    """That midnight, or later if uploads are still arriving."""


class _Day(NamedTuple):
    day: date
    last_received_at: int
    waiting: int
    labelled: int
    unusable: int
    confident_occupied: int
    confident_empty: int


def progress_of(connection: Connection, camera: Camera) -> Progress:
    days = _days(connection, camera)
    return Progress(
        days_labelled=sum(day.labelled > 0 for day in days),
        frames_waiting=sum(day.waiting for day in days),
        frames_labelled=sum(day.labelled for day in days),
        frames_unusable=sum(day.unusable for day in days),
        confident_occupied=sum(day.confident_occupied for day in days),
        confident_empty=sum(day.confident_empty for day in days),
    )


def review(connection: Connection, camera_pk: int, settings: Settings) -> list[date]:
    """Moves the camera between onboarding and training, and gives the days to train on, if any."""
    camera = lock_camera(connection, camera_pk)
    if camera.phase.learning is Learning.IDLE:
        schedule_review(connection, camera_pk, None)
        return []
    days = _days(connection, camera)
    if camera.phase.learning is Learning.RETRAINING:
        schedule_review(connection, camera_pk, None)
        if labelled := [day.day for day in days if day.labelled]:
            return labelled
        end_retraining(connection, camera_pk)  # Its frames expired while it waited.
        return []
    review_at = _day_end(days, camera, settings).at if days else 0
    is_open = review_at > clock.now()
    ready = []
    for day in days[:-1] if is_open else days:
        if day.waiting:
            break
        if day.labelled:
            ready.append(day.day)
    due = len(ready) >= camera.days and not set(ready) <= days_tried(connection, camera)
    set_training_due(connection, camera_pk, due)
    schedule_review(connection, camera_pk, review_at if is_open else None)
    return ready if due else []


def request_retraining(connection: Connection, camera_pk: int) -> None:
    """Makes a training due on every day that has labels, without waiting for more."""
    camera = lock_camera(connection, camera_pk)
    serving = training_of(connection, camera_pk, camera.release) if camera.runs_student else None
    if serving and serving.automatic:
        # On the old look's days, a student of the old look would pass for the better one.
        raise ConflictError(
            f"release {camera.release} of camera {camera.id} learnt a newer look than its stored "
            "frames show: have it learn afresh, or roll back first"
        )
    days = progress_of(connection, camera).days_labelled
    if days < 2 and not camera.phase.is_training:
        raise ConflictError(
            f"training takes labelled frames of 2 days, and camera {camera.id} has {days} stored"
        )
    begin_retraining(connection, camera_pk)


def end_of_day(
    connection: Connection, camera: Camera, number: int, settings: Settings
) -> int | None:
    """Returns when the camera's day of that number is over, or None if it has not begun."""
    days = _days(connection, camera)
    if len(days) < number:
        return None
    return _day_end(days, camera, settings).at if len(days) == number else 0


def newest_day_ends(connection: Connection, camera: Camera, settings: Settings) -> DayEnd | None:
    """Returns when the newest day of this onboarding is over, or None if it has no frame."""
    days = _days(connection, camera)
    return _day_end(days, camera, settings) if days else None


def labelled_days(connection: Connection, camera: Camera) -> set[date]:
    return {day.day for day in _days(connection, camera) if day.labelled}


def days_tried(connection: Connection, camera: Camera) -> set[date]:
    """Returns the days that this onboarding's last training learnt from."""
    last = last_training(connection, camera)
    is_own = last and clock.instant(last.finished_at) >= camera.onboarding_since
    return set(last.days) if last and is_own else set()


def _day_end(days: Sequence[_Day], camera: Camera, settings: Settings) -> DayEnd:
    """Returns when the newest day is over: after its midnight, once uploads have gone quiet."""
    midnight = datetime.combine(days[-1].day + timedelta(days=1), time(), camera.zone)
    quiet = max(day.last_received_at for day in days) + round(settings.quiet_seconds * clock.SECOND)
    return DayEnd(clock.instant(midnight), max(clock.instant(midnight), quiet))


def _days(connection: Connection, camera: Camera) -> list[_Day]:
    stages = (Stage.WAITING, Stage.LABELLED, Stage.UNUSABLE)
    rows = connection.execute(
        select(
            frames.c.local_day,
            func.max(frames.c.received_at),
            *(func.count().filter(frames.c.stage == stage) for stage in stages),
            func.sum(frames.c.confident_occupied),
            func.sum(frames.c.confident_empty),
        )
        .where(
            frames.c.camera_pk == camera.pk,
            frames.c.received_at >= camera.onboarding_since,
            frames.c.stage.in_(stages),
        )
        .group_by(frames.c.local_day)
        .order_by(frames.c.local_day)
    )
    return [_Day._make(row) for row in rows]
