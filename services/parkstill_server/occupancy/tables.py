from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
)

from parkstill_server.database import Instant, metadata

# One row per report: see `Entry`. The columns run from wide to narrow, so none is padded.
# Cameras are never removed, so a foreign key would only slow the busiest insert.
reports = Table(
    "reports",
    metadata,
    Column("observed_at", Instant, nullable=False),
    Column("camera_pk", Integer, nullable=False),
    Column("layout_version", Integer, nullable=False),
    Column("life_seconds", SmallInteger, nullable=False),
    Column("occupied", SmallInteger, nullable=False),
    Column("empty", SmallInteger, nullable=False),
    Column("gaps", LargeBinary, nullable=False),
    Column("cells", LargeBinary, nullable=False),
    PrimaryKeyConstraint("camera_pk", "observed_at"),
    sqlite_with_rowid=False,
)

# One row per lot and UTC day that has reports.
rollups = Table(
    "rollups",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("day", Integer, primary_key=True),
    # Both null until the day is summed, and again after a late report.
    Column("totals", LargeBinary),
    Column("summed_at", Instant),
    # The day's reports were deleted, so its totals are final.
    Column("sealed", Boolean, nullable=False, default=False),
    Index(None, "sealed", "summed_at", "day"),
)
