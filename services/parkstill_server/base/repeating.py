"""Repeating a step in a thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog


@contextmanager
def repeating(step: Callable[[], None], seconds: float, at_once: bool = True) -> Iterator[None]:
    """Calls `step` every so often until the block ends. A failed step is logged and repeated."""
    done = threading.Event()

    def repeat() -> None:
        wait = 0.0 if at_once else seconds
        while not done.wait(wait):
            wait = seconds
            try:
                step()
            except Exception as error:
                reason = f"{type(error).__name__}: {error}".splitlines()[0]
                structlog.get_logger().warning("step failed", step=step.__name__, reason=reason)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
