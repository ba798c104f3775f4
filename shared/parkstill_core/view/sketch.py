"""Tells cheaply that a frame is so like an earlier one that the view check would say the same."""

from functools import cached_property

import cv2
import numpy as np

from parkstill_core.media.images import Pixels
from parkstill_core.view.alignment import Floats

_SKETCH_WH = (64, 36)
_BLOCKS_WH = (32, 18)
_WINDOW = (3, 3)  # In blocks. It fits inside the smallest cover that the view check can find.
# Change is 1 where two pictures share nothing, and a half where detail has gone flat.
_MAX_CHANGE = 0.3
_MAX_MEAN_CHANGE = 0.08
_MAX_GAIN = 1.25
_GRAIN = 0.03  # Of the level. Flat ground would otherwise change with every frame's noise.


class Sketch:
    """A sparse sample of a frame. It is not smoothed, so a blur or a small shift changes it."""

    def __init__(self, frame: Pixels) -> None:
        self._grey = cv2.cvtColor(cv2.resize(frame, _SKETCH_WH), cv2.COLOR_RGB2GRAY).astype(
            np.float32
        )
        self._level = cv2.mean(self._grey)[0] + 1

    def is_like(self, other: Sketch) -> bool:
        """False if the light, the view or a part as large as a cover has changed since `other`."""
        gain = other._level / self._level
        if not 1 / _MAX_GAIN < gain < _MAX_GAIN:
            return False
        difference = cv2.scaleAdd(self._grey, -gain, other._grey)
        _, most, _, _ = cv2.minMaxLoc(change := _local_mean(difference * difference) / other._scale)
        return most < _MAX_CHANGE and cv2.mean(change)[0] < _MAX_MEAN_CHANGE

    @cached_property
    def _scale(self) -> Floats:
        """The squared difference, place by place, from an unrelated picture as detailed."""
        variance = _local_mean(self._grey**2) - _local_mean(self._grey) ** 2
        return 2 * (variance + np.float32(_GRAIN * self._level) ** 2)


def _local_mean(image: cv2.typing.MatLike) -> Floats:
    blocks = cv2.resize(image, _BLOCKS_WH, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.blur(blocks, _WINDOW), np.float32)
