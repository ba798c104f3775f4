"""The tables of spot checks, their pictures, cameras' uptime and automatic retraining."""

from enum import StrEnum

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from parkstill_core.wire.crops import Purpose
from parkstill_server.base.database import BigKey, Instant, metadata


class Mark(StrEnum):
    """What a person saw in a crop."""

    EMPTY = "empty"
    OCCUPIED = "occupied"
    CANNOT_TELL = "cannot_tell"


class Outcome(StrEnum):
    """How an automatic retraining ended."""

    RELEASED = "released"
    REFUSED = "refused"
    CANCELLED = "cancelled"
    UNDONE = "undone"
    """It was released, and then the release before it proved better again."""


# One row for each camera whose spot checks are on. What its agent is told is in `cameras`.
check_states = Table(
    "check_states",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("since", Instant, nullable=False),
    Column("may_retrain", Boolean, nullable=False),
    # How far that release's agreement with the teacher has fallen. Null if it has not.
    Column("disagreement", Text),
    Column("release", Integer),
)

# The only pixels. A row is deleted with its file.
crop_sheets = Table(
    "crop_sheets",
    metadata,
    Column("id", BigKey, primary_key=True),
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), nullable=False),
    Column("purpose", Text, nullable=False),
    Column("taken_at", Instant, nullable=False),
    Column("local_day", Date, nullable=False),
    Column("key", Text, nullable=False),
    Column("expires_at", Instant, nullable=False, index=True),
    Column("stage", Text, nullable=False),
    Column("layout", Text, nullable=False),
    # The teacher's, stored as a frame's are.
    Column("labels", LargeBinary),
    UniqueConstraint("camera_pk", "purpose", "taken_at"),
)
IS_FOR_TRAINING = crop_sheets.c.purpose == Purpose.TRAINING

# What was said of each crop. It names no space, and outlasts the picture and the camera.
spot_checks = Table(
    "spot_checks",
    metadata,
    Column("id", BigKey, primary_key=True),
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), nullable=False),
    Column("taken_at", Instant, nullable=False),
    # Which crop of its sheet it is.
    Column("place", Integer, nullable=False),
    Column("release", Integer, nullable=False),
    Column("local_day", Date, nullable=False),
    Column("month", Text, nullable=False),
    Column("night", Boolean, nullable=False),
    # The spaces × days that it stands for.
    Column("weight", Double, nullable=False),
    # Random. Crops are marked in this order, so whoever stops early has marked a fair sample.
    Column("turn", Integer, nullable=False),
    Column("status", Text, nullable=False),
    # Null until the teacher has judged it, and if the teacher was not sure.
    Column("teacher", Text),
    Column("mark", Text),
    UniqueConstraint("camera_pk", "taken_at", "place"),
    Index(None, "camera_pk", "release", "local_day"),
    # These two hold all that a city's queue and its accuracy read, in the order of reading.
    Index(None, "taken_at", "camera_pk", "mark", "turn"),
    Index(
        "ix_spot_checks_strata",
        *("camera_pk", "month", "night", "release"),
        *("status", "teacher", "mark", "weight", "local_day", "taken_at"),
    ),
)
IS_ITS_SHEET = (
    (crop_sheets.c.camera_pk == spot_checks.c.camera_pk)
    & (crop_sheets.c.purpose == Purpose.CHECK)
    & (crop_sheets.c.taken_at == spot_checks.c.taken_at)
)

# A camera's UTC day, split by the lot's month and by day and night. It outlasts the reports.
uptimes = Table(
    "uptimes",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("day", Integer, primary_key=True),
    Column("month", Text, primary_key=True),
    Column("night", Boolean, primary_key=True),
    Column("summed_at", Instant, nullable=False),
    # In spaces × milliseconds: all, those that a living report covered, and those that it knew.
    Column("due", BigInteger, nullable=False),
    Column("reported", BigInteger, nullable=False),
    Column("known", BigInteger, nullable=False),
)

# Each camera's latest automatic retraining.
retrainings = Table(
    "retrainings",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("started_at", Instant, nullable=False),
    # The release that is to be replaced.
    Column("release", Integer, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("is_due", Boolean, nullable=False, index=True),
    # The rest is null while it is under way.
    Column("outcome", Text),
    Column("detail", Text),
    Column("ended_at", Instant),
    # The day of the camera's newest check by then, from which the pause counts.
    Column("last_day", Date),
)
