"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("not_before", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("camera_pk", "kind", name=op.f("pk_jobs")),
    )
    op.create_table(
        "lots",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("timezone", sa.Text(), nullable=False),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.Column("published", sa.Boolean(), nullable=False),
        sa.Column("uuid", sa.Uuid(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lots")),
    )
    op.create_table(
        "reports",
        sa.Column("observed_at", sa.BigInteger(), nullable=False),
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("layout_version", sa.Integer(), nullable=False),
        sa.Column("life_seconds", sa.SmallInteger(), nullable=False),
        sa.Column("occupied", sa.SmallInteger(), nullable=False),
        sa.Column("empty", sa.SmallInteger(), nullable=False),
        sa.Column("gaps", sa.LargeBinary(), nullable=False),
        sa.Column("cells", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("camera_pk", "observed_at", name=op.f("pk_reports")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "alerts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("event", sa.Text(), nullable=False),
        sa.Column("lot", sa.Text(), nullable=False),
        sa.Column("camera", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("standing", sa.Boolean(), nullable=False),
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["lot"], ["lots.id"], name=op.f("fk_alerts_lot")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alerts")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_alerts_delivery"), "alerts", ["delivery"], unique=False)
    op.create_index(op.f("ix_alerts_standing"), "alerts", ["standing"], unique=False)
    op.create_table(
        "cameras",
        sa.Column("pk", sa.Integer(), nullable=False),
        sa.Column("id", sa.Text(), nullable=True),
        sa.Column("former_id", sa.Text(), nullable=True),
        sa.Column("deleted_at", sa.BigInteger(), nullable=True),
        sa.Column("lot_id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("days", sa.Integer(), nullable=False),
        sa.Column("layout_version", sa.Integer(), nullable=True),
        sa.Column("release", sa.Integer(), nullable=True),
        sa.Column("onboarding_since", sa.BigInteger(), nullable=False),
        sa.Column("review_at", sa.BigInteger(), nullable=True),
        sa.Column("retraining_from", sa.Text(), nullable=True),
        sa.Column("live_since", sa.BigInteger(), nullable=True),
        sa.Column("first_report_at", sa.BigInteger(), nullable=True),
        sa.Column("last_contact_at", sa.BigInteger(), nullable=True),
        sa.Column("agent_health", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name=op.f("fk_cameras_lot_id")),
        sa.PrimaryKeyConstraint("pk", name=op.f("pk_cameras")),
        sa.UniqueConstraint("id", name=op.f("uq_cameras_id")),
    )
    op.create_index(op.f("ix_cameras_lot_id"), "cameras", ["lot_id"], unique=False)
    op.create_index(op.f("ix_cameras_review_at"), "cameras", ["review_at"], unique=False)
    op.create_index(op.f("ix_cameras_state"), "cameras", ["state"], unique=False)
    op.create_table(
        "closures",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("lot_id", sa.Text(), nullable=False),
        sa.Column("spaces", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("starts_at", sa.BigInteger(), nullable=False),
        sa.Column("ends_at", sa.BigInteger(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name=op.f("fk_closures_lot_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_closures")),
    )
    op.create_index(op.f("ix_closures_lot_id"), "closures", ["lot_id"], unique=False)
    op.create_table(
        "rollups",
        sa.Column("lot_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("totals", sa.LargeBinary(), nullable=True),
        sa.Column("summed_at", sa.BigInteger(), nullable=True),
        sa.Column("sealed", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name=op.f("fk_rollups_lot_id")),
        sa.PrimaryKeyConstraint("lot_id", "day", name=op.f("pk_rollups")),
    )
    op.create_index(
        op.f("ix_rollups_sealed_summed_at_day"),
        "rollups",
        ["sealed", "summed_at", "day"],
        unique=False,
    )
    op.create_table(
        "shares",
        sa.Column("lot_id", sa.Text(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("same_as", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name=op.f("fk_shares_lot_id")),
        sa.PrimaryKeyConstraint("lot_id", "space", name=op.f("pk_shares")),
    )
    op.create_table(
        "space_settings",
        sa.Column("lot_id", sa.Text(), nullable=False),
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=True),
        sa.Column("latitude", sa.Double(), nullable=True),
        sa.Column("longitude", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["lot_id"], ["lots.id"], name=op.f("fk_space_settings_lot_id")),
        sa.PrimaryKeyConstraint("lot_id", "space", name=op.f("pk_space_settings")),
    )
    op.create_table(
        "frames",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("received_at", sa.BigInteger(), nullable=False),
        sa.Column("local_day", sa.Date(), nullable=False),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("labels", sa.LargeBinary(), nullable=True),
        sa.Column("layout_version", sa.Integer(), nullable=True),
        sa.Column("corrections", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("shift", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("confident_occupied", sa.Integer(), nullable=False),
        sa.Column("confident_empty", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_frames_camera_pk")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_frames")),
        sa.UniqueConstraint(
            "camera_pk", "captured_at", "key", name=op.f("uq_frames_camera_pk_captured_at_key")
        ),
    )
    op.create_index(op.f("ix_frames_received_at"), "frames", ["received_at"], unique=False)
    op.create_index(
        op.f("ix_frames_stage_camera_pk_captured_at"),
        "frames",
        ["stage", "camera_pk", "captured_at"],
        unique=False,
    )
    op.create_table(
        "layouts",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("capacity", sa.Integer(), nullable=False),
        sa.Column("space_ids", sa.JSON(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_layouts_camera_pk")),
        sa.PrimaryKeyConstraint("camera_pk", "version", name=op.f("pk_layouts")),
    )
    op.create_table(
        "lookouts",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("layout_version", sa.Integer(), nullable=False),
        sa.Column("memory", sa.LargeBinary(), nullable=False),
        sa.Column("fault", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_lookouts_camera_pk")),
        sa.PrimaryKeyConstraint("camera_pk", name=op.f("pk_lookouts")),
    )
    op.create_table(
        "releases",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("sha256", sa.Text(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_releases_camera_pk")),
        sa.PrimaryKeyConstraint("camera_pk", "number", name=op.f("pk_releases")),
    )
    op.create_table(
        "tokens",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("camera_pk", sa.Integer(), nullable=True),
        sa.Column("reader", sa.Text(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_tokens_camera_pk")),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tokens")),
        sa.UniqueConstraint("camera_pk", name=op.f("uq_tokens_camera_pk")),
        sa.UniqueConstraint("reader", name=op.f("uq_tokens_reader")),
    )
    op.create_table(
        "trainings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("finished_at", sa.BigInteger(), nullable=False),
        sa.Column("days", sa.JSON(), nullable=False),
        sa.Column("passed", sa.Boolean(), nullable=False),
        sa.Column("release", sa.Integer(), nullable=True),
        sa.Column("gate", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["camera_pk"], ["cameras.pk"], name=op.f("fk_trainings_camera_pk")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trainings")),
    )
    op.create_index(op.f("ix_trainings_camera_pk"), "trainings", ["camera_pk"], unique=False)
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("reader_digest", sa.Text(), nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(
            ["reader_digest"],
            ["tokens.digest"],
            name=op.f("fk_sign_ins_reader_digest"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_sign_ins")),
    )
    op.create_index(op.f("ix_sign_ins_expires_at"), "sign_ins", ["expires_at"], unique=False)
    op.create_index(op.f("ix_sign_ins_reader_digest"), "sign_ins", ["reader_digest"], unique=False)
