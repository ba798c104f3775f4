"""The record of each problem's beginning and end."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field
from sqlalchemy import Connection, Row, delete, insert, select, update

from parkstill_server.alerts.problems import NO_ALERT, problems_of
from parkstill_server.alerts.tables import alerts
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.fields import Page, example
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import cameras

_KEPT = 90 * clock.DAY


class Delivery(StrEnum):
    NONE = "none"
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


class Notice(TypedDict):
    """The body that the webhook is sent for an alert."""

    id: int
    at: datetime
    event: Literal["raised", "recovered"]
    lot: str
    camera: str
    code: str
    detail: str


@example(
    id=12,
    at="2026-03-02T08:36:00Z",
    event="raised",
    lot="station",
    camera="gate",
    code="silent",
    detail="no status since 2026-03-02T08:30:00Z",
    delivery="delivered",
)
class Alert(Notice):
    delivery: Annotated[Delivery, Field(description="To the webhook. `none` if there is none.")]


def notice_of(row: Row[*tuple[Any, ...]]) -> Notice:
    return {
        "id": row.id,
        "at": clock.moment(row.at),
        "event": row.event,
        "lot": row.lot,
        "camera": row.camera,
        "code": row.code,
        "detail": row.detail,
    }


def list_alerts(connection: Connection, visible: LotFilter, page: Page) -> list[Alert]:
    query = select(alerts).where(visible.on(alerts.c.lot))
    rows = connection.execute(page.of(query, alerts.c.id, backwards=True))
    return [{**notice_of(row), "delivery": row.delivery} for row in rows]


def log_alerts(database: Database, to_webhook: bool) -> None:
    """Compares today's problems with the standing alerts. One worker at a time calls this."""
    with database.read() as connection:
        problems = {
            (lot, problem["camera"], problem["code"]): problem["detail"]
            for lot, found in problems_of(connection).items()
            for problem in found
            if problem["code"] not in NO_ALERT
        }
        rows = connection.execute(select(alerts).where(alerts.c.standing).order_by(alerts.c.id))
        standing = {(row.lot, row.camera, row.code): row.id for row in rows}
        existing = set(connection.scalars(select(cameras.c.id)))
    over = [key for key in standing if key not in problems]
    news = [
        (key, "recovered", "this is over" if key[1] in existing else "the camera was deleted")
        for key in over
    ] + [(key, "raised", detail) for key, detail in problems.items() if key not in standing]
    if not news:
        return
    now, delivery = clock.now(), Delivery.PENDING if to_webhook else Delivery.NONE
    with database.write() as connection:
        ended = alerts.c.id.in_([standing[key] for key in over])
        connection.execute(update(alerts).where(ended).values(standing=False))
        connection.execute(
            insert(alerts).values(at=now, delivery=delivery),
            [
                {"lot": lot, "camera": camera, "code": code, "detail": detail}
                | {"event": event, "standing": event == "raised"}
                for (lot, camera, code), event, detail in news
            ],
        )
        connection.execute(delete(alerts).where(alerts.c.at < now - _KEPT, ~alerts.c.standing))
