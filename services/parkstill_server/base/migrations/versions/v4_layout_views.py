"""The view that each layout was drawn on, and the time of the server's last view check."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("layouts", sa.Column("view_since", sa.Integer(), nullable=True))
    op.add_column("layouts", sa.Column("view", sa.LargeBinary(), nullable=True))
    op.add_column("lookouts", sa.Column("seen_at", sa.BigInteger(), nullable=True))
    op.execute(
        """
        UPDATE lookouts SET seen_at = (
            SELECT max(captured_at) FROM frames f
            WHERE f.camera_pk = lookouts.camera_pk AND f.layout_version IS NOT NULL
        )
        """
    )
