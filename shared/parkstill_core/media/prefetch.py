"""Working on the next few items while the caller is busy with this one."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from parkstill_core.errors import InputError

_MAX_THREADS = 4  # Each holds a decoded frame, of up to 120 MB.


def prefetch[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, Future[R]]]:
    """Each item with its work, in order. Decoders and ONNX Runtime let go of Python's lock."""
    threads = min(os.process_cpu_count() or 1, _MAX_THREADS)
    started: deque[tuple[T, Future[R]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        try:
            for item in items:
                started.append((item, pool.submit(work, item)))
                if len(started) > threads:
                    yield started.popleft()
        except InputError:  # What a video held before its damage still counts.
            yield from started
            raise
        yield from started
