"""A frame with its spaces drawn on it."""

from collections.abc import Sequence

import cv2
import numpy as np

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.wire.status import Status

# Vermilion and sky blue stay apart for colour-blind readers.
COLOURS = {
    Status.OCCUPIED: (230, 80, 20),
    Status.EMPTY: (40, 170, 255),
    Status.UNKNOWN: (170, 170, 170),
}


def draw_spaces(frame: Pixels, layout: Layout, statuses: Sequence[Status]) -> Pixels:
    """Outlines every space in its status's colour, and fills the empty ones."""
    outlines = [polygon.round().astype(np.int32) for polygon in layout.polygons(size_of(frame))]
    filled = frame.copy()
    for outline, status in zip(outlines, statuses, strict=True):
        if status is Status.EMPTY:
            cv2.fillPoly(filled, [outline], COLOURS[status])
    picture = np.asarray(cv2.addWeighted(frame, 0.65, filled, 0.35, 0), np.uint8)
    thickness = max(1, round(frame.shape[1] / 640))
    for outline, status in zip(outlines, statuses, strict=True):
        cv2.polylines(picture, [outline], True, COLOURS[status], thickness, cv2.LINE_AA)
    return picture
