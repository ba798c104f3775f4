"""Telling a layout that was touched up from one that was drawn again."""

import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout

_IN_PLACE = 0.002  # Of the frame: rounding, and a picture of another size, move a space this far.


def is_redrawn(before: Layout, after: Layout) -> bool:
    """Whether most spaces have moved. Adding, removing or renaming spaces moves none."""
    fewer, more = sorted((centres_of(before), centres_of(after)), key=len)
    in_place = sum(abs(more - centre).max(axis=1).min() <= _IN_PLACE for centre in fewer)
    return bool(2 * in_place < len(fewer))


def centres_of(layout: Layout) -> NDArray[np.float64]:
    """(spaces, 2), in shares of the frame."""
    return np.array([polygon.mean(axis=0) for polygon in layout.polygons((1, 1))])
