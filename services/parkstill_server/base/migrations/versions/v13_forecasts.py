"""Forecasts that are made ahead for the public page."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"


def upgrade() -> None:
    lot = sa.ForeignKey("lots.id", ondelete="CASCADE", name="fk_forecasts_lot_id")
    op.create_table(
        "forecasts",
        sa.Column("lot_id", sa.Text(), lot, primary_key=True),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("steps", sa.LargeBinary(), nullable=True),
    )
