"""Where each camera's layout came from, and what is kept while its spaces are being found."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("cameras", sa.Column("layout_origin", sa.Text(), nullable=True))
    op.add_column("cameras", sa.Column("find_at", sa.BigInteger(), nullable=True))
    op.create_index("ix_cameras_find_at", "cameras", ["find_at"])
    op.execute("UPDATE cameras SET layout_origin = 'drawn' WHERE layout_version IS NOT NULL")
    op.execute("UPDATE cameras SET find_at = 0 WHERE layout_version IS NULL")
    op.create_table(
        "looks",
        _camera(),
        sa.Column("captured_at", sa.BigInteger(), primary_key=True),
        sa.Column("local_day", sa.Date(), nullable=False),
        sa.Column("frame_id", sa.BigInteger(), nullable=False),
        sa.Column("detections", sa.LargeBinary(), nullable=True),
        sa.Column("cars", sa.Integer(), nullable=False),
    )
    op.create_table(
        "proposals",
        _camera(),
        sa.Column("document", sa.Text(), nullable=True),
        sa.Column("ignored_areas", sa.JSON(), nullable=False),
        sa.Column("watched_until", sa.BigInteger(), nullable=True),
    )
    op.create_table(
        "searches",
        _camera(),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("picture_key", sa.Text(), nullable=True),
        sa.Column("document", sa.Text(), nullable=True),
    )


def _camera() -> sa.Column[int]:
    return sa.Column("camera_pk", sa.Integer(), sa.ForeignKey("cameras.pk"), primary_key=True)
