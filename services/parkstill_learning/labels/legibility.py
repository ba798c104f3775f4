"""Telling a teacher's doubt of what cannot be read from its doubt of what is only unfamiliar."""

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.labels.frames import is_confident
from parkstill_learning.labels.sampling import Samples

# Where each sign runs from "cannot be read" to "can".
_GREY_LEVEL = (30, 50)
_FRAME_LOG_ODDS = (1, 2)
_SPACE_CONFIDENT_SHARE = (0, 0.1)


def legibility(samples: Samples) -> NDArray[np.float64]:
    """From 0 to 1: whether a crop is lit, in a clear frame, and of a space that can be seen."""
    _, spaces = np.unique(samples.space_ids, return_inverse=True)
    signs = (
        (samples.brightness, _GREY_LEVEL),
        (_group_means(abs(samples.log_odds), samples.rows), _FRAME_LOG_ODDS),
        (_group_means(is_confident(samples.chances), spaces), _SPACE_CONFIDENT_SHARE),
    )
    return np.asarray(np.prod([np.interp(sign, ends, (0, 1)) for sign, ends in signs], axis=0))


def _group_means(
    values: NDArray[np.float32 | np.bool_], groups: NDArray[np.int64]
) -> NDArray[np.float64]:
    """For each value, the mean of its group."""
    return (np.bincount(groups, values.astype(float)) / np.bincount(groups).clip(1))[groups]
