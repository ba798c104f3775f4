"""Cameras' names and moves, cameras that outlast their lot, and alerts' channels and readers."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"


def upgrade() -> None:
    _let_cameras_have_no_lot()
    op.add_column("cameras", sa.Column("name", sa.Text(), nullable=True))
    op.add_column("cameras", sa.Column("moved_at", sa.BigInteger(), nullable=True))
    op.create_table(
        "former_lots",
        sa.Column("camera_pk", sa.Integer(), sa.ForeignKey("cameras.pk"), primary_key=True),
        sa.Column("since", sa.BigInteger(), primary_key=True),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.Column("lot_id", sa.Text(), sa.ForeignKey("lots.id"), nullable=False, index=True),
    )
    op.add_column("alerts", sa.Column("acknowledged_at", sa.BigInteger(), nullable=True))
    op.add_column("alerts", sa.Column("acknowledged_by", sa.Text(), nullable=True))
    op.create_table("limited_channels", sa.Column("id", sa.Text(), primary_key=True))
    op.create_table(
        "channel_lots",
        sa.Column("channel", sa.Text(), sa.ForeignKey("limited_channels.id"), primary_key=True),
        sa.Column("lot_id", sa.Text(), sa.ForeignKey("lots.id"), primary_key=True),
    )
    op.create_table(
        "alert_messages",
        sa.Column(
            "alert_id",
            sa.Integer(),
            sa.ForeignKey("alerts.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("channel", sa.Text(), primary_key=True),
        sa.Column("delivery", sa.Text(), nullable=False, index=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("not_before", sa.BigInteger(), nullable=False),
    )


def _let_cameras_have_no_lot() -> None:
    connection = op.get_bind()
    if connection.dialect.name != "sqlite":
        op.alter_column("cameras", "lot_id", nullable=True)
        return
    # SQLite cannot rebuild a table that others refer to inside a transaction. This is its manual's
    # way to drop a NOT NULL, which changes no row: https://sqlite.org/lang_altertable.html
    run = connection.exec_driver_sql
    version = run("PRAGMA schema_version").scalar_one()
    run("PRAGMA writable_schema = ON")
    run(
        "UPDATE sqlite_master SET sql = replace(sql, 'lot_id TEXT NOT NULL', 'lot_id TEXT') "
        "WHERE type = 'table' AND name = 'cameras'"
    )
    run(f"PRAGMA schema_version = {version + 1}")
    run("PRAGMA writable_schema = RESET")
