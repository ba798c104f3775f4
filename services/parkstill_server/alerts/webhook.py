"""Posts alerts to the address in the settings, and to no other."""

import hashlib
import hmac

import httpx2
import structlog
from pydantic_core import to_json
from sqlalchemy import exists, select, update

from parkstill_server.alerts.log import Notice, notice_of
from parkstill_server.alerts.tables import Delivery, alerts
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.settings import Settings

# With waits that double from a minute to an hour, this is about a day.
MAX_ATTEMPTS = 30
_TIMEOUT_SECONDS = 5

_earlier = alerts.alias()
_IS_PENDING = alerts.c.delivery == Delivery.PENDING
# A recovery must not overtake its alert. Other cameras' alerts need not wait for either.
_IS_NEXT = ~exists().where(
    _earlier.c.delivery == Delivery.PENDING,
    _earlier.c.camera == alerts.c.camera,
    _earlier.c.id < alerts.c.id,
)


def deliver_an_alert(database: Database, settings: Settings) -> bool:
    """Posts one due alert. Returns False if there was none, or if the receiver failed."""
    if settings.webhook_url is None:
        return False
    due = select(alerts).where(_IS_PENDING, _IS_NEXT, alerts.c.not_before <= clock.now())
    with database.read() as connection:
        row = connection.execute(due.order_by(alerts.c.attempts, alerts.c.id).limit(1)).first()
    if row is None:
        return False
    failure = _post(settings.webhook_url.get_secret_value(), settings, notice_of(row))
    if failure:
        structlog.get_logger().warning(
            "webhook failed", alert=row.id, attempt=row.attempts + 1, reason=failure
        )
    with database.write() as connection:
        connection.execute(
            update(alerts)
            .where(alerts.c.id == row.id)
            .values(after_attempt(row.attempts, not failure))
        )
    return not failure


def after_attempt(earlier_attempts: int, is_delivered: bool) -> dict[str, object]:
    """Returns what an outbox's row is to hold after one more attempt."""
    attempts = earlier_attempts + 1
    undelivered = Delivery.PENDING if attempts < MAX_ATTEMPTS else Delivery.FAILED
    return {
        "delivery": Delivery.DELIVERED if is_delivered else undelivered,
        "attempts": attempts,
        "not_before": clock.now() + min(clock.MINUTE * 2**earlier_attempts, clock.HOUR),
    }


def _post(url: str, settings: Settings, notice: Notice) -> str | None:
    """Posts a notice, and returns why that failed, if it did.

    The reason never quotes the address, which may hold a secret.
    """
    summary = "Camera {camera} in lot {lot}: {code} {event}".format_map(notice)
    body = to_json({**notice, "text": summary})
    headers = {"Content-Type": "application/json"}
    if settings.webhook_secret:
        key = settings.webhook_secret.get_secret_value().encode()
        headers["Parkstill-Signature"] = f"sha256={hmac.new(key, body, hashlib.sha256).hexdigest()}"
    try:
        # Streamed, so that the answer's body is never read.
        with httpx2.stream(
            "POST",
            url,
            content=body,
            headers=headers,
            timeout=_TIMEOUT_SECONDS,
            follow_redirects=False,
        ) as answer:
            return None if answer.is_success else f"it answered {answer.status_code}"
    except httpx2.HTTPError as error:
        return type(error).__name__
