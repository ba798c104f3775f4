"""Barrier counts."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"


def upgrade() -> None:
    op.create_table(
        "counts",
        _lot(),
        sa.Column("day", sa.Integer(), primary_key=True),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "latest_counts",
        _lot(),
        sa.Column("observed_at", sa.BigInteger(), nullable=False),
        sa.Column("occupied", sa.Integer(), nullable=False),
        sa.Column("capacity", sa.Integer(), nullable=False),
        sa.Column("life_seconds", sa.Integer(), nullable=False),
    )


def _lot() -> sa.Column[str]:
    return sa.Column("lot_id", sa.Text(), sa.ForeignKey("lots.id"), primary_key=True)
