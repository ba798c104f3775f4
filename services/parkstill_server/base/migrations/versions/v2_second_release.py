"""Everything that was added after the first release."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, Double, Integer, LargeBinary, Text

revision = "2"
down_revision = "1"

_BIG_KEY = BigInteger().with_variant(Integer(), "sqlite")


def upgrade() -> None:
    _let_cameras_have_no_lot()
    _add_columns()
    _create_occupancy_tables()
    _create_finding_tables()
    _create_spot_check_tables()
    _create_alert_tables()
    _create_access_tables()
    fill_in_old_rows()


def fill_in_old_rows() -> None:
    """Works out the new columns and tables from what the first release stored."""
    op.execute("UPDATE cameras SET added_at = onboarding_since")
    op.execute("UPDATE cameras SET layout_origin = 'drawn' WHERE layout_version IS NOT NULL")
    op.execute("UPDATE cameras SET find_at = 0 WHERE layout_version IS NULL")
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
    # When an earlier onboarding began was not kept, so its releases take every stored frame.
    op.execute(
        """
        UPDATE releases SET onboarding_since = c.onboarding_since FROM cameras c
        WHERE c.pk = releases.camera_pk AND c.onboarding_since <= releases.created_at
        """
    )
    op.execute(
        """
        UPDATE lookouts SET seen_at = (
            SELECT max(captured_at) FROM frames f
            WHERE f.camera_pk = lookouts.camera_pk AND f.layout_version IS NOT NULL
        )
        """
    )
    # Masking cannot be undone, so an upgrade alone does it to nothing that was stored.
    op.execute(
        """
        UPDATE frames SET masking = 'left_whole'
        WHERE camera_pk IN (SELECT pk FROM cameras WHERE layout_version IS NOT NULL)
        """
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


def _add_columns() -> None:
    _add_to(
        "cameras",
        Column("name", Text),
        Column("added_at", BigInteger),
        Column("moved_at", BigInteger),
        Column("erased_at", BigInteger),
        Column("agent", Text),
        Column("agent_notes", JSON),
        Column("layout_origin", Text),
        Column("find_at", BigInteger, index=True),
        _flag("finding_ended"),
        Column("blackout", Text),
        Column("erased_periods", Text),
        Column("picture_asked_at", BigInteger),
        Column("checks_per_day", Integer),
        Column("gathering_until", BigInteger),
        Column("withheld_model", Text),
        Column("check_at", BigInteger, index=True),
    )
    _add_to(
        "lots",
        Column("district", Text),
        Column("address", Text),
        Column("opening_hours", Text),
        Column("charging_hours", Text),
        Column("placement", Text, nullable=False, server_default="off_street"),
        Column("time_limit_minutes", Integer),
        _flag("stays_outdated"),
    )
    _add_to(
        "frames",
        Column("masking", Text, nullable=False, server_default="not_yet"),
        _flag("blackout_due"),
        _flag("is_blind"),
    )
    _add_to("alerts", Column("acknowledged_at", BigInteger), Column("acknowledged_by", Text))
    _add_to("layouts", Column("view_since", Integer), Column("view", LargeBinary))
    _add_to("lookouts", Column("seen_at", BigInteger))
    _add_to("releases", Column("onboarding_since", BigInteger, nullable=False, server_default="0"))
    _add_to("rollups", _flag("stays_summed"))
    _add_to("tokens", Column("expires_at", BigInteger), Column("lots", JSON))
    _add_to("trainings", _flag("automatic"))
    _index("frames", "masking", "camera_pk")
    _index("frames", "blackout_due")
    _index("rollups", "stays_summed", "lot_id", "day")


def _create_occupancy_tables() -> None:
    op.create_table(
        "unsettled",
        Column("camera_pk", Integer, primary_key=True),
        Column("observed_at", BigInteger, primary_key=True),
    )
    op.create_table(
        "replays",
        Column("camera_pk", Integer, primary_key=True),
        Column("day", Integer, primary_key=True),
        Column("first_at", BigInteger, nullable=False),
        Column("last_at", BigInteger, nullable=False),
    )
    op.create_table(
        "former_lots",
        _camera(),
        Column("since", BigInteger, primary_key=True),
        Column("until", BigInteger, nullable=False),
        Column("lot_id", Text, sa.ForeignKey("lots.id"), nullable=False, index=True),
    )
    blobs = {"counts": ["packed"], "day_changes": ["packed"], "stay_totals": ["sums", "minutes"]}
    for table, names in blobs.items():
        op.create_table(
            table,
            _lot(),
            Column("day", Integer, primary_key=True),
            *(Column(name, LargeBinary, nullable=False) for name in names),
        )
    op.create_table(
        "latest_counts",
        _lot(),
        Column("observed_at", BigInteger, nullable=False),
        Column("occupied", Integer, nullable=False),
        Column("capacity", Integer, nullable=False),
        Column("life_seconds", Integer, nullable=False),
    )
    op.create_table(
        "forecasts",
        Column("lot_id", Text, sa.ForeignKey("lots.id", ondelete="CASCADE"), primary_key=True),
        Column("made_at", BigInteger, nullable=False),
        Column("steps", LargeBinary),
    )


def _create_finding_tables() -> None:
    op.create_table(
        "looks",
        _camera(),
        Column("captured_at", BigInteger, primary_key=True),
        Column("local_day", Date, nullable=False),
        Column("frame_id", BigInteger, nullable=False),
        Column("detections", LargeBinary),
        Column("cars", Integer, nullable=False),
    )
    op.create_table(
        "proposals",
        _camera(),
        Column("document", Text),
        Column("ignored_areas", JSON, nullable=False),
        Column("watched_until", BigInteger),
    )
    op.create_table(
        "searches",
        _camera(),
        Column("id", Text, nullable=False),
        Column("picture_key", Text),
        Column("document", Text),
    )


def _create_spot_check_tables() -> None:
    op.create_table(
        "check_states",
        _camera(),
        Column("since", BigInteger, nullable=False),
        Column("may_retrain", Boolean, nullable=False),
        Column("disagreement", Text),
        Column("release", Integer),
    )
    op.create_table(
        "crop_sheets",
        Column("id", _BIG_KEY, primary_key=True),
        _camera(primary_key=False),
        Column("purpose", Text, nullable=False),
        Column("taken_at", BigInteger, nullable=False),
        Column("local_day", Date, nullable=False),
        Column("key", Text, nullable=False),
        Column("expires_at", BigInteger, nullable=False, index=True),
        Column("stage", Text, nullable=False),
        Column("layout", Text, nullable=False),
        Column("labels", LargeBinary),
        sa.UniqueConstraint("camera_pk", "purpose", "taken_at"),
    )
    op.create_table(
        "spot_checks",
        Column("id", _BIG_KEY, primary_key=True),
        _camera(primary_key=False),
        Column("taken_at", BigInteger, nullable=False),
        Column("place", Integer, nullable=False),
        Column("release", Integer, nullable=False),
        Column("local_day", Date, nullable=False),
        Column("month", Text, nullable=False),
        Column("night", Boolean, nullable=False),
        Column("weight", Double, nullable=False),
        Column("turn", Integer, nullable=False),
        Column("status", Text, nullable=False),
        Column("teacher", Text),
        Column("mark", Text),
        sa.UniqueConstraint("camera_pk", "taken_at", "place"),
    )
    _index("spot_checks", "camera_pk", "release", "local_day")
    _index("spot_checks", "taken_at", "camera_pk", "mark", "turn")
    said = ["status", "teacher", "mark", "weight", "local_day", "taken_at"]
    op.create_index(
        "ix_spot_checks_strata", "spot_checks", ["camera_pk", "month", "night", "release", *said]
    )
    op.create_table(
        "uptimes",
        _camera(),
        Column("day", Integer, primary_key=True),
        Column("month", Text, primary_key=True),
        Column("night", Boolean, primary_key=True),
        Column("summed_at", BigInteger, nullable=False),
        Column("due", BigInteger, nullable=False),
        Column("reported", BigInteger, nullable=False),
        Column("known", BigInteger, nullable=False),
    )
    op.create_table(
        "retrainings",
        _camera(),
        Column("started_at", BigInteger, nullable=False),
        Column("release", Integer, nullable=False),
        Column("attempts", Integer, nullable=False),
        Column("is_due", Boolean, nullable=False, index=True),
        Column("outcome", Text),
        Column("detail", Text),
        Column("ended_at", BigInteger),
        Column("last_day", Date),
    )


def _create_alert_tables() -> None:
    op.create_table("limited_channels", Column("id", Text, primary_key=True))
    op.create_table(
        "channel_lots",
        Column("channel", Text, sa.ForeignKey("limited_channels.id"), primary_key=True),
        _lot(),
    )
    alert = sa.ForeignKey("alerts.id", ondelete="CASCADE")
    op.create_table(
        "alert_messages",
        Column("alert_id", Integer, alert, primary_key=True),
        Column("channel", Text, primary_key=True),
        Column("delivery", Text, nullable=False, index=True),
        Column("attempts", Integer, nullable=False),
        Column("not_before", BigInteger, nullable=False),
    )


def _create_access_tables() -> None:
    op.create_table(
        "accounts",
        Column("pk", Integer, primary_key=True),
        Column("id", Text, nullable=False, unique=True),
        Column("name", Text),
        Column("role", Text, nullable=False),
        Column("lots", JSON),
        Column("password_hash", Text),
        Column("subject", Text, unique=True),
        Column("disabled", Boolean, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("signed_in_at", BigInteger),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "personal_keys",
        Column("digest", Text, primary_key=True),
        Column("account_pk", Integer, _account_key("personal_keys"), nullable=False),
        Column("id", Text, nullable=False),
        Column("created_at", BigInteger, nullable=False),
        Column("expires_at", BigInteger, nullable=False),
        sa.UniqueConstraint("account_pk", "id"),
    )
    with op.batch_alter_table("sign_ins") as sign_ins:
        sign_ins.add_column(Column("account_pk", Integer, _account_key("sign_ins")))
    _index("sign_ins", "account_pk")
    op.create_table("barrier_tokens", _lot(), Column("digest", Text, nullable=False, unique=True))
    op.create_table(
        "password_tries",
        Column("id", _BIG_KEY, primary_key=True),
        Column("at", BigInteger, nullable=False, index=True),
        Column("account", Text),
        Column("address", Text, nullable=False),
    )
    op.create_table(
        "audit",
        Column("id", _BIG_KEY, primary_key=True),
        Column("at", BigInteger, nullable=False, index=True),
        Column("kind", Text, nullable=False),
        Column("who", Text, nullable=False, index=True),
        *(Column(name, Text, nullable=False) for name in ("role", "address", "what", "call")),
        Column("lot", Text),
        Column("camera", Text, index=True),
        Column("details", Text, nullable=False),
        sqlite_autoincrement=True,
    )


def _add_to(table: str, *columns: Column[Any]) -> None:
    for column in columns:
        op.add_column(table, column)


def _index(table: str, *columns: str) -> None:
    op.create_index("_".join(["ix", table, *columns]), table, columns)


def _flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=sa.false())


def _camera(primary_key: bool = True) -> Column[int]:
    key = sa.ForeignKey("cameras.pk")
    return Column("camera_pk", Integer, key, primary_key=primary_key, nullable=False)


def _lot() -> Column[str]:
    return Column("lot_id", Text, sa.ForeignKey("lots.id"), primary_key=True)


def _account_key(table: str) -> sa.ForeignKey:
    return sa.ForeignKey("accounts.pk", ondelete="CASCADE", name=f"fk_{table}_account_pk")
