"""Opens a camera or a recording as frames for the pad detector."""

import threading
import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import Field

from parkstill_core.text.console import warn
from parkstill_edge.clock import Clock
from parkstill_edge.settings import CameraSettings
from parkstill_edge.sources.camera import watch_camera
from parkstill_edge.sources.capture import Outage
from parkstill_edge.sources.opening import check_address, is_camera, open_camera
from parkstill_pads.frames import TimedFrame, recorded_frames


class _LandingSettings(CameraSettings):
    source_timeout: float = Field(default=5, gt=0, le=3600)  # A landing cannot wait long.


def open_frames(address: str) -> Generator[TimedFrame]:
    """Opens an image, a folder, a video or a camera. A camera that is down is waited for."""
    check_address(address)
    return _live(address) if is_camera(address) else recorded_frames(Path(address))


def _live(address: str) -> Generator[TimedFrame]:
    settings = _LandingSettings.read(source=address)
    source = watch_camera(lambda: open_camera(settings, 0), settings, 0, Clock(), threading.Event())
    previous = None
    # A frame is as old as the request for it, so a slow answer is stale when it comes.
    taken_at = asked_at = time.monotonic()
    with closing(source):
        for index, capture in enumerate(source):
            if isinstance(capture, Outage):
                warn(f"no frames: {capture.reason}")
            else:
                # A camera that repeats a picture does not make it any newer.
                if previous is None or not np.array_equal(previous, capture.pixels):
                    previous, taken_at = capture.pixels, asked_at
                yield TimedFrame(
                    replace(capture.shot, name=f"camera#{index}"), capture.pixels, taken_at
                )
            asked_at = time.monotonic()
