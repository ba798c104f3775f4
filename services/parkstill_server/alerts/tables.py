"""The table of alerts."""

from sqlalchemy import Boolean, Column, ForeignKey, Integer, Table, Text

from parkstill_server.base.database import Instant, metadata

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
    # Receivers tell repeats by the id, so none is used twice.
    sqlite_autoincrement=True,
)
