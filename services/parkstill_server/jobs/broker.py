"""Celery on Redis. A message only says "there is work on this queue".

The worker that gets one asks the database what is due. So a message may be lost, repeated or late
with no harm, and any number of schedulers may run.
"""

import os
import ssl
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cache
from urllib.parse import urlsplit

from celery import Celery
from celery.signals import setup_logging
from kombu.exceptions import ChannelError, OperationalError

from parkstill_core.errors import InputError, ParkstillError
from parkstill_server.backend import Backend
from parkstill_server.base.logs import configure_logs
from parkstill_server.base.repeating import repeating
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.registry import QUEUES, due_jobs
from parkstill_server.jobs.worker import Worker

_TASK = "parkstill.work"
# A task goes on to the next due job for this long, rather than wait for the scheduler's tick.
_TASK_SECONDS = 5
_MAX_MESSAGES = 500


def scheduling(backend: Backend) -> AbstractContextManager[None]:
    """Keeps a message on each queue for every job that is due."""
    app = _celery(backend.settings)

    def schedule() -> None:
        with app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            for queue in QUEUES:
                with backend.database.read() as connection:
                    wanted = min(len(due_jobs(connection, queue)), _MAX_MESSAGES)
                try:
                    queued = broker.default_channel.queue_declare(queue, passive=True).message_count
                except ChannelError:
                    queued = 0  # Redis has no key for an empty queue.
                for _ in range(wanted - queued):
                    app.send_task(_TASK, [queue], queue=queue, connection=broker, retry=False)

    return repeating(schedule, seconds=1)


def reach_broker(settings: Settings) -> None:
    try:
        with _celery(settings).connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except OperationalError as error:
        raise ParkstillError(f"cannot reach the broker: {error}") from error


def run_celery_worker(settings: Settings, queues: Sequence[str], concurrency: int) -> None:
    app = _celery(settings)
    Backend.prepared(settings).close()
    os.nice(5)  # Where the API shares the machine, requests come first.

    @cache
    def worker() -> Worker:
        """Returns this process's worker.

        Made in the pool's process, since connections and models do not survive a fork.
        """
        return Worker(Backend(settings))

    def work(queue: str) -> None:
        deadline = time.monotonic() + _TASK_SECONDS
        while worker().run_next(queue) and time.monotonic() < deadline:
            pass

    app.task(work, name=_TASK)
    setup_logging.connect(lambda **_: configure_logs(settings), weak=False)
    options = [f"--queues={','.join(queues)}", f"--concurrency={concurrency}"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.start(["--quiet", "worker", *options, *quiet])


def _celery(settings: Settings) -> Celery:
    if settings.broker_url is None:
        raise InputError(
            "PARKSTILL_BROKER_URL is not set. Without it, `parkstill serve` runs the jobs itself"
        )
    url = settings.broker_url.get_secret_value()
    app = Celery("parkstill", broker=url, set_as_current=False)
    if urlsplit(url).scheme == "rediss":
        # Celery would check no certificate. An address with `ssl_` options of its own replaces
        # this, and then redis-py's default holds, which is the same.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    app.conf.update(
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "socket_timeout": 10,
            "socket_connect_timeout": 5,
            # An acknowledgement that fails as Redis dies would keep the worker's one slot for ever.
            "ack_emulation": False,
        },
    )
    return app
