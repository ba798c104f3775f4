"""What a crop looks like, whatever the light, for comparing it with others of its space."""

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels

_SIDE = 12
LOOK_LENGTH = 3 * _SIDE**2
# In grey levels. Without it, bare tarmac's noise would count as its pattern.
_CONTRAST_FLOOR = 8


def looks_of(crops_nhwc: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each crop's thumbnail with exposure and colour cast taken out, and its log brightness."""
    small = np.array(
        [cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for crop in crops_nhwc],
        np.float32,
    )
    means = small.mean(axis=(1, 2), keepdims=True)
    looks = (small - means).reshape(len(small), -1)
    looks /= looks.std(axis=1, keepdims=True) + _CONTRAST_FLOOR
    return looks, np.log(means.mean(axis=(1, 2, 3)) + 1)
