"""The table of each day's totals of stays."""

from sqlalchemy import Column, ForeignKey, Integer, LargeBinary, Table, Text

from parkstill_server.base.database import metadata

# One row per lot and local day: see `StayTotals`. A cache, like the rollups.
stay_totals = Table(
    "stay_totals",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("sums", LargeBinary, nullable=False),
    Column("minutes", LargeBinary, nullable=False),
)
