"""Sends alerts to the email and chat channels. Those that arise together go in one message."""

import re
from collections.abc import Sequence
from typing import Any
from zoneinfo import ZoneInfo

import structlog
from sqlalchemy import Row, func, select, update

from parkstill_server.alerts.log import NAMED_ALERTS
from parkstill_server.alerts.tables import Delivery, alerts, messages
from parkstill_server.alerts.webhook import after_attempt
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.notifiers import notify
from parkstill_server.base.settings import Settings
from parkstill_server.sites.tables import lots

_MOST_IN_A_MESSAGE = 50
_IS_PENDING = messages.c.delivery == Delivery.PENDING
# What would make a name, or a device's words, a mention or a disguised link in a chat.
_MARKUP = re.compile(r"[@<]|\](?=\()")

type _Alert = Row[*tuple[Any, ...]]


def send_a_message(database: Database, settings: Settings) -> bool:
    """Sends one channel its oldest alerts, so they arrive in order. False if none is due."""
    due = (
        select(messages.c.channel)
        .where(_IS_PENDING, messages.c.channel.in_(settings.alert_channels))
        .group_by(messages.c.channel)
        .having(func.max(messages.c.not_before) <= clock.now())
        .order_by(func.max(messages.c.attempts))
    )
    with database.read() as connection:
        if not settings.alert_channels or (channel := connection.scalar(due.limit(1))) is None:
            return False
        own = _IS_PENDING & (messages.c.channel == channel)
        query = NAMED_ALERTS.add_columns(lots.c.timezone, messages.c.attempts.label("tries"))
        query = query.join(messages, messages.c.alert_id == alerts.c.id).where(own)
        rows = connection.execute(query.order_by(alerts.c.id).limit(_MOST_IN_A_MESSAGE)).all()
    if not rows:
        return False
    body = "\n\n".join(_paragraph(row, settings.public_url) for row in rows)
    is_warning = any(row.event == "raised" for row in rows)
    address = settings.alert_channels[channel].get_secret_value()
    if not (is_sent := notify(address, _title(rows), body, is_warning)):
        structlog.get_logger().warning("alert channel failed", channel=channel, alerts=len(rows))
    with database.write() as connection:
        for row in rows:
            change = update(messages).where(own, messages.c.alert_id == row.id)
            connection.execute(change.values(after_attempt(row.tries, is_sent)))
    return True


def _title(rows: Sequence[_Alert]) -> str:
    if len(rows) == 1:
        return f"Parkstill: {_headline(rows[0])}"
    raised = sum(row.event == "raised" for row in rows)
    counts = {"new": raised, "over": len(rows) - raised}
    return "Parkstill alerts: " + ", ".join(f"{n} {word}" for word, n in counts.items() if n)


def _headline(row: _Alert) -> str:
    problem = row.code.replace("_", " ")
    news = problem if row.event == "raised" else f"over: {problem}"
    return _as_text(f"{row.camera_name}, {row.lot_name}: {news}")


def _paragraph(row: _Alert, public_url: str | None) -> str:
    at = clock.moment(row.at).astimezone(ZoneInfo(row.timezone))
    lines = [_headline(row), f"{at:%Y-%m-%d %H:%M %Z}: {_as_text(row.detail)}"]
    if public_url and row.camera_exists:
        lines.append(f"{public_url}/#/cameras/{row.camera}")
    return "\n".join(lines)


def _as_text(words: str) -> str:
    return _MARKUP.sub("\\g<0>\N{ZERO WIDTH SPACE}", " ".join(words.split()))
