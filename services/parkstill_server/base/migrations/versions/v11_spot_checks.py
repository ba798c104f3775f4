"""Spot checks with their crops, cameras' uptime, and automatic retraining."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("cameras", sa.Column("checks_per_day", sa.Integer(), nullable=True))
    op.add_column("cameras", sa.Column("gathering_until", sa.BigInteger(), nullable=True))
    op.add_column("cameras", sa.Column("check_at", sa.BigInteger(), nullable=True))
    op.create_index("ix_cameras_check_at", "cameras", ["check_at"])
    op.add_column(
        "trainings", sa.Column("automatic", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.create_table(
        "check_states",
        _camera(primary_key=True),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("may_retrain", sa.Boolean(), nullable=False),
        sa.Column("disagreement", sa.Text(), nullable=True),
        sa.Column("release", sa.Integer(), nullable=True),
    )
    op.create_table(
        "crop_sheets",
        sa.Column("id", _BIG_KEY, primary_key=True),
        _camera(),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("taken_at", sa.BigInteger(), nullable=False),
        sa.Column("local_day", sa.Date(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False, index=True),
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("labels", sa.LargeBinary(), nullable=True),
        sa.UniqueConstraint("camera_pk", "purpose", "taken_at"),
    )
    op.create_table(
        "spot_checks",
        sa.Column("id", _BIG_KEY, primary_key=True),
        _camera(),
        sa.Column("taken_at", sa.BigInteger(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("release", sa.Integer(), nullable=False),
        sa.Column("local_day", sa.Date(), nullable=False),
        sa.Column("month", sa.Text(), nullable=False),
        sa.Column("night", sa.Boolean(), nullable=False),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("teacher", sa.Text(), nullable=True),
        sa.Column("mark", sa.Text(), nullable=True),
        sa.UniqueConstraint("camera_pk", "taken_at", "place"),
        sa.Index("ix_spot_checks_camera_pk_release_local_day", "camera_pk", "release", "local_day"),
    )
    op.create_table(
        "uptimes",
        _camera(primary_key=True),
        sa.Column("day", sa.Integer(), primary_key=True),
        sa.Column("month", sa.Text(), primary_key=True),
        sa.Column("night", sa.Boolean(), primary_key=True),
        sa.Column("summed_at", sa.BigInteger(), nullable=False),
        sa.Column("due", sa.BigInteger(), nullable=False),
        sa.Column("reported", sa.BigInteger(), nullable=False),
        sa.Column("known", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "retrainings",
        _camera(primary_key=True),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("release", sa.Integer(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("is_due", sa.Boolean(), nullable=False, index=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("ended_at", sa.BigInteger(), nullable=True),
        sa.Column("last_day", sa.Date(), nullable=True),
    )


def _camera(primary_key: bool = False) -> sa.Column[int]:
    key = sa.ForeignKey("cameras.pk")
    return sa.Column("camera_pk", sa.Integer(), key, primary_key=primary_key, nullable=False)
