"""Checks a person's password, within the limits on failures."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from sqlalchemy import Connection, select, update

from parkstill_server.auth.accounts import ACCOUNT_ID, caller_of
from parkstill_server.auth.audit import Act
from parkstill_server.auth.callers import Caller
from parkstill_server.auth.failures import forget_failures, record_failure, refuse_after_failures
from parkstill_server.auth.passwords import is_right
from parkstill_server.auth.sign_ins import keyed_digest
from parkstill_server.auth.tables import accounts
from parkstill_server.base import clock
from parkstill_server.base.database import Database
from parkstill_server.base.errors import UnauthenticatedError

_WRONG = "the account or the password is wrong"


class PasswordChecks:
    def __init__(self, database: Database, admin_digest: str) -> None:
        self._database = database
        self._admin_digest = admin_digest

    @contextmanager
    def proven(self, act: Act, name: str, password: str) -> Iterator[tuple[Connection, Caller]]:
        """Gives the account's caller, in a transaction in which that is still its password.

        A failure is recorded as `act`. It does not tell whether there is such an account.
        """
        name = name.strip().lower()
        # People type passwords here too, so a name is stored only if it is an account's.
        counted = keyed_digest(self._admin_digest, name)
        query = select(accounts).where(accounts.c.id == name)
        with self._database.read() as connection:
            refuse_after_failures(connection, act.address, counted)
            row = connection.execute(query).first() if ACCOUNT_ID.fullmatch(name) else None
        if not is_right(password, row.password_hash if row else None) or not row or row.disabled:
            reason = "disabled" if row and row.disabled else "wrong password"
            failed = replace(act, caller=caller_of(row)) if row else act
            record_failure(self._database, failed, reason if row else "no such account", counted)
            raise UnauthenticatedError(_WRONG)
        unchanged = update(accounts).where(
            accounts.c.pk == row.pk,
            accounts.c.password_hash == row.password_hash,
            ~accounts.c.disabled,
        )
        with self._database.write() as connection:
            if not connection.execute(unchanged.values(signed_in_at=clock.now())).rowcount:
                raise UnauthenticatedError(_WRONG)
            forget_failures(connection, act.address, counted)
            yield connection, caller_of(row)
