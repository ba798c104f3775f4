"""Takes frames from a live camera, and reopens it when it fails."""

import logging
import threading
import time
import zlib
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

from parkstill_core.errors import InputError
from parkstill_core.media.footage import Shot
from parkstill_core.media.images import Pixels
from parkstill_edge.backoff import backoff_seconds
from parkstill_edge.clock import Clock
from parkstill_edge.settings import CameraSettings
from parkstill_edge.sources.capture import (
    FAILURES_FOR_OUTAGE,
    Capture,
    Outage,
    Source,
    SourceError,
)

log = logging.getLogger(__name__)

_LONGEST_WAIT = 60.0


class CameraConnection(Protocol):
    """An open connection to a live camera."""

    def grab(self) -> bytes | Pixels:
        """Fetches the camera's current picture."""

    def close(self) -> None: ...


class _FreezeCheck:
    """Raises when a camera keeps repeating one picture.

    A sensor's noise makes every real picture differ from the last.
    """

    def __init__(self, limit_seconds: float) -> None:
        self._limit = limit_seconds
        self._checksum, self._since, self._repeats = -1, 0.0, 0

    def check(self, content: bytes | Pixels) -> None:
        checksum = zlib.crc32(content if isinstance(content, bytes) else content[::8].tobytes())
        if checksum != self._checksum:
            self._checksum, self._since, self._repeats = checksum, time.monotonic(), 0
            return
        self._repeats += 1
        if self._limit and self._repeats >= 2 and time.monotonic() - self._since >= self._limit:
            raise SourceError("the camera keeps repeating one picture")


def watch_camera(
    open_camera: Callable[[], CameraConnection],
    settings: CameraSettings,
    interval: float,
    clock: Clock,
    stop: threading.Event,
) -> Source:
    freeze = _FreezeCheck(settings.frozen_after)
    failures = 0
    while not stop.is_set():
        try:
            with closing(open_camera()) as camera:
                due = time.monotonic()
                while not stop.wait(due - time.monotonic()):
                    content = camera.grab()
                    shot = Shot("camera", clock.now(), content)
                    pixels = shot.pixels()
                    freeze.check(content)
                    failures = 0
                    yield Capture(shot, pixels)
                    due = max(due + interval, time.monotonic())
        except (SourceError, InputError) as error:
            failures += 1
            if failures < FAILURES_FOR_OUTAGE:
                log.warning("reopening the source: %s", error)
                reason = str(error)
            else:
                # An error page may differ each time, and each new reason would cost a request.
                yield Outage(reason)
            stop.wait(backoff_seconds(failures, min(max(interval, 0.05), 1), _LONGEST_WAIT))
