"""Limits on failed sign-ins and wrong tokens, which make guessing too slow to pay."""

from dataclasses import replace

from cachetools import TTLCache
from sqlalchemy import Connection, delete, func, insert, select

from parkstill_server.auth.audit import Act, Kind
from parkstill_server.auth.tables import password_tries as tries
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import TooManyFailuresError

WINDOW = 15 * clock.MINUTE
# The first is low, and shuts out one address alone, so a stranger cannot lock a person out.
MAX_FOR_NAME_AT_ADDRESS, MAX_AT_ADDRESS, MAX_FOR_NAME = 5, 25, 50
MAX_WRONG_TOKENS = 25
_WAIT = f"try again in {WINDOW // clock.MINUTE} minutes"


def refuse_after_failures(connection: Connection, address: str, name: str | None = None) -> None:
    """Raises if too many sign-ins have failed lately. `name` is a digest of the name typed."""
    here, same = tries.c.address == address, tries.c.account == (name or "")
    counts = select(*(func.count().filter(each) for each in (here & same, here, same)))
    found = connection.execute(counts.where(tries.c.at > clock.now() - WINDOW)).one()
    limits = (MAX_FOR_NAME_AT_ADDRESS, MAX_AT_ADDRESS, MAX_FOR_NAME)
    if any(count >= limit for count, limit in zip(found, limits, strict=True)):
        raise TooManyFailuresError(f"too many sign-ins have failed: {_WAIT}")


def record_failure(database: Database, act: Act, reason: str, name: str | None = None) -> None:
    """Counts and records a failed sign-in. Past a limit it raises, so none can flood the record."""
    with database.write() as connection:
        refuse_after_failures(connection, act.address, name)
        connection.execute(delete(tries).where(tries.c.at <= clock.now() - WINDOW))
        connection.execute(insert(tries).values(at=clock.now(), account=name, address=act.address))
        details = act.details | {"reason": reason}
        replace(act, kind=Kind.FAILED_SIGN_IN, details=details).record(connection)


def forget_failures(connection: Connection, address: str, name: str) -> None:
    connection.execute(delete(tries).where(tries.c.address == address, tries.c.account == name))


class WrongTokens:
    """Counts, in one process, the different wrong tokens that each address has sent lately.

    An agent that repeats its revoked token is guessing nothing, and counts once.
    """

    def __init__(self) -> None:
        self._sent: TTLCache[str, frozenset[str]] = TTLCache(10_000, WINDOW, lambda: clock.now())

    def refuse_guesser(self, address: str) -> None:
        if len(self._sent.get(address, ())) >= MAX_WRONG_TOKENS:
            raise TooManyFailuresError(f"too many wrong tokens came from this address: {_WAIT}")

    def count(self, address: str, digest: str) -> None:
        if digest not in (sent := self._sent.get(address, frozenset())):
            self.refuse_guesser(address)
            self._sent[address] = sent | {digest}
