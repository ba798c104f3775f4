"""The email and chat channels that the settings name, and the lots chosen for each.

An address comes from the environment alone, so no caller can aim the server at another machine,
and the database holds no password of a mail server.
"""

from collections import defaultdict
from collections.abc import Collection

from pydantic import BaseModel, Field
from sqlalchemy import Connection, delete, func, insert, select

from parkstill_server.alerts.tables import Delivery, channel_lots, limited_channels, messages
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.notifiers import open_notifier
from parkstill_server.base.settings import Settings
from parkstill_server.sites.lots import get_lot


class Channel(BaseModel):
    id: str = Field(examples=["night-shift"])
    service: str = Field(examples=["E-Mail"])
    lots: list[str] | None = Field(description="Null for all lots, also those added later.")
    waiting: int = Field(description="Alerts that it has failed to take, and will be sent again.")
    failed: int = Field(description="Alerts in the record that it never took.")


def list_channels(connection: Connection, settings: Settings) -> list[Channel]:
    chosen = chosen_lots(connection)
    unsent = (messages.c.delivery != Delivery.DELIVERED) & (messages.c.attempts > 0)
    kinds = messages.c["channel", "delivery"]
    rows = connection.execute(
        select(*kinds, func.count().label("alerts")).where(unsent).group_by(*kinds)
    )
    counts = {(row.channel, row.delivery): row.alerts for row in rows}
    return [
        Channel(
            id=name,
            service=str(open_notifier(address.get_secret_value()).service_name),
            lots=sorted(chosen[name]) if name in chosen else None,
            waiting=counts.get((name, Delivery.PENDING), 0),
            failed=counts.get((name, Delivery.FAILED), 0),
        )
        for name, address in settings.alert_channels.items()
    ]


def chosen_lots(connection: Connection) -> dict[str, set[str]]:
    """Returns the lots by channel. One that is left out is for all lots."""
    chosen: dict[str, set[str]] = defaultdict(set)
    query = select(limited_channels.c.id, channel_lots.c.lot_id)
    for name, lot_id in connection.execute(query.outerjoin_from(limited_channels, channel_lots)):
        chosen[name] |= {lot_id} - {None}
    return dict(chosen)


def choose_lots(connection: Connection, name: str, lot_ids: Collection[str] | None) -> None:
    connection.execute(delete(channel_lots).where(channel_lots.c.channel == name))
    connection.execute(delete(limited_channels).where(limited_channels.c.id == name))
    if lot_ids is not None:
        connection.execute(insert(limited_channels).values(id=name))
        for lot_id in set(lot_ids):
            get_lot(connection, lot_id)
            connection.execute(insert(channel_lots).values(channel=name, lot_id=lot_id))


def address_of(settings: Settings, name: str) -> str:
    if name not in settings.alert_channels:
        raise NotFoundError(f"PARKSTILL_ALERT_CHANNELS names no channel {name!r}")
    return settings.alert_channels[name].get_secret_value()
