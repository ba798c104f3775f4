"""Decodes JPEGs, telling a camera's harmless quirks from damage."""

import io
import re

import numpy as np
import simplejpeg
from PIL import Image

from parkstill_core.media.pixels import Pixels, rgb_pixels

START_OF_IMAGE = b"\xff\xd8"
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_EXIF = re.compile(rb"\xff\xe1(..)Exif\0\0", re.DOTALL)
EXIF_WITHIN = 2**17
# What libjpeg says of the pixels themselves. Its other complaints are about what surrounds them.
_DAMAGE = re.compile(r"premature end|bad (huffman|arithmetic) code|instead of RST", re.IGNORECASE)
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
_FIRST_RESTART = b"\xff\xd0"
_MANY_BYTES = 1024  # Under a network packet, which is what gets repeated.
_MAX_HEADER_BYTES = 2**20
_BLOCK = 8
_TILE = 32
# How much of the width a seam must cross. Real whole frames reached a quarter at most.
_TORN_SHARE = 0.5


def jpeg_size(data: bytes) -> tuple[int, int]:
    """Width and height, from the header."""
    try:
        height, width, *_ = simplejpeg.decode_jpeg_header(data, strict=False)
    except KeyError:  # It goes on to look up a colour space that it never read.
        raise ValueError("its header is not whole") from None
    return width, height


def jpeg_exif(data: bytes) -> bytes | None:
    found = _EXIF.search(data, 0, _header_end(data))
    return found and data[found.end(1) : found.start(1) + int.from_bytes(found[1])]


def _header_end(data: bytes) -> int:
    """Where the pixels start, or as far as is worth searching if the header is odd."""
    at = len(START_OF_IMAGE)
    while at < EXIF_WITHIN and data[at : at + 1] == b"\xff":
        if data.startswith(_START_OF_SCAN, at):
            return at
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return EXIF_WITHIN


def decode_jpeg(data: bytes) -> Pixels:
    """Decodes to RGB, and raises ValueError if the picture is not whole.

    libjpeg tells only its first complaint, so a harmless one may hide damage further on. Such a
    picture is left to Pillow, which reads on, and is then examined.
    """
    frame: Pixels
    try:
        frame = simplejpeg.decode_jpeg(data, fastdct=True, fastupsample=True)
    except ValueError as complaint:
        if _DAMAGE.search(str(complaint)):
            raise
        if _has_much_left_over(data, str(complaint)):
            raise ValueError("it has more data than its pixels take") from complaint
        frame = _decode_leniently(data)
        if _runs_out(data, frame):
            raise ValueError("its data ends before its last pixel") from complaint
        if _is_torn(frame):
            raise ValueError("it is torn across") from complaint
    return frame


def _decode_leniently(data: bytes) -> Pixels:
    # Pillow walks a header in Python, so one that never ends is refused on a part of the file.
    with Image.open(io.BytesIO(data[:_MAX_HEADER_BYTES]), formats=["JPEG"]) as header:
        if header.size != jpeg_size(data):
            raise ValueError("its header gives two sizes")
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return rgb_pixels(image)


def _runs_out(data: bytes, frame: Pixels) -> bool:
    """Whether the decoder wanted more data: only then can more data change the picture."""
    end = data.rfind(_END_OF_IMAGE)
    if end < data.rfind(_START_OF_SCAN):
        return True
    longer = data[:end].rstrip(b"\xff") + b"\xaa" * 64 + _END_OF_IMAGE
    return not np.array_equal(frame, _decode_leniently(longer))


def _has_much_left_over(data: bytes, complaint: str) -> bool:
    """Whether many bytes were left after some pixels, with nothing to show that they are padding.

    A packet that is repeated or spliced in leaves just that, and `_is_torn` misses half of those.
    """
    found = _LEFT_OVER.search(complaint)
    if not found or (count := int(found[1])) < _MANY_BYTES:
        return False
    try:
        simplejpeg.decode_jpeg_header(data)
    except ValueError:  # They lie in the header.
        return False
    if found[2] != "d9":
        return True
    start, end = data.rfind(_START_OF_SCAN), data.rfind(_END_OF_IMAGE)
    # A decoder that had lost its place would have complained at the next restart marker.
    return _FIRST_RESTART not in data[start : end - count] and len(set(data[end - count : end])) > 1


def _is_torn(frame: Pixels) -> bool:
    """Whether a seam runs across the picture, between two rows of blocks.

    Bytes left over after the last pixel may be a camera's padding, or show that the decoder lost
    its place. In that case all that follows is shifted and tinted. A straight seam may be the edge
    of a caption or of a second view, so only one with a step in it counts.
    """
    height, width = frame.shape[:2]
    tiles = width // _TILE
    if not tiles:
        return False
    above, top, bottom, below = (
        frame[_BLOCK + row : height - 1 + row : _BLOCK, : tiles * _TILE].astype(np.int16)
        for row in (-2, -1, 0, 1)
    )
    before, across, after = (
        np.abs(one - other).reshape(len(one), tiles, -1).mean(axis=2)
        for one, other in ((above, top), (top, bottom), (bottom, below))
    )
    seams = across > 2 * np.maximum(before, after) + 4
    # A tear starts in mid-row, so its left part lies one or two blocks lower.
    left = np.pad(seams, ((0, 2), (0, 0))).cumsum(axis=1)
    right = seams.sum(axis=1, keepdims=True) - left[:-2]
    stepped = (np.maximum(left[1:-1], left[2:]) + right).max(axis=1)
    totals = left[:, -1]
    is_step = stepped > np.maximum.reduce([totals[:-2], totals[1:-1], totals[2:]]) + tiles / 10
    return bool((stepped[is_step] >= _TORN_SHARE * tiles).any())
