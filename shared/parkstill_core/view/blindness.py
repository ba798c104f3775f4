"""Whether a frame shows enough of its spaces to judge them. No other frame is needed to tell."""

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout
from parkstill_core.view.alignment import THUMB_WH, Floats
from parkstill_core.wire.protocol import Fault

MIN_DETAIL = 0.1  # Grey levels, after noise is taken off.
BLIND_SHARE = 0.5
# Edges outlast what tells a car from a shadow. The darkest real dusk that was tried has 17.
MIN_LEVEL = 8
# Detail over contrast at twice its scale: under 0.23 in a blur, and 0.5 at a sharp edge.
MIN_SHARPNESS = 0.27
_BLURS = (3, 7, 15)


def thumb_boxes(layout: Layout) -> NDArray[np.float64]:
    """(spaces, 2, 2): each space's top left and bottom right corner in a thumbnail."""
    return np.array([[one.min(axis=0), one.max(axis=0)] for one in layout.polygons(THUMB_WH)])


class BlindCheck:
    def __init__(self, boxes: NDArray[np.float64]) -> None:
        starts = np.floor(boxes[:, 0]).clip(0, np.subtract(THUMB_WH, 1)).astype(int)
        ends = np.ceil(boxes[:, 1]).clip(1, THUMB_WH).astype(int)
        # Only the part that the spaces' blurs read is worked on.
        reach = max(_BLURS) // 2
        (x0, y0), (x1, y1) = np.maximum(starts.min(axis=0) - reach, 0), ends.max(axis=0) + reach
        self._part = np.s_[y0:y1, x0:x1]
        (left, top), (right, bottom) = (starts - (x0, y0)).T, (ends - (x0, y0)).T
        self._corners = np.array([bottom, top, top, bottom]), np.array([right, left, right, left])
        self._weights = np.array([[1], [1], [-1], [-1]]) / (ends - starts).prod(axis=1)

    def inspect(self, thumb: Floats) -> tuple[Fault | None, NDArray[np.bool_]]:
        """Why no space can be judged, if so, and which spaces are blank."""
        part = thumb[self._part]
        fine, middle, wide = (cv2.blur(part, (side, side)) for side in _BLURS)
        # Contrast at the scale of a car or a line, less what noise would give.
        details = self._means(
            cv2.scaleAdd(cv2.absdiff(part, fine), -0.4, cv2.absdiff(fine, middle))
        )
        levels, blank = self._means(part), details < MIN_DETAIL
        if np.count_nonzero(blank) >= BLIND_SHARE * len(blank):
            level = float(np.median(levels[blank]))
            look = "black" if level < 40 else "blinded by light" if level > 215 else "grey"
            look += " or covered"
        elif np.count_nonzero(levels < MIN_LEVEL) >= BLIND_SHARE * len(blank):
            look = "too dark to read"
        elif details.sum() < MIN_SHARPNESS * self._means(cv2.absdiff(middle, wide)).sum():
            look = "blurred or misted over"
        else:
            return None, blank
        return Fault(code="blind", detail=f"the spaces are {look}"), blank

    def _means(self, image: cv2.typing.MatLike) -> NDArray[np.float64]:
        sums = cv2.integral(image, sdepth=cv2.CV_64F)
        return np.asarray((sums[self._corners] * self._weights).sum(axis=0), np.float64)
