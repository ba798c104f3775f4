"""What a kind of job declares, and how its due jobs are found from the database alone."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, func, select

from parkstill_server.backend import Backend
from parkstill_server.base.leases import NO_CAMERA, Lease, is_free
from parkstill_server.base.tables import jobs
from parkstill_server.sites.tables import cameras

type Runner = Callable[[Lease], int | None]
"""Does one turn of a job, and may return the milliseconds to rest before the next."""


@dataclass(frozen=True)
class JobKind:
    """One kind of background work. A turn may be cut off or repeated, so it must be idempotent."""

    name: str
    """The name that is stored with its leases, and shown to operators when it fails."""
    queue: str
    make_runner: Callable[[Backend], Runner]
    """Builds its runner, once in each worker."""
    has_work: Callable[[], ColumnElement[bool]] | None = None
    """Builds the condition on `cameras` under which a camera has such a job.

    Without it the job is the whole server's, and is due whenever it has rested.
    """

    def due(self, connection: Connection) -> list[int]:
        """Returns the cameras that have this job due, the one that has waited longest first."""
        of_kind = jobs.c.kind == self.name
        if self.has_work is None:
            busy = select(jobs.c.kind).where(jobs.c.camera_pk == NO_CAMERA, of_kind, ~is_free())
            return [] if connection.scalar(busy) else [NO_CAMERA]
        query = (
            select(cameras.c.pk)
            .outerjoin(jobs, (jobs.c.camera_pk == cameras.c.pk) & of_kind)
            .where(self.has_work(), is_free(), cameras.c.deleted_at.is_(None))
            .order_by(func.coalesce(jobs.c.not_before, 0))
        )
        return list(connection.scalars(query))
