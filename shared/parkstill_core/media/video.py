"""Decodes a video's packets, and says which pictures are damaged."""

from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from av.video.frame import PictureType

from parkstill_core.media.hevc import HevcProbe
from parkstill_core.media.images import MAX_PIXELS, Pixels

_MAX_B_FRAMES = 16


@dataclass(frozen=True)
class VideoPicture:
    frame: av.VideoFrame
    is_damaged: bool

    def pixels(self) -> Pixels:
        """Upright RGB."""
        pixels = np.asarray(self.frame.reformat(format="rgb24", threads=1).to_ndarray(), np.uint8)
        return np.ascontiguousarray(np.rot90(pixels, round(self.frame.rotation / 90)))


class VideoDecoder:
    """Wraps FFmpeg's decoder, which conceals damage and builds later pictures on the result.

    Every picture from a damaged one to the next whole keyframe counts as damaged.
    """

    def __init__(self, stream: av.VideoStream) -> None:
        self._codec = stream.codec_context
        self._codec.thread_count = 1  # With more, H.264 does not always report its concealment.
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        if self._codec.name == "h264":  # Data left after the last block is a sign of loss too.
            self._codec.options["err_detect"] = "aggressive"
        self._probe = HevcProbe(self._codec.extradata) if self._codec.name == "hevc" else None
        self._held: list[av.VideoFrame] = []
        self._lost_since_keyframe = False  # Of the packets, which run ahead of the pictures.
        self.is_damaged = False
        """Whether the newest picture is damaged, or could not be decoded at all."""

    def decode(self, packet: av.Packet[Any] | None) -> list[VideoPicture]:
        """The pictures that a packet completes, in order. None or an empty one drains the rest."""
        is_end = packet is None or not packet.size
        if packet is not None and not is_end:
            self._inspect(packet)
        try:
            frames = self._codec.decode(packet)
        except av.InvalidDataError:
            frames, self._lost_since_keyframe = [], True
        self.is_damaged |= self._lost_since_keyframe
        pictures = []
        for frame in frames:
            is_concealed = frame.is_corrupt or bool(frame.decode_error_flags)
            self.is_damaged |= is_concealed
            if frame.key_frame:
                pictures += self._release()
                self.is_damaged = is_concealed or self._lost_since_keyframe
            self._held.append(frame)
            # A B-frame is built on the picture after it, so it waits for that one's verdict.
            waits = frame.pict_type == PictureType.B and self._codec.has_b_frames
            if not waits or len(self._held) > _MAX_B_FRAMES:
                pictures += self._release()
        return pictures + self._release() if is_end else pictures

    def restart(self) -> None:
        """Forgets the pictures so far. The next packet must be a keyframe."""
        self._held.clear()
        if self._codec.is_open:
            self._codec.flush_buffers()

    def _inspect(self, packet: av.Packet[Any]) -> None:
        if packet.is_keyframe or not self._lost_since_keyframe:
            self._lost_since_keyframe = packet.is_corrupt or bool(
                self._probe and self._probe.is_damaged(packet)
            )

    def _release(self) -> list[VideoPicture]:
        frames, self._held = self._held, []
        return [VideoPicture(frame, self.is_damaged) for frame in frames]
