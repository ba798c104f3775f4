"""Issuing, revoking and recognising tokens. Only their digests are stored."""

import hashlib

from sqlalchemy import Connection, bindparam, delete, select

from parkstill_core.text.times import format_time
from parkstill_server.auth.accounts import caller_of, checked_lots
from parkstill_server.auth.admin_token import new_token
from parkstill_server.auth.callers import Caller, Role, lot_limit
from parkstill_server.auth.tables import accounts, barrier_tokens, personal_keys, tokens
from parkstill_server.base import clock
from parkstill_server.base.database import replacing, upsert
from parkstill_server.base.errors import ConflictError, NotFoundError, UnauthenticatedError
from parkstill_server.sites.cameras import CAMERAS, Camera
from parkstill_server.sites.tables import cameras

_OF_CAMERAS = (
    CAMERAS.join(tokens, tokens.c.camera_pk == cameras.c.pk)
    .add_columns(tokens.c.digest)
    .where(tokens.c.digest.in_(bindparam("digests")))
)
_OF_READERS = tokens.select().where(
    tokens.c.digest.in_(bindparam("digests")), tokens.c.reader.is_not(None)
)
_OF_BARRIERS = barrier_tokens.select().where(barrier_tokens.c.digest.in_(bindparam("digests")))
_OF_PEOPLE = (
    select(*personal_keys.c["digest", "expires_at"], personal_keys.c.id.label("key"))
    .add_columns(*accounts.c["pk", "id", "role", "lots"])
    .join_from(personal_keys, accounts)
    .where(personal_keys.c.digest.in_(bindparam("digests")), ~accounts.c.disabled)
)


def digest_of(token: str) -> str:
    """Hashes a token for storage and lookup.

    A fast hash is enough, since a token is 256 random bits and cannot be guessed.
    """
    return hashlib.sha256(token.encode()).hexdigest()


def issue_camera_token(connection: Connection, camera_pk: int) -> str:
    """Issues a token for the camera, in place of any that it had."""
    token = new_token()
    values = {"digest": digest_of(token), "created_at": clock.now()}
    insert = upsert(connection, tokens).values(camera_pk=camera_pk, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["camera_pk"], set_=values))
    return token


def revoke_camera_token(connection: Connection, camera_pk: int) -> None:
    connection.execute(delete(tokens).where(tokens.c.camera_pk == camera_pk))


def issue_barrier_token(connection: Connection, lot_id: str) -> str:
    """Issues the token for a lot's counts, in place of any that it had."""
    token = new_token()
    row = {"lot_id": lot_id, "digest": digest_of(token)}
    connection.execute(replacing(connection, barrier_tokens), row)
    return token


def revoke_barrier_token(connection: Connection, lot_id: str) -> None:
    connection.execute(delete(barrier_tokens).where(barrier_tokens.c.lot_id == lot_id))


def issue_reader_key(
    connection: Connection, reader: str, lots: list[str] | None = None, days: float | None = None
) -> str:
    """Issues a key for those lots, or all, that lasts so many days, or until it is revoked."""
    token, now = new_token(), clock.now()
    insert = upsert(connection, tokens).values(
        digest=digest_of(token),
        reader=reader,
        created_at=now,
        expires_at=None if days is None else now + round(days * clock.DAY),
        lots=checked_lots(connection, lots),
    )
    if not connection.scalar(insert.on_conflict_do_nothing().returning(tokens.c.digest)):
        raise ConflictError(f"reader {reader!r} already has a key: revoke it first")
    return token


def revoke_reader_key(connection: Connection, reader: str) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.reader == reader)).rowcount:
        raise NotFoundError(f"there is no reader {reader!r}")


def find_callers(
    connection: Connection, digests: list[str]
) -> list[Caller | UnauthenticatedError | None]:
    """Returns each token's holder, an error if it has expired, or None if it is not known."""
    found: dict[str, Caller | UnauthenticatedError] = {}
    for *columns, digest in connection.execute(_OF_CAMERAS, {"digests": digests}):
        camera = Camera.of_row(columns)
        found[digest] = Caller(Role.CAMERA, f"camera {camera.id}", camera=camera)
    if others := [digest for digest in digests if digest not in found]:
        for row in connection.execute(_OF_READERS, {"digests": others}):
            reader = Caller(Role.READER, f"key {row.reader}", lot_limit(row.lots))
            found[row.digest] = _unless_expired(reader, row.expires_at)
    if others := [digest for digest in others if digest not in found]:
        for row in connection.execute(_OF_PEOPLE, {"digests": others}):
            found[row.digest] = _unless_expired(caller_of(row, row.key), row.expires_at)
    if others := [digest for digest in others if digest not in found]:
        for lot_id, digest in connection.execute(_OF_BARRIERS, {"digests": others}):
            found[digest] = Caller(Role.BARRIER, f"barrier {lot_id}", frozenset({lot_id}))
    return [found.get(digest) for digest in digests]


def _unless_expired(caller: Caller, expires_at: int | None) -> Caller | UnauthenticatedError:
    if expires_at is None or clock.now() < expires_at:
        return caller
    return UnauthenticatedError(f"the key expired at {format_time(clock.moment(expires_at))}")
