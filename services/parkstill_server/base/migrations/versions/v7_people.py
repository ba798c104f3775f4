"""Accounts and their keys, keys that expire, and the audit record."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"

_BIG_KEY = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("pk", sa.Integer(), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("lots", sa.JSON(), nullable=True),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("subject", sa.Text(), nullable=True),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("signed_in_at", sa.BigInteger(), nullable=True),
        sa.UniqueConstraint("id", name="uq_accounts_id"),
        sa.UniqueConstraint("subject", name="uq_accounts_subject"),
        sqlite_autoincrement=True,
    )
    op.add_column("tokens", sa.Column("expires_at", sa.BigInteger(), nullable=True))
    op.add_column("tokens", sa.Column("lots", sa.JSON(), nullable=True))
    op.create_table(
        "personal_keys",
        sa.Column("digest", sa.Text(), primary_key=True),
        sa.Column("account_pk", sa.Integer(), _account("personal_keys"), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.UniqueConstraint("account_pk", "id", name="uq_personal_keys_account_pk_id"),
    )
    with op.batch_alter_table("sign_ins") as sign_ins:
        sign_ins.add_column(sa.Column("account_pk", sa.Integer(), _account("sign_ins")))
    op.create_index("ix_sign_ins_account_pk", "sign_ins", ["account_pk"])
    op.create_table(
        "password_tries",
        sa.Column("id", _BIG_KEY, primary_key=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("account", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=False),
    )
    op.create_index("ix_password_tries_at", "password_tries", ["at"])
    op.create_table(
        "audit",
        sa.Column("id", _BIG_KEY, primary_key=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        *(
            sa.Column(name, sa.Text(), nullable=False)
            for name in ("kind", "who", "role", "address", "what", "call")
        ),
        sa.Column("lot", sa.Text(), nullable=True),
        sa.Column("camera", sa.Text(), nullable=True),
        sa.Column("details", sa.Text(), nullable=False),
        sqlite_autoincrement=True,
    )
    for column in ("at", "who", "camera"):
        op.create_index(f"ix_audit_{column}", "audit", [column])


def _account(table: str) -> sa.ForeignKey:
    return sa.ForeignKey("accounts.pk", ondelete="CASCADE", name=f"fk_{table}_account_pk")
