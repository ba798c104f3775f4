"""Spaces are named `camera:space_id` here, so a camera replaced under its id keeps all of this."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, Table, Text

from parkstill_server.database import Instant, metadata

space_settings = Table(
    "space_settings",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("space", Text, primary_key=True),
    # Null for a standard space, and for one that has its lot's coordinates.
    Column("kind", Text),
    Column("latitude", Double),
    Column("longitude", Double),
)

shares = Table(
    "shares",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("space", Text, primary_key=True),
    # The id of the physical space, which is never itself in the column above.
    Column("same_as", Text, nullable=False),
)

closures = Table(
    "closures",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("lot_id", Text, ForeignKey("lots.id"), nullable=False, index=True),
    # Null for the whole lot.
    Column("spaces", JSON(none_as_null=True)),
    Column("starts_at", Instant, nullable=False),
    Column("ends_at", Instant, nullable=False),
    Column("reason", Text),
)
