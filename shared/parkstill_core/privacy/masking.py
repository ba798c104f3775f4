"""Masks a frame. Its spaces stay, blackout areas go black, and the rest goes grey and coarse."""

import io
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from itertools import compress

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from parkstill_core.errors import ImageError
from parkstill_core.layouts.layout import Area, Layout
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.privacy.regions import Bitmap, fill_areas, inside_areas, near_spaces, on_grid
from parkstill_core.privacy.stamps import Stamp, stamp_of
from parkstill_core.view.alignment import thumbnail
from parkstill_core.view.monitor import ViewCheck

SAMPLE_EVERY = timedelta(hours=3)
"""While found spaces are still being improved, one frame in this time is left whole for that."""

_QUALITY = 85  # At 75 the student is in doubt a little more often.
_STRIP_ROWS = 256
_MOST_OPTIMISED_PIXELS = 10_000_000

type _Tables = list[list[int]]


def mask_frame(
    data: bytes,
    frame: Pixels,
    layout: Layout | None,
    areas: Sequence[Area],
    *,
    overwrite: bool = False,
) -> bytes:
    """Masks the file `data`, which decodes to `frame`, and gives a JPEG with none of its metadata.

    `layout` is where the spaces lie in this frame. With None, only `areas` are blacked out, and
    with none of those either the file is returned as it is. A frame may be masked again.
    A caller that has no more use for `frame` saves a copy of it with `overwrite`.
    """
    if layout is None and not areas:
        return data
    before, masked = stamp_of(data), frame if overwrite else frame.copy()
    intact = mask_in_place(masked, layout, areas)
    stamp = Stamp(before.is_whole and layout is None, before.original, before.intact & intact)
    return stamp.added_to(_encoded(masked, _tables_for(data)))


def mask_in_place(frame: Pixels, layout: Layout | None, areas: Sequence[Area]) -> Bitmap:
    """Masks a frame's pixels, and returns which parts of it are intact."""
    fill_areas(frame, areas, 0)  # First, so that nothing of them seeps into the backdrop.
    if layout is None:
        return on_grid(~inside_areas(areas, size_of(frame)))
    backdrop, destroyed = _backdrop(frame), (~near_spaces(layout, size_of(frame))).view(np.uint8)
    fill_areas(backdrop, areas, 0)
    fill_areas(destroyed, areas, 1)
    for top in range(0, len(frame), _STRIP_ROWS):
        rows = slice(top, top + _STRIP_ROWS)
        cv2.copyTo(cv2.cvtColor(backdrop[rows], cv2.COLOR_GRAY2RGB), destroyed[rows], frame[rows])
    return ~on_grid(destroyed.view(np.bool_))


def spaces_to_keep(view: ViewCheck) -> Layout:
    """Where a frame's spaces lie, but for those that the view check hides.

    After a move they may lie on a pavement. And mist is harder to tell in a masked frame, so what
    the check finds in the whole one must hold.
    """
    if not view.hidden.any():
        return view.layout
    spaces = tuple(compress(view.layout.spaces, ~view.hidden))
    return Layout.model_construct(image_size=view.layout.image_size, spaces=spaces)


def sample_slot(at: datetime) -> int:
    """Numbers the stretches of `SAMPLE_EVERY`, alike on the agent and on the server."""
    return int(at.timestamp() // SAMPLE_EVERY.total_seconds())


def _backdrop(frame: Pixels) -> Pixels:
    """A grey picture of the frame's size, made from nothing but the view check's thumbnail.

    Enlarging softens, which the check would take for mist. So what is enlarged is first corrected
    by what the check would miss.
    """

    def enlarged(small: cv2.typing.MatLike) -> Pixels:
        levels = small.round().clip(0, 255).astype(np.uint8)
        large = cv2.resize(levels, size_of(frame), interpolation=cv2.INTER_CUBIC)
        return np.asarray(large, np.uint8)

    wanted = thumbnail(frame)
    return enlarged(2 * wanted - thumbnail(enlarged(wanted)))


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
    # Optimising gives the same pixels in fewer bytes, but holds one more copy of them in memory.
    is_small = frame[..., 0].size <= _MOST_OPTIMISED_PIXELS
    image = Image.fromarray(frame)
    image.save(file, "JPEG", qtables=tables, subsampling="4:2:0", optimize=is_small)
    return file.getvalue()
