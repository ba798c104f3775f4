"""Prometheus metrics, read from the database, so that every API process gives the same ones."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import BigInteger, Connection, cast, func, select

from parkstill_core.wire.protocol import CameraState
from parkstill_server.base import clock
from parkstill_server.base.leases import STOPPED
from parkstill_server.base.tables import jobs
from parkstill_server.jobs.registry import QUEUES, due_jobs
from parkstill_server.learning.tables import Stage, frames, trainings
from parkstill_server.occupancy.entries import IS_LATEST
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.tables import cameras


class Metrics(Collector):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def collect(self) -> Iterator[Metric]:
        run, now = self._connection.execute, clock.now()
        existing = cameras.c.deleted_at.is_(None)
        set_up = existing & cameras.c.layout_version.is_not(None)

        depths = {queue: len(due_jobs(self._connection, queue)) for queue in QUEUES}
        yield _gauges("parkstill_queue_depth", "Jobs due and not yet taken.", "queue", depths)

        waiting, oldest = run(
            select(func.count(), func.min(frames.c.received_at))
            .join_from(frames, cameras)
            .where(frames.c.stage == Stage.WAITING, set_up)
        ).one()
        yield GaugeMetricFamily("parkstill_frames_waiting", "Frames not yet judged.", waiting)
        lag = (now - (oldest or now)) / clock.SECOND
        yield GaugeMetricFamily("parkstill_label_lag_seconds", "The oldest one's wait.", lag)

        by_state = run(select(cameras.c.state, func.count()).where(existing).group_by("state"))
        states = {state.value: 0 for state in CameraState} | dict(by_state.all())
        yield _gauges("parkstill_cameras", "Cameras in each state.", "state", states)

        expiry = reports.c.observed_at + cast(reports.c.life_seconds, BigInteger) * clock.SECOND
        stale = run(
            select(func.count())
            .outerjoin_from(cameras, reports, IS_LATEST)
            .where(set_up, func.coalesce(expiry, 0) <= now)
        ).scalar_one()
        yield GaugeMetricFamily("parkstill_stale_cameras", "Cameras with no valid status.", stale)

        failing, stopped = run(
            select(func.count(jobs.c.error), func.count().filter(STOPPED)).select_from(jobs)
        ).one()
        yield GaugeMetricFamily("parkstill_failing_jobs", "Jobs whose last run failed.", failing)
        yield GaugeMetricFamily("parkstill_stopped_jobs", "Jobs that await an operator.", stopped)

        counts = run(
            select(*(func.count().filter(c) for c in (trainings.c.passed, ~trainings.c.passed)))
        ).one()
        outcomes = CounterMetricFamily("parkstill_trainings", "At the gate.", labels=["outcome"])
        for outcome, count in zip(("released", "refused"), counts, strict=True):
            outcomes.add_metric([outcome], count)
        yield outcomes


def _gauges(name: str, description: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(name, description, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
