from uuid import uuid4

from sqlalchemy import Boolean, Column, Double, Table, Text, Uuid

from parkstill_server.database import metadata

lots = Table(
    "lots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("latitude", Double),
    Column("longitude", Double),
    Column("published", Boolean, nullable=False, default=False),
    # For feeds whose ids must be unique in the world, as a lot's own id is not.
    Column("uuid", Uuid, nullable=False, default=uuid4),
)
