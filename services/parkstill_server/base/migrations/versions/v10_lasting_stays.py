"""What is kept of stays when reports are deleted, and barriers' tokens."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"


def upgrade() -> None:
    for table, name in (("rollups", "stays_summed"), ("lots", "stays_outdated")):
        op.add_column(
            table, sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.create_index(
        "ix_rollups_stays_summed_lot_id_day", "rollups", ["stays_summed", "lot_id", "day"]
    )
    for table, blobs in (("day_changes", ["packed"]), ("stay_totals", ["sums", "minutes"])):
        op.create_table(
            table,
            _lot(),
            sa.Column("day", sa.Integer(), primary_key=True),
            *(sa.Column(name, sa.LargeBinary(), nullable=False) for name in blobs),
        )
    op.create_table(
        "barrier_tokens", _lot(), sa.Column("digest", sa.Text(), nullable=False, unique=True)
    )


def _lot() -> sa.Column[str]:
    return sa.Column("lot_id", sa.Text(), sa.ForeignKey("lots.id"), primary_key=True)
