"""The tables of lots, cameras, layouts and releases."""

from uuid import uuid4

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    Uuid,
    false,
)

from parkstill_server.base.database import Instant, metadata

cameras = Table(
    "cameras",
    metadata,
    Column("pk", Integer, primary_key=True),
    # A deleted camera keeps its row for the lot's history, and gives up its id.
    Column("id", Text, unique=True),
    Column("former_id", Text),
    Column("deleted_at", Instant),
    # When a deleted camera's files were found to be gone for good.
    Column("erased_at", Instant),
    # Null only for a deleted camera whose lot was deleted too.
    Column("lot_id", Text, ForeignKey("lots.id"), index=True),
    # Since when it is in that lot. Null if it always was: see `occupancy/tenures`.
    Column("moved_at", Instant),
    # Null if it goes by its id.
    Column("name", Text),
    # With `retraining_from`, the stored form of a `Phase`. Only `life_cycle` writes the two.
    Column("state", Text, nullable=False, index=True),
    Column("days", Integer, nullable=False),
    Column("layout_version", Integer),
    # An `Origin`. Null with no layout.
    Column("layout_origin", Text),
    # When the job that finds its spaces next has something to do.
    Column("find_at", Instant, index=True),
    Column("release", Integer),
    # Frames received before this belong to an earlier onboarding.
    Column("onboarding_since", Instant, nullable=False),
    # When the newest day will be over if no later frame comes.
    Column("review_at", Instant, index=True),
    # Set while a training that an operator asked for is due: the state to return to.
    Column("retraining_from", Text),
    Column("live_since", Instant),
    Column("first_report_at", Instant),
    Column("last_contact_at", Instant),
    Column("agent_health", JSON(none_as_null=True)),
    # With `pk`, which a restored backup reuses, this tells a camera from its namesakes.
    Column("added_at", Instant),
    # The run of an agent that polled last.
    Column("agent", Text),
    Column("agent_notes", JSON(none_as_null=True)),
    # The blackout areas as JSON. Text, so that reading a camera for each report parses nothing.
    Column("blackout", Text),
    # The periods that an operator erased, likewise.
    Column("erased_periods", Text),
    Column("picture_asked_at", Instant),
    # As many frames have been looked at for spaces as ever will be.
    Column("finding_ended", Boolean, nullable=False, server_default=false()),
    # Null unless an operator has turned spot checks on.
    Column("checks_per_day", Integer),
    # Until when it sends crops for a new student.
    Column("gathering_until", Instant),
    # The SHA-256 of a student that spot checks show to be so wrong that it is to say unknown.
    Column("withheld_model", Text),
    # When the job that judges its crops next has something to do.
    Column("check_at", Instant, index=True),
)

layouts = Table(
    "layouts",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("created_at", Instant, nullable=False),
    Column("capacity", Integer, nullable=False),
    Column("space_ids", JSON, nullable=False),
    Column("document", Text, nullable=False),
    # The earlier version whose view this one keeps. Null if it has a view of its own.
    Column("view_since", Integer),
    # That view as a view monitor saves it, if the server had the picture.
    Column("view", LargeBinary),
)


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
    Column("district", Text),
    Column("placement", Text, nullable=False, server_default="off_street"),
    Column("address", Text),
    Column("opening_hours", Text),
    Column("charging_hours", Text),
    Column("time_limit_minutes", Integer),
    # Its zone, hours or limit changed, so the stored totals of its stays must be made again.
    Column("stays_outdated", Boolean, nullable=False, server_default=false()),
)


releases = Table(
    "releases",
    metadata,
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("sha256", Text, nullable=False),
    Column("size", Integer, nullable=False),
    # The camera's `onboarding_since` when this was trained, which going back to it restores.
    Column("onboarding_since", Instant, nullable=False, server_default="0"),
    Column("created_at", Instant, nullable=False),
)
