"""The record of each problem's beginning and end."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, TypedDict

from pydantic import Field
from sqlalchemy import Connection, Row, delete, func, insert, select, update

from parkstill_server.alerts.channels import chosen_lots
from parkstill_server.alerts.problems import NO_ALERT, problems_of
from parkstill_server.alerts.tables import Delivery, alerts, messages
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Page, example
from parkstill_server.sites.lots import LotFilter
from parkstill_server.sites.tables import cameras, lots

_KEPT = 90 * clock.DAY
NAMED_ALERTS = (
    select(
        alerts,
        lots.c.name.label("lot_name"),
        func.coalesce(cameras.c.name, alerts.c.camera).label("camera_name"),
        cameras.c.pk.is_not(None).label("camera_exists"),
    )
    .join_from(alerts, lots)
    .outerjoin(cameras, cameras.c.id == alerts.c.camera)
)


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
    open=True,
    acknowledged_at="2026-03-02T08:41:00Z",
    acknowledged_by="night-shift",
    lot_name="Station square",
    camera_name="Gate",
    camera_exists=True,
)
class Alert(Notice):
    delivery: Annotated[Delivery, Field(description="To the webhook. `none` if there is none.")]
    open: Annotated[bool, Field(description="It was raised, and is not over.")]
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    lot_name: str
    camera_name: str
    camera_exists: bool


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


def list_alerts(
    connection: Connection,
    visible: LotFilter,
    page: Page,
    is_open: bool | None = None,
    acknowledged: bool | None = None,
) -> list[Alert]:
    query = NAMED_ALERTS.where(visible.on(alerts.c.lot))
    if is_open is not None:
        query = query.where(alerts.c.standing == is_open)
    if acknowledged is not None:
        query = query.where(alerts.c.acknowledged_at.is_not(None) == acknowledged)
    return [
        {
            **notice_of(row),
            "delivery": row.delivery,
            "open": row.standing,
            "acknowledged_at": row.acknowledged_at and clock.moment(row.acknowledged_at),
            "acknowledged_by": row.acknowledged_by,
            "lot_name": row.lot_name,
            "camera_name": row.camera_name,
            "camera_exists": row.camera_exists,
        }
        for row in connection.execute(page.of(query, alerts.c.id, backwards=True))
    ]


def find_raised(connection: Connection, visible: LotFilter, alert_id: int) -> Row[*tuple[Any, ...]]:
    own = (alerts.c.id == alert_id) & (alerts.c.event == "raised") & visible.on(alerts.c.lot)
    if (row := connection.execute(select(alerts).where(own)).first()) is None:
        raise NotFoundError(f"no alert {alert_id} was raised")
    return row


def acknowledge(connection: Connection, alert_id: int, who: str | None) -> None:
    """Records who was first to see to an alert. With None, takes that back."""
    change = update(alerts).where(alerts.c.id == alert_id)
    if who is not None:
        change = change.where(alerts.c.acknowledged_at.is_(None))
    at = None if who is None else clock.now()
    connection.execute(change.values(acknowledged_at=at, acknowledged_by=who))


def log_alerts(database: Database, to_webhook: bool, channels: Collection[str] = ()) -> None:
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
        lot_of = {
            row.id: row.lot_id for row in connection.execute(select(*cameras.c["id", "lot_id"]))
        }
    over = [key for key in standing if key not in problems]
    news = [(key, "recovered", _why_over(*key[:2], lot_of)) for key in over] + [
        (key, "raised", detail) for key, detail in problems.items() if key not in standing
    ]
    if not news:
        return
    now, delivery = clock.now(), Delivery.PENDING if to_webhook else Delivery.NONE
    with database.write() as connection:
        ended = alerts.c.id.in_([standing[key] for key in over])
        connection.execute(update(alerts).where(ended).values(standing=False))
        added = connection.execute(
            insert(alerts).values(at=now, delivery=delivery).returning(alerts.c.id, alerts.c.lot),
            [
                {"lot": lot, "camera": camera, "code": code, "detail": detail}
                | {"event": event, "standing": event == "raised"}
                for (lot, camera, code), event, detail in news
            ],
        ).all()
        chosen = chosen_lots(connection)
        if outgoing := [
            {"alert_id": alert_id, "channel": channel}
            for alert_id, lot in added
            for channel in channels
            if channel not in chosen or lot in chosen[channel]
        ]:
            connection.execute(insert(messages).values(delivery=Delivery.PENDING), outgoing)
        connection.execute(delete(alerts).where(alerts.c.at < now - _KEPT, ~alerts.c.standing))


def _why_over(lot: str, camera: str, lot_of: Mapping[str, str]) -> str:
    if camera not in lot_of:
        return "the camera was deleted"
    return "this is over" if lot_of[camera] == lot else "the camera was moved to another lot"
