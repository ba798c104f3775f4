"""Runs due jobs. The embedded processes and Celery's tasks both call this."""

import structlog

from parkstill_core.errors import ParkstillError
from parkstill_server.backend import Backend
from parkstill_server.base.leases import Lease
from parkstill_server.jobs.registry import JOB_KINDS, due_jobs


class Worker:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._runners = {kind.name: kind.make_runner(backend) for kind in JOB_KINDS}

    def run_next(self, queue: str) -> bool:
        """Runs one due job of the queue. Returns False if there was none."""
        database, seconds = self._backend.database, self._backend.settings.lease_seconds
        with database.read() as connection:
            due = due_jobs(connection, queue)
        for kind, camera_pk in due:
            if lease := Lease.take(database, kind.name, camera_pk, seconds):
                self._run(lease)
                return True
        return False

    def _run(self, lease: Lease) -> None:
        try:
            with lease.kept():
                rest = self._runners[lease.kind](lease)
        except Exception as error:
            expected = isinstance(error, ParkstillError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}".splitlines()[0]
            structlog.get_logger().error(
                "job failed",
                job=lease.kind,
                camera_pk=lease.camera_pk,
                attempt=lease.attempt,
                reason=reason,
                exc_info=not expected,
            )
            lease.fail(reason)
        except BaseException:
            lease.hand_back()
            raise
        else:
            lease.finish(rest or 0)
