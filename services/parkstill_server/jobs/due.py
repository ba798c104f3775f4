"""Which jobs are due, found from the database alone."""

from enum import StrEnum

from sqlalchemy import Connection, func, select, union

from parkstill_core.wire.protocol import CameraState
from parkstill_server.base import clock
from parkstill_server.base.leases import NO_CAMERA, is_free
from parkstill_server.base.tables import jobs
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.tables import cameras


class Kind(StrEnum):
    UPKEEP = "upkeep"
    LABEL = "label"
    TRAIN = "train"


# Training takes a minute, and must not hold up the labels that feed live occupancy.
QUEUES = {"labelling": (Kind.UPKEEP, Kind.LABEL), "training": (Kind.TRAIN,)}


def due_jobs(connection: Connection, queue: str) -> list[tuple[Kind, int]]:
    """Returns each job's kind and camera.

    The camera that has waited longest for a turn comes first.
    """
    return [(kind, camera_pk) for kind in QUEUES[queue] for camera_pk in _due(connection, kind)]


def _due(connection: Connection, kind: Kind) -> list[int]:
    if kind is Kind.UPKEEP:
        busy = select(jobs.c.kind).where(jobs.c.camera_pk == NO_CAMERA, ~is_free())
        return [] if connection.scalar(busy) else [NO_CAMERA]
    if kind is Kind.TRAIN:
        has_work = cameras.c.state == CameraState.TRAINING
    else:
        waiting = select(frames.c.camera_pk).where(frames.c.stage == Stage.WAITING)
        to_review = select(cameras.c.pk).where(cameras.c.review_at <= clock.now()).correlate(None)
        has_work = cameras.c.pk.in_(union(waiting, to_review))
    query = (
        select(cameras.c.pk)
        .outerjoin(jobs, (jobs.c.camera_pk == cameras.c.pk) & (jobs.c.kind == kind))
        .where(has_work, is_free(), cameras.c.layout_version.is_not(None))
        .where(cameras.c.deleted_at.is_(None))
        .order_by(func.coalesce(jobs.c.not_before, 0))
    )
    return list(connection.scalars(query))
