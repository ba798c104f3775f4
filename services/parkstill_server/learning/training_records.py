"""The record of each attempt at a student."""

from datetime import date

from pydantic import BaseModel, Field
from sqlalchemy import Connection, insert, select

from parkstill_learning.gate.report import GateReport
from parkstill_server.base import clock
from parkstill_server.base.fields import Moment
from parkstill_server.learning.tables import trainings
from parkstill_server.sites.cameras import Camera


class Training(BaseModel):
    finished_at: Moment
    days: list[date]
    release: int | None
    gate: GateReport
    automatic: bool = Field(description="The server began it, on crops, because agreement fell.")


def last_training(connection: Connection, camera: Camera) -> Training | None:
    row = connection.execute(
        select(trainings)
        .where(trainings.c.camera_pk == camera.pk)
        .order_by(trainings.c.id.desc())
        .limit(1)
    ).first()
    return Training.model_validate(row._asdict()) if row else None


def training_of(connection: Connection, camera_pk: int, release: int | None) -> Training | None:
    """Returns the training that made a release."""
    made_it = (trainings.c.camera_pk == camera_pk) & (trainings.c.release == release)
    row = connection.execute(select(trainings).where(made_it)).first() if release else None
    return Training.model_validate(row._asdict()) if row else None


def add_training(
    connection: Connection,
    camera_pk: int,
    days: list[date],
    gate: GateReport,
    release: int | None,
    automatic: bool = False,
) -> None:
    connection.execute(
        insert(trainings).values(
            camera_pk=camera_pk,
            finished_at=clock.now(),
            days=[day.isoformat() for day in days],
            passed=gate.passed,
            release=release,
            gate=gate.model_dump(mode="json"),
            automatic=automatic,
        )
    )
