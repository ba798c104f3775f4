"""The tables of tokens and sign-ins."""

from sqlalchemy import Column, ForeignKey, Integer, Table, Text

from parkstill_server.base.database import Instant, metadata

tokens = Table(
    "tokens",
    metadata,
    Column("digest", Text, primary_key=True),
    # A token is either a camera's or a named reader's.
    Column("camera_pk", Integer, ForeignKey("cameras.pk"), unique=True),
    Column("reader", Text, unique=True),
    Column("created_at", Instant, nullable=False),
)

# A browser that has signed in.
sign_ins = Table(
    "sign_ins",
    metadata,
    Column("digest", Text, primary_key=True),
    # Null for the admin. Revoking a reader's key ends its sign-ins.
    Column("reader_digest", Text, ForeignKey("tokens.digest", ondelete="CASCADE"), index=True),
    Column("expires_at", Instant, nullable=False, index=True),
)
