"""The tables of frames that were looked at, of proposals, and of the editor's searches."""

from sqlalchemy import JSON, BigInteger, Column, Date, ForeignKey, Integer, LargeBinary, Table, Text

from parkstill_server.base.database import Instant, metadata

# What the finder saw in a frame, so that it sees no frame twice. It outlives the frame.
looks = Table(
    "looks",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("captured_at", Instant, primary_key=True),
    Column("local_day", Date, nullable=False),
    Column("frame_id", BigInteger, nullable=False),
    # Null if the frame's file was lost.
    Column("detections", LargeBinary),
    Column("cars", Integer, nullable=False),
)

proposals = Table(
    "proposals",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    # A `Proposal` from all the looks, rubbed-out areas included, so that they can be brought back.
    Column("document", Text),
    Column("ignored_areas", JSON, nullable=False, default=list),
    # The time of the newest frame that was checked for a first car.
    Column("watched_until", Instant),
)

# A camera has one search: the newest that was asked for.
searches = Table(
    "searches",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("id", Text, nullable=False),
    # The operator's own picture in the file store, until it has been looked at.
    Column("picture_key", Text),
    # A `Proposal`. Null while the search is due.
    Column("document", Text),
)
