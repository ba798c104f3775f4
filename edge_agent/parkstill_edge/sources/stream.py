"""Reads an RTSP stream or a USB camera all the time, so nothing queues up, but seldom decodes."""

import threading
import time
from typing import Any

import av
from av.container import InputContainer

from parkstill_core.errors import DamagedPictureError
from parkstill_core.media.images import Pixels
from parkstill_core.media.video import VideoDecoder, VideoPicture
from parkstill_edge.sources.capture import SourceError

_MAX_PENDING_BYTES = 32 * 2**20
_LONGEST_KEYFRAME_GAP = 180.0  # Seconds. "Smart" codecs leave a minute or two on a still scene.
# FFmpeg would otherwise study the stream for seconds before giving a frame.
_QUICK_START = {"analyzeduration": "200000", "fpsprobesize": "0", "threads": "1"}


class StreamCamera:
    """Gives the newest picture of a video stream, decoding as little as it can.

    Where keyframes come at least once an interval, only the next keyframe is decoded. Otherwise the
    packets since the last keyframe are, to reach the newest picture. Nothing is decoded before the
    first keyframe, when H.265 would give a grey picture. The timeout is for silence: a stream that
    keeps sending is given longer to reach a keyframe.
    """

    def __init__(
        self,
        address: str,
        container_format: str | None,
        options: dict[str, str],
        interval: float,
        timeout: float,
    ) -> None:
        # From before opening, which waits out the timeout on a stalled stream and then succeeds.
        self._packet_at = self._keyframe_at = time.monotonic()
        try:
            container = av.open(
                address, "r", container_format, _QUICK_START | options, timeout=timeout
            )
        except av.FFmpegError as error:
            raise SourceError(f"cannot open the stream: {error.strerror}") from None
        if not container.streams.video:
            container.close()
            raise SourceError("the stream has no video")
        self._decoder = VideoDecoder(container.streams.video[0])
        self._interval = interval
        self._timeout = timeout
        self._arrived = threading.Condition()
        self._pending: list[av.Packet[Any]] = []
        self._skipped = True
        self._packets = self._keyframes = 0
        self._keyframe_gap = float("inf")
        self._stalled = f"the stream stalled: nothing came for {timeout:g} s"
        self._ended: str | None = None
        self.frames_decoded = 0
        self._reader = threading.Thread(target=self._read, args=[container], daemon=True)
        self._reader.start()

    def grab(self) -> Pixels:
        """The newest picture. After a `DamagedPictureError` the stream can still be read."""
        give_up_at = None
        try:
            while True:
                picture = self._decode_next()
                if picture and not picture.is_damaged:
                    return picture.pixels()
                if self._decoder.is_damaged:
                    self._check_keyframes()
                    raise DamagedPictureError
                give_up_at = give_up_at or time.monotonic() + self._timeout
                if time.monotonic() > give_up_at:
                    raise SourceError(f"the stream gave no picture for {self._timeout:g} s")
        except av.FFmpegError as error:
            raise SourceError(f"cannot decode the stream: {error.strerror}") from None

    def close(self) -> None:
        self._ended = "the stream is closed"
        self._reader.join(1)  # On a stalled stream it ends later, at its own timeout.

    def _decode_next(self) -> VideoPicture | None:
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
                self._wait_for_packets(count)
                packets, self._pending = [*self._pending], []
                restart, self._skipped = self._skipped, False
        if restart:
            self._decoder.restart()
        newest = None
        for packet in packets:
            for picture in self._decoder.decode(packet):
                newest = picture
                self.frames_decoded += 1
        return newest

    def _wait_for_packets(self, count: int) -> None:
        """Waits until more than `count` packets have come, and some can be decoded."""
        while not self._ended:
            if self._packets > count:
                if self._pending:
                    return
                self._check_keyframes()
            if (left := self._packet_at + self._timeout - time.monotonic()) <= 0:
                raise SourceError(self._stalled)
            self._arrived.wait(left)
        raise SourceError(self._ended)

    def _check_keyframes(self) -> None:
        longest = max(_LONGEST_KEYFRAME_GAP, self._timeout)
        if time.monotonic() - self._keyframe_at > longest:
            raise SourceError(
                f"the stream has sent no keyframe for {longest:g} s: "
                "shorten the camera's keyframe interval"
            )

    def _read(self, container: InputContainer) -> None:
        reason = "the stream ended"
        size = _MAX_PENDING_BYTES
        try:
            for packet in container.demux(video=0):
                if self._ended or not packet.size:
                    break
                now = time.monotonic()
                # When FFmpeg gives up waiting, it first hands over the old packet that it held.
                if now - self._packet_at >= self._timeout:
                    reason = self._stalled
                    break
                with self._arrived:
                    self._packet_at = now
                    if packet.is_keyframe:
                        if self._keyframes:
                            self._keyframe_gap = now - self._keyframe_at
                        self._keyframes += 1
                        self._skipped |= bool(self._pending)
                        self._keyframe_at, size, self._pending = now, 0, []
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
            reason = self._stalled if stalled else f"the stream broke: {error.strerror}"
        finally:
            with self._arrived:
                self._ended = reason
                self._arrived.notify()
            container.close()
