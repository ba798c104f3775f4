from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from parkstill_server.database import Instant, metadata

releases = Table(
    "releases",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("size", Integer, nullable=False),
    Column("created_at", Instant, nullable=False),
)
