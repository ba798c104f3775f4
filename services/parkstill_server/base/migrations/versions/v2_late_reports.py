"""Late and replayed reports, erased cameras, and the onboarding that each release learnt from."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "unsettled",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("observed_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("camera_pk", "observed_at", name=op.f("pk_unsettled")),
    )
    op.create_table(
        "replays",
        sa.Column("camera_pk", sa.Integer(), nullable=False),
        sa.Column("day", sa.Integer(), nullable=False),
        sa.Column("first_at", sa.BigInteger(), nullable=False),
        sa.Column("last_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("camera_pk", "day", name=op.f("pk_replays")),
    )
    op.execute(
        """
        INSERT INTO replays (camera_pk, day, first_at, last_at)
        SELECT r.camera_pk, r.observed_at / 86400000, min(r.observed_at), max(r.observed_at)
        FROM layouts l JOIN reports r ON r.camera_pk = l.camera_pk AND r.observed_at < l.created_at
        WHERE l.version = 1
        GROUP BY r.camera_pk, r.observed_at / 86400000
        """
    )
    # These days counted a camera from its earliest report on, however far back that lay.
    op.execute(
        """
        UPDATE rollups SET totals = NULL, summed_at = NULL
        WHERE NOT sealed AND EXISTS (
            SELECT 1 FROM cameras c JOIN layouts l ON l.camera_pk = c.pk AND l.version = 1
            WHERE c.lot_id = rollups.lot_id AND c.first_report_at < l.created_at
            AND rollups.day BETWEEN c.first_report_at / 86400000 AND l.created_at / 86400000
        )
        """
    )

    op.add_column("cameras", sa.Column("erased_at", sa.BigInteger(), nullable=True))

    op.add_column(
        "releases",
        sa.Column("onboarding_since", sa.BigInteger(), nullable=False, server_default="0"),
    )
    # When an earlier onboarding began was not kept, so its releases take every stored frame.
    op.execute(
        """
        UPDATE releases SET onboarding_since = c.onboarding_since FROM cameras c
        WHERE c.pk = releases.camera_pk AND c.onboarding_since <= releases.created_at
        """
    )
