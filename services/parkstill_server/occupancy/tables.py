"""The tables of reports, rollups, counts, closures, shared spaces and spaces' settings."""

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    PrimaryKeyConstraint,
    SmallInteger,
    Table,
    Text,
    false,
)

from parkstill_server.base.database import Instant, metadata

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

# Where a late report's effect on the rows after it has yet to be worked out: see `late_reports`.
unsettled = Table(
    "unsettled",
    metadata,
    Column("camera_pk", Integer, primary_key=True),
    Column("observed_at", Instant, primary_key=True),
)

# Each UTC day's first and last report from before the camera's first layout: see `replays`.
replays = Table(
    "replays",
    metadata,
    Column("camera_pk", Integer, primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("first_at", Instant, nullable=False),
    Column("last_at", Instant, nullable=False),
)

# The lots that a camera was in before its present one: see `tenures`.
former_lots = Table(
    "former_lots",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("since", Instant, primary_key=True),
    Column("until", Instant, nullable=False),
    Column("lot_id", Text, ForeignKey("lots.id"), nullable=False, index=True),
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
    # The totals of the stays that this day bears on are up to date: see `insights/stay_rollups`.
    Column("stays_summed", Boolean, nullable=False, server_default=false()),
    Index(None, "sealed", "summed_at", "day"),
    Index(None, "stays_summed", "lot_id", "day"),
)

# A summed day's changes of status: see `stored_changes`.
day_changes = Table(
    "day_changes",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

# One row per lot and UTC day that has barrier counts: see `STORED_COUNT`.
counts = Table(
    "counts",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("packed", LargeBinary, nullable=False),
)

# Each lot's newest count again, so that the present unpacks nothing.
latest_counts = Table(
    "latest_counts",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("observed_at", Instant, nullable=False),
    Column("occupied", Integer, nullable=False),
    Column("capacity", Integer, nullable=False),
    Column("life_seconds", Integer, nullable=False),
)

# From here on spaces are named `camera:space_id`, so a camera replaced under its id keeps it all.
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
