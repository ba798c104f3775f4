"""The table of forecasts that are made ahead for the public page."""

from sqlalchemy import Column, ForeignKey, LargeBinary, Table, Text

from parkstill_server.base.database import Instant, metadata

# A cache, with one row for each published lot.
forecasts = Table(
    "forecasts",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id", ondelete="CASCADE"), primary_key=True),
    Column("made_at", Instant, nullable=False),
    # Null where the lot has too little history.
    Column("steps", LargeBinary),
)
