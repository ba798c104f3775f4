"""Every kind of job. The workers, the scheduler and the metrics all read this one list.

A runner's module is imported only when a worker asks for it, since the API needs no models.
"""

from functools import partial

from sqlalchemy import ColumnElement, Connection, select, union

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.finding.searches import SEARCH_JOB
from parkstill_server.finding.tables import searches
from parkstill_server.jobs.erasing import run_erasing
from parkstill_server.jobs.forecasting import run_forecasting
from parkstill_server.jobs.kinds import JobKind, Runner
from parkstill_server.jobs.upkeep import run_upkeep
from parkstill_server.learning.stored_masks import has_frames_to_mask, mask_stored_frames
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.phases import IS_TRAINING
from parkstill_server.sites.tables import cameras
from parkstill_server.spot_checks.tables import retrainings


def _upkeep(backend: Backend) -> Runner:
    return lambda _lease: run_upkeep(backend)


def _eraser(backend: Backend) -> Runner:
    return lambda _lease: run_erasing(backend)


def _masker(backend: Backend) -> Runner:
    return partial(mask_stored_frames, backend)


def _forecaster(backend: Backend) -> Runner:
    return lambda _lease: run_forecasting(backend)


def _labeller(backend: Backend) -> Runner:
    from parkstill_server.jobs.labelling import Labeller

    return Labeller(backend)


def _trainer(backend: Backend) -> Runner:
    from parkstill_server.jobs.training import train_camera

    return partial(train_camera, backend)


def _checker(backend: Backend) -> Runner:
    from parkstill_server.jobs.checking import Checker

    return Checker(backend)


def _retrainer(backend: Backend) -> Runner:
    from parkstill_server.jobs.retraining import retrain_camera

    return partial(retrain_camera, backend)


def _space_finder(backend: Backend) -> Runner:
    from parkstill_server.jobs.finding import find_spaces

    return partial(find_spaces, backend)


def _searcher(backend: Backend) -> Runner:
    from parkstill_server.jobs.searching import search

    return partial(search, backend)


def _has_search() -> ColumnElement[bool]:
    return cameras.c.pk.in_(select(searches.c.camera_pk).where(searches.c.document.is_(None)))


def _needs_retraining() -> ColumnElement[bool]:
    due = select(retrainings.c.camera_pk).where(retrainings.c.is_due)
    return cameras.c.pk.in_(due) & ~IS_TRAINING


def _needs_labelling() -> ColumnElement[bool]:
    waiting = select(frames.c.camera_pk).where(frames.c.stage == Stage.WAITING)
    to_review = select(cameras.c.pk).where(cameras.c.review_at <= clock.now()).correlate(None)
    return cameras.c.pk.in_(union(waiting, to_review)) & cameras.c.layout_version.is_not(None)


def _needs_training() -> ColumnElement[bool]:
    # A frame that is being blacked out may still have labels for what is about to go.
    return IS_TRAINING & ~has_frames_to_mask()


# Within a queue, an earlier kind goes first. Training has its own queue: it takes a minute, and
# must not hold up the labels that feed live occupancy. So it is with finding spaces.
JOB_KINDS = (
    JobKind("upkeep", "labelling", _upkeep),
    JobKind("erase", "labelling", _eraser),
    JobKind("mask", "labelling", _masker, has_work=has_frames_to_mask),
    JobKind("label", "labelling", _labeller, has_work=_needs_labelling),
    JobKind("check", "labelling", _checker, has_work=lambda: cameras.c.check_at <= clock.now()),
    JobKind(SEARCH_JOB, "training", _searcher, has_work=_has_search),
    JobKind("forecast", "training", _forecaster),
    JobKind("train", "training", _trainer, has_work=_needs_training),
    JobKind("retrain", "training", _retrainer, has_work=_needs_retraining),
    JobKind("find", "training", _space_finder, has_work=lambda: cameras.c.find_at <= clock.now()),
)
QUEUES = tuple(dict.fromkeys(kind.queue for kind in JOB_KINDS))


def due_jobs(connection: Connection, queue: str) -> list[tuple[JobKind, int]]:
    """Returns the kind and the camera of each due job of a queue, in the order to run them."""
    kinds = (kind for kind in JOB_KINDS if kind.queue == queue)
    return [(kind, camera_pk) for kind in kinds for camera_pk in kind.due(connection)]
