"""What a camera is waiting for, before its next step towards going live."""

from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from parkstill_server.base import clock
from parkstill_server.base.fields import Moment
from parkstill_server.base.settings import Settings
from parkstill_server.finding.schedule import DAYS_TO_ADOPT
from parkstill_server.learning.progress import (
    days_tried,
    end_of_day,
    labelled_days,
    newest_day_ends,
    progress_of,
)
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.tables import cameras


class Waiting(BaseModel):
    code: Literal[
        "agent", "frame", "spaces", "labels", "days", "midnight", "quiet", "training", "nothing"
    ]
    detail: str = Field(examples=["training starts when this day is over, at the lot's midnight"])
    until: Moment | None = Field(default=None, description="When the wait ends, if that is known.")


def waiting_for(connection: Connection, camera: Camera, settings: Settings) -> Waiting:
    if camera.phase.is_training:
        detail = "a student is being trained, or waits for its turn on the server"
        return Waiting(code="training", detail=detail)
    if camera.runs_student:
        return Waiting(code="nothing", detail="it is live")
    ends = newest_day_ends(connection, camera, settings)
    if ends is None:
        if connection.scalar(select(cameras.c.last_contact_at).where(cameras.c.pk == camera.pk)):
            return Waiting(
                code="frame", detail="it has been heard from, and has yet to send a picture"
            )
        return Waiting(code="agent", detail="nothing has been heard from it: start its agent")
    if camera.layout_version is None:
        return _for_spaces(end_of_day(connection, camera, DAYS_TO_ADOPT, settings))

    progress, days = progress_of(connection, camera), labelled_days(connection, camera)
    is_open = clock.now() < ends.at
    if progress.frames_waiting and not (days and is_open):
        detail = f"the teacher has {_some(progress.frames_waiting, 'frame')} left to label"
        return Waiting(code="labels", detail=detail)
    if not days:
        return Waiting(
            code="frame", detail="no frame so far was clear and in place enough to label"
        )
    if len(days) < camera.days:
        more = _some(camera.days - len(days), "more day")
        detail = f"it needs frames of {more}. Training starts at the midnight after the last"
        return Waiting(code="days", detail=detail)
    if days <= days_tried(connection, camera):
        detail = "its student was refused, so it needs frames of another day before the next try"
        return Waiting(code="days", detail=detail)
    if clock.now() < ends.midnight:
        detail = "training starts when this day is over, at the lot's midnight"
        return Waiting(code="midnight", detail=detail, until=ends.at)
    detail = "its last day is past, and training starts once its uploads have paused"
    return Waiting(code="quiet", detail=detail, until=ends.at if is_open else None)


def _for_spaces(adopted_at: int | None) -> Waiting:
    if adopted_at is not None and adopted_at <= clock.now():
        detail = "the server is still looking for its spaces. You may draw them instead"
        return Waiting(code="spaces", detail=detail)
    detail = "accept or draw its spaces, or those found are adopted when its second day is over"
    return Waiting(code="spaces", detail=detail, until=adopted_at)


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
