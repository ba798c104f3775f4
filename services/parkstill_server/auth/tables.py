"""The tables of accounts, tokens, sign-ins and the audit record."""

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, Text, UniqueConstraint

from parkstill_server.base.database import BigKey, Instant, metadata

accounts = Table(
    "accounts",
    metadata,
    Column("pk", Integer, primary_key=True),
    # In lower case.
    Column("id", Text, nullable=False, unique=True),
    Column("name", Text),
    Column("role", Text, nullable=False),
    # The ids of the lots that it is limited to. Null means all.
    Column("lots", JSON(none_as_null=True)),
    # An account has a password, or an OpenID provider's issuer and subject. Never both.
    Column("password_hash", Text),
    Column("subject", Text, unique=True),
    Column("disabled", Boolean, nullable=False, default=False),
    Column("created_at", Instant, nullable=False),
    Column("signed_in_at", Instant),
    # A request under way must not take a new account for a deleted one.
    sqlite_autoincrement=True,
)

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    # A token is either a camera's or a named reader's.
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), unique=True),
    Column("reader", Text, unique=True),
    Column("created_at", Instant, nullable=False),
    # These two are a reader's alone. Null means never, and all lots.
    Column("expires_at", Instant),
    Column("lots", JSON(none_as_null=True)),
)

barrier_tokens = Table(
    "barrier_tokens",
    metadata,
    Column("lot_id", Text, ForeignKey("lots.id"), primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
)

# With one of these, a person's commands and scripts act as that person.
personal_keys = Table(
    "personal_keys",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("account_pk", Integer, ForeignKey("accounts.pk", ondelete="CASCADE"), nullable=False),
    Column("id", Text, nullable=False),
    Column("created_at", Instant, nullable=False),
    Column("expires_at", Instant, nullable=False),
    UniqueConstraint("account_pk", "id"),
)

# A browser that has signed in.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    # Revoking a reader's key ends its sign-ins. This and the account are null for the admin token.
    Column("reader_digest", Text, ForeignKey("tokens.digest", ondelete="CASCADE"), index=True),
    Column("expires_at", Instant, nullable=False, index=True),
    Column("account_pk", Integer, ForeignKey("accounts.pk", ondelete="CASCADE"), index=True),
)

# A sign-in that failed lately.
password_tries = Table(
    "password_tries",
    metadata,
    Column("id", BigKey, primary_key=True),
    Column("at", Instant, nullable=False, index=True),
    # A keyed digest of the name that was typed. Null for a token or the provider.
    Column("account", Text),
    Column("address", Text, nullable=False),
)

# Names, not foreign keys: an entry outlasts whatever it speaks of.
audit = Table(
    "audit",
    metadata,
    Column("id", BigKey, primary_key=True),
    Column("at", Instant, nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("who", Text, nullable=False, index=True),
    Column("role", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("what", Text, nullable=False),
    Column("call", Text, nullable=False),
    Column("lot", Text),
    Column("camera", Text, index=True),
    # JSON as text, so that both databases can search it.
    Column("details", Text, nullable=False),
    sqlite_autoincrement=True,
)
