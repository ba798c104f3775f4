from sqlalchemy import Column, Double, Table, Text

from parkstill_server.database import metadata

lots = Table(
    "lots",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("timezone", Text, nullable=False),
    Column("latitude", Double),
    Column("longitude", Double),
)
