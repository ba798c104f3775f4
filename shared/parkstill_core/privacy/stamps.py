"""The note in a masked JPEG that says which of its pixels are still the camera's own.

It travels in the file, so that no copy of a frame can be judged without it.
"""

import hashlib
import re
import struct
import zlib
from dataclasses import dataclass

import numpy as np

from parkstill_core.errors import ImageError
from parkstill_core.media.jpeg import START_OF_IMAGE
from parkstill_core.privacy.regions import GRID_WH, Bitmap

_MARK = b"Parkstill mask 1\0"
# An APP9 segment, straight after the JFIF one.
_SEGMENT = re.compile(rb"\xff\xd8\xff\xe0\0\x10JFIF.{10}\xff\xe9(..)" + _MARK, re.DOTALL)
_HEADER = struct.Struct("<?16s")
_JFIF_END = len(START_OF_IMAGE) + 18


@dataclass(frozen=True, eq=False)
class Stamp:
    is_whole: bool
    """Nothing but blackout areas was destroyed."""
    original: bytes
    """The digest of the file that the camera gave, by which a repeat is known however masked."""
    intact: Bitmap

    def added_to(self, jpeg: bytes) -> bytes:
        bits = zlib.compress(np.packbits(self.intact).tobytes())
        body = _MARK + _HEADER.pack(self.is_whole, self.original) + bits
        return (
            jpeg[:_JFIF_END] + b"\xff\xe9" + (len(body) + 2).to_bytes(2) + body + jpeg[_JFIF_END:]
        )


def stamp_of(data: bytes) -> Stamp:
    """Reads a picture's stamp. One that has none is intact throughout."""
    width, height = GRID_WH
    if (found := _SEGMENT.match(data)) is None:
        return Stamp(True, hashlib.sha256(data).digest()[:16], np.ones((height, width), np.bool_))
    body = data[found.end() : found.start(1) + int.from_bytes(found[1])]
    try:
        is_whole, original = _HEADER.unpack_from(body)
        bits = zlib.decompressobj().decompress(body[_HEADER.size :], width * height // 8)
        intact = np.unpackbits(np.frombuffer(bits, np.uint8)).reshape(height, width)
    except (struct.error, zlib.error, ValueError) as error:
        raise ImageError("the image's record of what was masked is damaged") from error
    return Stamp(is_whole, original, intact.view(np.bool_))
