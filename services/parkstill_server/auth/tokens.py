"""Issuing, revoking and recognising tokens. Only their digests are stored."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection, bindparam, delete

from parkstill_server.auth.admin_token import new_token
from parkstill_server.auth.tables import tokens
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.base.errors import ConflictError, NotFoundError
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


@dataclass(frozen=True)
class Caller:
    role: Literal["admin", "reader", "camera"]
    camera: Camera | None = None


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


def issue_reader_key(connection: Connection, reader: str) -> str:
    token = new_token()
    insert = upsert(connection, tokens).values(
        digest=digest_of(token), reader=reader, created_at=clock.now()
    )
    if not connection.scalar(insert.on_conflict_do_nothing().returning(tokens.c.digest)):
        raise ConflictError(f"reader {reader!r} already has a key: revoke it first")
    return token


def revoke_reader_key(connection: Connection, reader: str) -> None:
    if not connection.execute(delete(tokens).where(tokens.c.reader == reader)).rowcount:
        raise NotFoundError(f"there is no reader {reader!r}")


def find_callers(connection: Connection, digests: list[str]) -> list[Caller | None]:
    rows = connection.execute(_OF_CAMERAS, {"digests": digests})
    found = {row[-1]: Caller("camera", Camera.of_row(row[:-1])) for row in rows}
    if others := [digest for digest in digests if digest not in found]:
        for digest in connection.scalars(_OF_READERS, {"digests": others}):
            found[digest] = Caller("reader")
    return [found.get(digest) for digest in digests]
