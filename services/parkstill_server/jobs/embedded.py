"""Runs each queue in a child process of the server's, where there is no broker."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess

import structlog
from sqlalchemy.exc import SQLAlchemyError

from parkstill_server.backend import Backend
from parkstill_server.base.logs import configure_logs
from parkstill_server.base.repeating import repeating
from parkstill_server.base.settings import Settings
from parkstill_server.jobs.registry import QUEUES
from parkstill_server.jobs.worker import Worker

_IDLE_SECONDS = 0.25


@contextmanager
def embedded_workers(settings: Settings) -> Iterator[None]:
    children: dict[str, BaseProcess] = {}

    def start_missing() -> None:
        for queue in QUEUES:
            if queue not in children or not children[queue].is_alive():
                spawn = multiprocessing.get_context("spawn")
                children[queue] = spawn.Process(target=_work, args=(settings, queue), name=queue)
                _start_with_sigint_blocked(children[queue])

    try:
        with repeating(start_missing, seconds=2):
            yield
    finally:
        for child in children.values():
            child.terminate()
        for child in children.values():
            child.join(10)
            child.kill()


def _start_with_sigint_blocked(child: BaseProcess) -> None:
    """Starts a child process with SIGINT blocked.

    Ctrl-C is the parent's to handle. An inherited mask also covers the child's imports.
    """
    resource_tracker.ensure_running()  # Its own start would lift the mask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        child.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _work(settings: Settings, queue: str) -> None:
    os.nice(5)  # Requests come first.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    configure_logs(settings)

    worker = Worker(Backend(settings))
    while True:
        try:
            if not worker.run_next(queue):
                time.sleep(_IDLE_SECONDS)
        except SQLAlchemyError as error:
            structlog.get_logger().warning("database out of reach", reason=type(error).__name__)
            time.sleep(2)


def _stop_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
