"""Blackout areas, requests for a fresh picture, and how far each frame is masked."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"


def upgrade() -> None:
    op.add_column("cameras", sa.Column("blackout", sa.Text(), nullable=True))
    op.add_column("cameras", sa.Column("erased_periods", sa.Text(), nullable=True))
    op.add_column("cameras", sa.Column("picture_asked_at", sa.BigInteger(), nullable=True))
    op.add_column("cameras", _flag("finding_ended"))
    op.add_column(
        "frames", sa.Column("masking", sa.Text(), nullable=False, server_default="not_yet")
    )
    op.add_column("frames", _flag("blackout_due"))
    op.create_index("ix_frames_masking_camera_pk", "frames", ["masking", "camera_pk"])
    op.create_index("ix_frames_blackout_due", "frames", ["blackout_due"])
    # Masking cannot be undone, so an upgrade alone does it to nothing that was stored.
    op.execute(
        """
        UPDATE frames SET masking = 'left_whole'
        WHERE camera_pk IN (SELECT pk FROM cameras WHERE layout_version IS NOT NULL)
        """
    )


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
