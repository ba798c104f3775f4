"""When each camera was added, and what the server has noticed of its agents."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("cameras", sa.Column("added_at", sa.BigInteger(), nullable=True))
    op.add_column("cameras", sa.Column("agent", sa.Text(), nullable=True))
    op.add_column("cameras", sa.Column("agent_notes", sa.JSON(none_as_null=True), nullable=True))
    op.execute("UPDATE cameras SET added_at = onboarding_since")
