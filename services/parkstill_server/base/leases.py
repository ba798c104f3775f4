"""Leases give a job to one worker at a time, and take it back from one that died."""

import secrets
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Update, case, select, update

from parkstill_core.errors import ParkstillError
from parkstill_server.base import clock
from parkstill_server.base.database import Database, upsert
from parkstill_server.base.repeating import repeating
from parkstill_server.base.tables import jobs

NO_CAMERA = 0
MAX_ATTEMPTS = 6
_ABANDONED = "the worker stopped in the middle of the job: it may be short of memory"
STOPPED = (jobs.c.attempts >= MAX_ATTEMPTS) & (jobs.c.camera_pk != NO_CAMERA)


class LeaseLostError(ParkstillError):
    pass


class JobFailure(BaseModel):
    job: str
    failures: int
    reason: str
    stopped: bool = Field(description="It will not run again until an operator retries it.")


def is_free() -> ColumnElement[bool]:
    """Builds the condition that a job may be taken now.

    Also true for a job with no row yet, on the outer side of a join.
    """
    return jobs.c.kind.is_(None) | ((jobs.c.not_before <= clock.now()) & ~STOPPED)


@dataclass(frozen=True)
class Lease:
    database: Database
    kind: str
    camera_pk: int
    token: str
    length: int
    attempt: int

    @classmethod
    def take(cls, database: Database, kind: str, camera_pk: int, seconds: float) -> Self | None:
        token, length = secrets.token_hex(8), round(seconds * clock.SECOND)
        with database.write() as connection:
            held = {"lease": token, "not_before": clock.now() + length}
            error = case((jobs.c.lease.is_not(None), _ABANDONED), else_=jobs.c.error)
            attempt = connection.scalar(
                upsert(connection, jobs)
                .values(kind=kind, camera_pk=camera_pk, attempts=1, **held)
                .on_conflict_do_update(
                    index_elements=list(jobs.primary_key),
                    set_=held | {"attempts": jobs.c.attempts + 1, "error": error},
                    where=is_free(),
                )
                .returning(jobs.c.attempts)
            )
        return cls(database, kind, camera_pk, token, length, attempt) if attempt else None

    def confirm(self, connection: Connection) -> None:
        """Renews the lease, or raises if another worker took the job.

        Call it in the transaction that stores a result, to keep out a worker that was replaced.
        """
        if not connection.execute(self._change(not_before=clock.now() + self.length)).rowcount:
            raise LeaseLostError("another worker took over the job")

    def kept(self) -> AbstractContextManager[None]:
        def renew_lease() -> None:
            with self.database.write() as connection:
                self.confirm(connection)

        return repeating(renew_lease, self.length / clock.SECOND / 3, at_once=False)

    def finish(self, rest: int = 0) -> None:
        self._release(rest, attempts=0, error=None)

    def fail(self, reason: str) -> None:
        """Releases the job as failed.

        Waits 5 s, then four times as long after each failure: half an hour in all.
        """
        wait = 5 * clock.SECOND * 4 ** (min(self.attempt, MAX_ATTEMPTS - 1) - 1)
        self._release(wait, error=reason[:500])

    def hand_back(self) -> None:
        """Releases the job without counting a failure, for a worker that was asked to stop."""
        self._release(0, attempts=self.attempt - 1)

    def _release(self, wait: int, **values: Any) -> None:
        with self.database.write() as connection:
            connection.execute(self._change(lease=None, not_before=clock.now() + wait, **values))

    def _change(self, **values: Any) -> Update:
        mine = (jobs.c.camera_pk == self.camera_pk) & (jobs.c.lease == self.token)
        return update(jobs).where(mine).values(values)


def failures_of(connection: Connection, camera_pk: int) -> list[JobFailure]:
    found = []
    for row in connection.execute(select(jobs).where(jobs.c.camera_pk == camera_pk)):
        running = row.lease is not None and row.not_before > clock.now()
        if failures := row.attempts - running:
            reason = row.error if running or row.lease is None else _ABANDONED
            stopped = failures >= MAX_ATTEMPTS
            found.append(
                JobFailure(job=row.kind, failures=failures, reason=reason, stopped=stopped)
            )
    return found


def reset_failures(connection: Connection, camera_pk: int, kind: str | None = None) -> None:
    """Lets the camera's jobs run again at once, or only that of one kind."""
    idle = jobs.c.lease.is_(None) | (jobs.c.not_before <= clock.now())
    connection.execute(
        update(jobs)
        .where(jobs.c.camera_pk == camera_pk, idle, jobs.c.kind == (kind or jobs.c.kind))
        .values(lease=None, not_before=clock.now(), attempts=0, error=None)
    )
