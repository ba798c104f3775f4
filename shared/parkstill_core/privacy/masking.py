"""Masks a frame. Its spaces stay, blackout areas go black, and the rest goes grey and coarse."""

import io
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from parkstill_core.errors import ImageError
from parkstill_core.layouts.layout import Area, Layout
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.privacy.regions import GRID_WH, inside_areas, near_spaces, on_grid
from parkstill_core.privacy.stamps import Stamp, stamp_of
from parkstill_core.view.alignment import thumbnail

NO_SPACES = Layout.model_construct(image_size=GRID_WH, spaces=())
"""Keeps nothing, for a camera that has moved and whose spaces may now lie on a pavement."""
SAMPLE_EVERY = timedelta(hours=3)
"""While found spaces are still being improved, one frame in this time is left whole for that."""

_QUALITY = 75
_CORRECTIONS = 1

type _Tables = list[list[int]]


def mask_frame(data: bytes, frame: Pixels, layout: Layout | None, areas: Sequence[Area]) -> bytes:
    """Masks the file `data`, which decodes to `frame`, and gives a JPEG with none of its metadata.

    `layout` is where the spaces lie in this frame. With None, only `areas` are blacked out, and
    with none of those either the file is returned as it is. A frame may be masked again.
    """
    if layout is None and not areas:
        return data
    before, size_wh = stamp_of(data), size_of(frame)
    black = inside_areas(areas, size_wh)
    masked, intact = blacked_out(frame, areas), ~black
    if layout is not None:
        intact &= near_spaces(layout, size_wh)
        backdrop = _backdrop(masked)
        backdrop[black] = 0
        coarse = cv2.cvtColor(backdrop, cv2.COLOR_GRAY2RGB)
        masked = np.asarray(cv2.copyTo(masked, intact.view(np.uint8), coarse), np.uint8)
    stamp = Stamp(
        before.is_whole and layout is None, before.original, before.intact & on_grid(intact)
    )
    return stamp.added_to(_encoded(masked, _tables_for(data)))


def blacked_out(frame: Pixels, areas: Sequence[Area]) -> Pixels:
    """The frame with `areas` black: a copy, if there are any."""
    return frame * ~inside_areas(areas, size_of(frame))[..., None] if areas else frame


def sample_slot(at: datetime) -> int:
    """Numbers the stretches of `SAMPLE_EVERY`, alike on the agent and on the server."""
    return int(at.timestamp() // SAMPLE_EVERY.total_seconds())


def _backdrop(frame: Pixels) -> Pixels:
    """A grey picture of the frame's size, made from nothing but the view check's thumbnail.

    Enlarging softens, which the check would take for mist. So what is enlarged is corrected until
    the check sees in it the thumbnail that it saw before.
    """

    def enlarged(small: cv2.typing.MatLike) -> Pixels:
        large = cv2.resize(small, size_of(frame), interpolation=cv2.INTER_CUBIC)
        return np.asarray(cv2.convertScaleAbs(large.clip(0, out=large)), np.uint8)

    wanted = thumbnail(frame)
    source = wanted.copy()
    for _ in range(_CORRECTIONS):
        source += wanted - thumbnail(enlarged(source))
    return enlarged(source)


def _tables_for(data: bytes) -> _Tables:
    """The quantisation tables of a JPEG that is coarser than ours, and otherwise ours.

    A JPEG saved again with its own tables hardly changes, and finer ones would only add bytes.
    """
    ours = _our_tables()
    with suppress(OSError, SyntaxError, KeyError):
        own = _tables_of(data)
        if np.mean(own[0]) > np.mean(ours[0]) and np.min(own) > 0 and np.max(own) < 256:
            return own
    return ours


@cache
def _our_tables() -> _Tables:
    sample = io.BytesIO()
    Image.new("RGB", (8, 8)).save(sample, "JPEG", quality=_QUALITY)
    return _tables_of(sample.getvalue())


def _tables_of(jpeg: bytes) -> _Tables:
    with JpegImagePlugin.JpegImageFile(io.BytesIO(jpeg)) as image:
        luma = image.quantization[0]
        return [list(luma), list(image.quantization.get(1, luma))]


def _encoded(frame: Pixels, tables: _Tables) -> bytes:
    if max(size_of(frame)) > 65_500:
        raise ImageError("the image is too long for a JPEG: a side is over 65,500 pixels")
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "JPEG", qtables=tables, subsampling="4:2:0", optimize=True)
    return file.getvalue()
