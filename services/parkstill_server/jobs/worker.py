"""Runs due jobs. The embedded processes and Celery's tasks both call this."""

from collections.abc import Callable
from functools import partial

import structlog

from parkstill_core.errors import ParkstillError
from parkstill_server.backend import Backend
from parkstill_server.base.leases import Lease
from parkstill_server.jobs.due import Kind, due_jobs
from parkstill_server.jobs.labelling import Labeller
from parkstill_server.jobs.training import train_camera
from parkstill_server.jobs.upkeep import run_upkeep


class Worker:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        # A job may give a time to rest before it runs again.
        self._jobs: dict[Kind, Callable[[Lease], int | None]] = {
            Kind.UPKEEP: lambda _lease: run_upkeep(backend),
            Kind.LABEL: Labeller(backend),
            Kind.TRAIN: partial(train_camera, backend),
        }

    def run_next(self, queue: str) -> bool:
        """Runs one due job of the queue. Returns False if there was none."""
        database = self._backend.database
        with database.read() as connection:
            due = due_jobs(connection, queue)
        for kind, camera_pk in due:
            if lease := Lease.take(database, kind, camera_pk, self._backend.settings.lease_seconds):
                self._run(kind, lease)
                return True
        return False

    def _run(self, kind: Kind, lease: Lease) -> None:
        try:
            with lease.kept():
                rest = self._jobs[kind](lease)
        except Exception as error:
            expected = isinstance(error, ParkstillError)
            reason = str(error) if expected else f"{type(error).__name__}: {error}".splitlines()[0]
            structlog.get_logger().error(
                "job failed",
                job=kind.value,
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
