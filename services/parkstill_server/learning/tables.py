"""The tables of frames, view monitors and trainings."""

from enum import StrEnum

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Date,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
    false,
)

from parkstill_server.base.database import BigKey, Instant, metadata

LABEL_TYPE = "<f2"


class Stage(StrEnum):
    RECEIVING = "receiving"
    """The file is being written. The row comes first, so that no file is ever without one."""
    WAITING = "waiting"
    LABELLED = "labelled"
    JUDGED = "judged"
    """The camera's student judged the frame. Its answers are never trained on."""
    UNUSABLE = "unusable"
    OLD_VIEW = "old_view"
    """The camera seems to have been aimed elsewhere since. Nothing searches or labels it."""
    PICTURE = "picture"
    """A fresh picture that an operator asked for, to draw on. Nothing judges it."""
    ERASING = "erasing"
    """Nothing may read it any more. The row goes once the file has."""


class Masking(StrEnum):
    """Whether the detail outside a frame's spaces has been destroyed."""

    NOT_YET = "not_yet"
    """It will be, as soon as the camera has a layout and finding spaces has ended."""
    LEFT_WHOLE = "left_whole"
    """A fresh picture, or a frame of the first release: whole until a layout is next saved."""
    DONE = "done"


frames = Table(
    "frames",
    metadata,
    Column("id", BigKey, primary_key=True),
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), nullable=False),
    Column("captured_at", Instant, nullable=False),
    Column("key", Text, nullable=False),
    Column("received_at", Instant, nullable=False, index=True),
    Column("local_day", Date, nullable=False),
    Column("stage", Text, nullable=False),
    # The pseudo-labels: each space's chance of being occupied, in the layout's order.
    Column("labels", LargeBinary),
    Column("layout_version", Integer),
    # An operator's statuses by space id, which training takes in place of those labels.
    Column("corrections", JSON(none_as_null=True)),
    # How far the picture had shifted from the layout.
    Column("shift", JSON(none_as_null=True)),
    Column("confident_occupied", Integer, nullable=False, default=0),
    Column("confident_empty", Integer, nullable=False, default=0),
    Column("masking", Text, nullable=False, server_default=Masking.NOT_YET.value),
    # A blackout area was added since the file was written.
    Column("blackout_due", Boolean, nullable=False, server_default=false(), index=True),
    # It came before the camera had a layout, and showed nothing.
    Column("is_blind", Boolean, nullable=False, server_default=false()),
    UniqueConstraint("camera_pk", "captured_at", "key"),
    Index(None, "stage", "camera_pk", "captured_at"),
    Index(None, "masking", "camera_pk"),
)
IS_STORED = frames.c.stage.not_in([Stage.RECEIVING, Stage.ERASING])

# What the frame health checks remember of a camera, and what they last found.
view_monitors = Table(
    "lookouts",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    # 0 while it has no layout.
    Column("layout_version", Integer, nullable=False),
    Column("memory", LargeBinary, nullable=False),
    Column("fault", JSON(none_as_null=True)),
    # When the frame that `fault` speaks of was taken.
    Column("seen_at", Instant),
)

trainings = Table(
    "trainings",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), nullable=False, index=True),
    Column("finished_at", Instant, nullable=False),
    Column("days", JSON, nullable=False),
    Column("passed", Boolean, nullable=False),
    Column("release", Integer),
    Column("gate", JSON, nullable=False),
    Column("automatic", Boolean, nullable=False, server_default=false()),
)
