"""What a crop looks like, whatever the light, for comparing it with others of its space."""

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels

_SIDE = 12
# In grey levels. Without it, bare tarmac's noise would count as its pattern.
_CONTRAST_FLOOR = 8
_CHANNELS = np.tile(np.eye(3, dtype=np.float32), _SIDE**2)


def looks_of(crops_nhwc: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each crop's thumbnail with exposure and colour cast taken out, and its log brightness."""
    if crops_nhwc.shape[1] > _SIDE:
        crops_nhwc = np.array(
            [cv2.resize(crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for crop in crops_nhwc]
        )
    looks = crops_nhwc.reshape(len(crops_nhwc), -1).astype(np.float32)
    # As products, since NumPy is slow to sum over interleaved channels.
    channels = _CHANNELS[:, : looks.shape[1]]
    means = looks @ channels.T / crops_nhwc.shape[1] ** 2
    looks -= means @ channels
    looks /= (root_mean_square(looks) + _CONTRAST_FLOOR)[:, None]
    return looks, np.log(means.sum(axis=1) / 3 + 1)


def root_mean_square(looks: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.sqrt(np.vecdot(looks, looks) / looks.shape[1]), np.float32)
