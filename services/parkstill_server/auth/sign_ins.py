"""A browser's sign-in: a random cookie that stands for an account, or for a token."""

import hmac
import secrets

from sqlalchemy import Connection, bindparam, delete, insert, literal, select

from parkstill_server.auth.accounts import caller_of
from parkstill_server.auth.callers import Caller
from parkstill_server.auth.tables import accounts, sign_ins, tokens
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import ForbiddenError, UnauthenticatedError

COOKIE = "parkstill_sign_in"
CSRF_HEADER = "X-CSRF-Token"
LIFE = 12 * clock.HOUR

_STANDING = (
    select(sign_ins.c.reader_digest, *accounts.c["pk", "id", "role", "lots"])
    .outerjoin_from(sign_ins, accounts)
    .where(sign_ins.c.digest == bindparam("digest"), sign_ins.c.expires_at > bindparam("now"))
)


class SignIns:
    """Begins, checks and ends sign-ins, in the database so that every API process knows them."""

    def __init__(self, database: Database, admin_digest: str) -> None:
        self._database = database
        self._admin_digest = admin_digest

    def begin_for_person(self, connection: Connection, person: Caller) -> str:
        """Gives the cookie for an account, which the transaction has locked."""
        assert person.account_pk is not None, "a row with no holder is the admin token's"
        return self._begin(connection, account_pk=person.account_pk)

    def begin_for_token(self, connection: Connection, digest: str) -> str:
        """Gives the cookie for the admin token or a reader's key."""
        if digest == self._admin_digest:
            return self._begin(connection)
        key = select(literal(1)).where(tokens.c.digest == digest)
        if not connection.scalar(key.with_for_update(read=True)):
            raise UnauthenticatedError("the key was just revoked")
        return self._begin(connection, reader_digest=digest)

    def _begin(self, connection: Connection, **holder: object) -> str:
        cookie, now = secrets.token_urlsafe(32), clock.now()
        connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
        row = {"digest": self._digest_of(cookie), "expires_at": now + LIFE, **holder}
        connection.execute(insert(sign_ins).values(row))
        return cookie

    def holder_of(self, cookie: str) -> Caller | str:
        """Returns the person that the cookie stands for, or the digest of the token."""
        with self._database.read() as connection:
            wanted = {"digest": self._digest_of(cookie), "now": clock.now()}
            row = connection.execute(_STANDING, wanted).first()
        if row is None:
            raise UnauthenticatedError("this sign-in has ended: sign in again")
        return caller_of(row) if row.pk is not None else row.reader_digest or self._admin_digest

    def end(self, connection: Connection, cookie: str) -> None:
        connection.execute(delete(sign_ins).where(sign_ins.c.digest == self._digest_of(cookie)))

    def _digest_of(self, cookie: str) -> str:
        """Hashes a cookie, keyed by the admin token so that changing it signs everyone out."""
        return keyed_digest(self._admin_digest, cookie)


def csrf_token_of(cookie: str) -> str:
    """Derives the CSRF token that belongs to a cookie.

    Another site can make a browser send the cookie, but can read neither it nor this.
    """
    return keyed_digest(cookie, "csrf")


def check_csrf_token(cookie: str, given: str) -> None:
    if not hmac.compare_digest(given.encode(), csrf_token_of(cookie).encode()):
        raise ForbiddenError(f"a change made with the sign-in cookie needs its {CSRF_HEADER}")


def keyed_digest(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()
