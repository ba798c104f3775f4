"""A browser's sign-in: a random cookie that stands for the token it was traded for."""

import hmac
import secrets

from sqlalchemy import delete, insert, literal, select

from parkstill_server.auth.tables import sign_ins, tokens
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import ForbiddenError, UnauthenticatedError

COOKIE = "parkstill_sign_in"
CSRF_HEADER = "X-CSRF-Token"
LIFE = 12 * clock.HOUR


class SignIns:
    """Begins, checks and ends sign-ins, in the database so that every API process knows them."""

    def __init__(self, database: Database, admin_digest: str) -> None:
        self._database = database
        self._admin_digest = admin_digest

    def begin(self, token_digest: str) -> str:
        """Gives the cookie for the admin's or a reader's token."""
        cookie, now = secrets.token_urlsafe(32), clock.now()
        row = {"digest": self._digest_of(cookie), "expires_at": now + LIFE}
        with self._database.write() as connection:
            connection.execute(delete(sign_ins).where(sign_ins.c.expires_at <= now))
            if token_digest != self._admin_digest:
                key = select(literal(1)).where(tokens.c.digest == token_digest)
                if not connection.scalar(key.with_for_update(read=True)):
                    raise UnauthenticatedError("the key was just revoked")
                row["reader_digest"] = token_digest
            connection.execute(insert(sign_ins).values(row))
        return cookie

    def token_digest(self, cookie: str) -> str:
        """Returns the digest of the token that the cookie stands for."""
        query = select(sign_ins.c.reader_digest).where(
            sign_ins.c.digest == self._digest_of(cookie), sign_ins.c.expires_at > clock.now()
        )
        with self._database.read() as connection:
            row = connection.execute(query).first()
        if row is None:
            raise UnauthenticatedError("this sign-in has ended: sign in again")
        return row.reader_digest or self._admin_digest

    def end(self, cookie: str) -> None:
        with self._database.write() as connection:
            connection.execute(delete(sign_ins).where(sign_ins.c.digest == self._digest_of(cookie)))

    def _digest_of(self, cookie: str) -> str:
        """Hashes a cookie, keyed by the admin token so that changing it signs everyone out."""
        return _keyed_digest(self._admin_digest, cookie)


def csrf_token_of(cookie: str) -> str:
    """Derives the CSRF token that belongs to a cookie.

    Another site can make a browser send the cookie, but can read neither it nor this.
    """
    return _keyed_digest(cookie, "csrf")


def check_csrf_token(cookie: str, given: str) -> None:
    if not hmac.compare_digest(given.encode(), csrf_token_of(cookie).encode()):
        raise ForbiddenError(f"a change made with the sign-in cookie needs its {CSRF_HEADER}")


def _keyed_digest(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(), "sha256").hex()
