"""Reads an RTSP stream or a USB camera all the time, so nothing queues up, but seldom decodes."""

import threading
import time
from collections.abc import Callable
from typing import Any

import av
from av.container import InputContainer

from parkstill_core.media.footage import upright_pixels
from parkstill_core.media.images import MAX_PIXELS, Pixels
from parkstill_edge.sources.capture import SourceError

_MAX_PENDING_BYTES = 32 * 2**20
# FFmpeg would otherwise study the stream for seconds before giving a frame.
_QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0", "threads": "1"}


class StreamCamera:
    """Gives the newest picture of a video stream, decoding as little as it can.

    Where keyframes come at least once an interval, only the next keyframe is decoded. Otherwise the
    packets since the last keyframe are, to reach the newest picture. Nothing is decoded before the
    first keyframe, when H.265 would give a grey picture.
    """

    def __init__(
        self,
        address: str,
        container_format: str | None,
        options: dict[str, str],
        interval: float,
        timeout: float,
    ) -> None:
        try:
            container = av.open(
                address, "r", container_format, _QUICK_START | options, timeout=timeout
            )
        except av.FFmpegError as error:
            raise SourceError(f"cannot open the stream: {error.strerror}") from None
        if not container.streams.video:
            container.close()
            raise SourceError("the stream has no video")
        self._decoder = container.streams.video[0].codec_context
        self._decoder.thread_count = 1
        self._decoder.options = {"max_pixels": str(MAX_PIXELS)}
        self._interval = interval
        self._timeout = timeout
        self._arrived = threading.Condition()
        self._pending: list[av.Packet[Any]] = []
        self._skipped = True
        self._packets = self._keyframes = 0
        self._keyframe_gap = float("inf")
        self._ended: str | None = None
        self.frames_decoded = 0
        self._reader = threading.Thread(target=self._read, args=[container], daemon=True)
        self._reader.start()

    def grab(self) -> Pixels:
        deadline = time.monotonic() + self._timeout
        try:
            while True:
                frame = self._decode_next(deadline)
                if frame is not None and not frame.is_corrupt:
                    return upright_pixels(frame)
        except av.FFmpegError as error:
            raise SourceError(f"cannot decode the stream: {error.strerror}") from None

    def close(self) -> None:
        self._ended = "the stream is closed"
        self._reader.join(1)  # On a stalled stream it ends later, at its own timeout.

    def _decode_next(self, deadline: float) -> av.VideoFrame | None:
        with self._arrived:
            # Only what arrives from now on counts, or a stalled stream would give an old picture.
            keyframes, count = self._keyframes, self._packets
            # Some cameras vary the gap between keyframes, so an overdue one is not waited for.
            if self._keyframe_gap <= min(1.1 * self._interval, self._timeout / 3):
                self._arrived.wait_for(
                    lambda: self._ended or self._keyframes > keyframes, 2 * self._keyframe_gap
                )
            if self._keyframes > keyframes and self._pending and self._pending[0].is_keyframe:
                packets: list[av.Packet[Any] | None] = [self._pending[0], None]
                restart = self._skipped = True
            else:
                self._wait(lambda: self._packets > count and bool(self._pending), deadline)
                packets, self._pending = [*self._pending], []
                restart, self._skipped = self._skipped, False
        if restart and self._decoder.is_open:
            self._decoder.flush_buffers()
        newest = None
        for packet in packets:
            for frame in self._decoder.decode(packet):
                newest = frame
                self.frames_decoded += 1
        return newest

    def _wait(self, is_ready: Callable[[], bool], deadline: float) -> None:
        left = deadline - time.monotonic()
        if left <= 0 or not self._arrived.wait_for(lambda: self._ended or is_ready(), left):
            raise SourceError(f"the stream gave no whole picture for {self._timeout:g} s")
        if self._ended:
            raise SourceError(self._ended)

    def _read(self, container: InputContainer) -> None:
        reason = "the stream ended"
        keyframe_at, size = None, _MAX_PENDING_BYTES
        try:
            for packet in container.demux(video=0):
                if self._ended or not packet.size:
                    break
                with self._arrived:
                    if packet.is_keyframe:
                        now = time.monotonic()
                        self._keyframe_gap = now - keyframe_at if keyframe_at else float("inf")
                        self._keyframes += 1
                        self._skipped |= bool(self._pending)
                        keyframe_at, size, self._pending = now, 0, []
                    elif not self._pending and size < _MAX_PENDING_BYTES:
                        size = 0
                    if size < _MAX_PENDING_BYTES:
                        size += packet.size
                        self._pending.append(packet)
                    else:  # Wait for a keyframe.
                        self._pending, self._skipped = [], True
                    self._packets += 1
                    self._arrived.notify()
        except av.FFmpegError as error:
            stalled = isinstance(error, av.ExitError)
            reason = "the stream stalled" if stalled else f"the stream broke: {error.strerror}"
        finally:
            with self._arrived:
                self._ended = reason
                self._arrived.notify()
            container.close()
