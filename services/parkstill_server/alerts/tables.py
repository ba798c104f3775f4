"""The tables of alerts, of their messages, and of the lots chosen for channels."""

from enum import StrEnum

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from parkstill_server.base.database import Instant, metadata


class Delivery(StrEnum):
    NONE = "none"
    PENDING = "pending"
    DELIVERED = "delivered"
    FAILED = "failed"


# One row when a problem is raised, and one when it is over. It is also the webhook's outbox.
alerts = Table(
    "alerts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("at", Instant, nullable=False),
    Column("event", Text, nullable=False),
    Column("lot", Text, ForeignKey("lots.id"), nullable=False),
    Column("camera", Text, nullable=False),
    Column("code", Text, nullable=False),
    Column("detail", Text, nullable=False),
    # Raised, and not yet recovered from.
    Column("standing", Boolean, nullable=False, index=True),
    Column("delivery", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False, default=0),
    Column("not_before", Instant, nullable=False, default=0),
    Column("acknowledged_at", Instant),
    Column("acknowledged_by", Text),
    # Receivers tell repeats by the id, so none is used twice.
    sqlite_autoincrement=True,
)

# The outbox of the email and chat channels.
messages = Table(
    "alert_messages",
    metadata,
    Column("alert_id", Integer, ForeignKey("alerts.id", ondelete="CASCADE"), primary_key=True),
    Column("channel", Text, primary_key=True),
    Column("delivery", Text, nullable=False, index=True),
    Column("attempts", Integer, nullable=False, default=0),
    Column("not_before", Instant, nullable=False, default=0),
)

# The channels that are not for all lots. Apart from their lots, so that deleting a channel's last
# lot does not open it to every other.
limited_channels = Table("limited_channels", metadata, Column("id", Text, primary_key=True))

channel_lots = Table(
    "channel_lots",
    metadata,
    Column("channel", Text, ForeignKey("limited_channels.id"), primary_key=True),
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
)
