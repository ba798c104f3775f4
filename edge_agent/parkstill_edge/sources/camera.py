"""Takes frames from a live camera, and reopens it when it fails."""

import logging
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Protocol

from parkstill_core.errors import DamagedPictureError, ParkstillError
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
        # A sample will do, since noise changes the whole of a picture and of its file.
        sample = content[::251] if isinstance(content, bytes) else content[::8].tobytes()
        checksum = zlib.crc32(sample, len(content))
        if checksum != self._checksum:
            self._checksum, self._since, self._repeats = checksum, time.monotonic(), 0
            return
        self._repeats += 1
        if self._limit and self._repeats >= 2 and time.monotonic() - self._since >= self._limit:
            raise SourceError("the camera keeps repeating one picture")


class _Failures:
    """Counts failures in a row, and makes an outage of enough of them."""

    def __init__(self) -> None:
        self.count = 0
        self._kind: type[Exception] | None = None
        self._reason = ""

    def add(self, error: Exception, action: str) -> Iterator[Outage]:
        self.count += 1
        is_outage = self.count >= FAILURES_FOR_OUTAGE
        # An error page may differ each time, and each new reason would cost a request.
        if not is_outage or type(error) is not self._kind:
            self._kind = type(error)
            # Another's message may hold the address, and so its password.
            is_ours = isinstance(error, ParkstillError)
            self._reason = str(error) if is_ours else f"the decoder failed ({self._kind.__name__})"
            log.warning("%s: %s", action, self._reason)
        if is_outage:
            yield Outage(self._reason)


def watch_camera(
    open_camera: Callable[[], CameraConnection],
    settings: CameraSettings,
    interval: float,
    clock: Clock,
    stop: threading.Event,
) -> Source:
    freeze = _FreezeCheck(settings.frozen_after)
    failures = _Failures()

    def capture(camera: CameraConnection) -> Capture:
        content = camera.grab()
        shot = Shot("camera", clock.now(), content)
        pixels = shot.pixels()
        freeze.check(content)
        failures.count = 0
        return Capture(shot, pixels)

    while not stop.is_set():
        try:
            with closing(open_camera()) as camera:
                due = time.monotonic()
                while not stop.wait(due - time.monotonic()):
                    try:
                        # In no variable, which would hold the picture until the next.
                        yield capture(camera)
                    except DamagedPictureError as damage:
                        # Reopening would only put off the next keyframe, which may be whole.
                        yield from failures.add(damage, "skipped a picture")
                    due = max(due + interval, time.monotonic())
        except Exception as error:  # A decoder may raise anything at what a camera sends.
            yield from failures.add(error, "reopening the source")
            stop.wait(backoff_seconds(failures.count, min(max(interval, 0.05), 1), _LONGEST_WAIT))
