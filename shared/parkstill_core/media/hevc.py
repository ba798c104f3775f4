"""Finds H.265 pictures that have lost data, which FFmpeg decodes to rubbish without a word."""

from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import MAX_PIXELS

_START_CODE = b"\0\0\1"
_FIRST_NON_SLICE_TYPE = 32
_JUNK = b"\xaa" * 32
_TAIL = 256  # Bytes. An encoder's own padding is shorter, and what a loss leaves unread is longer.
# Bytes. What is left of a picture that lost a network packet is at least one other packet.
_LEAST_PARTIAL = 512
_PADDING = b"\x00\x03\xff"
# Missing references are grey, and the picture is given out all the same.
_OPTIONS = {
    "flags": "+output_corrupt",
    "flags2": "+showall",
    "skip_loop_filter": "all",
    "max_pixels": str(MAX_PIXELS),
}


class HevcProbe:
    """Tests whether a packet's data ends where its picture does.

    After a loss the decoder is out of step, and either stops short of the end or reads past it.
    So the packet is decoded with its end changed, which must change the picture, and with junk
    after its end, which must not. H.265 parses the same without the earlier pictures, so a spare
    decoder does this for each packet on its own.
    """

    def __init__(self, extradata: bytes | None) -> None:
        self._extradata = extradata
        # MP4 and Matroska put a length before each unit. Streams put a start code.
        self._length_size = (extradata[21] & 3) + 1 if extradata and extradata[0] == 1 else 0
        self._decoder = self._new_decoder()

    def is_damaged(self, packet: av.Packet[Any]) -> bool:
        if packet.size < _LEAST_PARTIAL and not packet.is_keyframe:
            return False
        units = self._split(bytes(packet))
        slices = [index for index, unit in enumerate(units) if _is_slice(unit)]
        if packet.is_keyframe:
            self._decoder = self._new_decoder()  # Its blank buffers show what is never drawn.
        picture = self._decode(units)
        if picture is None or not slices:
            return False  # Left to the real decoder, which has the whole stream.
        if packet.is_keyframe and _has_blank_block(picture):
            return True
        longer = [unit + _JUNK if _is_slice(unit) else unit for unit in units]
        if not self._gives(picture, longer):
            return True
        last = units[slices[-1]].rstrip(_PADDING)
        if len(last) < 2 * _TAIL:
            return False
        units[slices[-1]] = last[:-_TAIL] + _JUNK * (_TAIL // len(_JUNK))
        return self._gives(picture, units)

    def _new_decoder(self) -> av.VideoCodecContext:
        decoder = av.CodecContext.create("hevc", "r")
        decoder.extradata, decoder.thread_count = self._extradata, 1
        decoder.options = dict(_OPTIONS)
        return decoder

    def _split(self, data: bytes) -> list[bytes]:
        if not self._length_size:
            return [unit.rstrip(b"\0") for unit in data.split(_START_CODE)[1:]]
        units, end = [], 0
        while (start := end + self._length_size) < len(data):
            end = start + int.from_bytes(data[end:start])
            units.append(data[start:end])
        return units

    def _decode(self, units: list[bytes]) -> av.VideoFrame | None:
        size = self._length_size
        data = b"".join((len(u).to_bytes(size) if size else _START_CODE) + u for u in units)
        try:
            frames = self._decoder.decode(av.Packet(data)) + self._decoder.decode(None)
        except av.FFmpegError:
            frames = []
        if self._decoder.is_open:
            self._decoder.flush_buffers()
        return frames[-1] if frames else None

    def _gives(self, picture: av.VideoFrame, units: list[bytes]) -> bool:
        other = self._decode(units)
        return other is not None and all(
            map(np.array_equal, _planes(picture), _planes(other), strict=True)
        )


def _is_slice(unit: bytes) -> bool:
    return bool(unit) and unit[0] >> 1 < _FIRST_NON_SLICE_TYPE


def _planes(frame: av.VideoFrame) -> list[NDArray[Any]]:
    sample = np.uint8 if frame.format.components[0].bits <= 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), sample).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]


def _has_blank_block(frame: av.VideoFrame) -> bool:
    """Whether both colour planes are zero somewhere, which no real colour is."""
    colours = [plane[::8, ::8] for plane in _planes(frame)[1:3]]
    return bool(colours and np.count_nonzero((colours[0] | colours[1]) == 0) > 1)
