"""Each lot's district, placement, address, hours and time limit."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"


def upgrade() -> None:
    for name in ("district", "address", "opening_hours", "charging_hours"):
        op.add_column("lots", sa.Column(name, sa.Text(), nullable=True))
    op.add_column(
        "lots", sa.Column("placement", sa.Text(), nullable=False, server_default="off_street")
    )
    op.add_column("lots", sa.Column("time_limit_minutes", sa.Integer(), nullable=True))
