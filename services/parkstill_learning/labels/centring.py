"""Taking out a teacher's lean at each space.

A wheel stop makes a bare bay look a little like a car, and a branch makes a car look a little like
none. The space's answers then still fall into two groups, but one half is not between them.
"""

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.labels.legibility import legibility
from parkstill_learning.labels.sampling import Samples

# Each group of a space starts with this many answers of the whole camera's usual level.
_USUAL_ANSWERS = 5
# The splits tried, in log-odds from the camera's own middle. A wider search would part the faint
# cars from the plain ones at a space that is never empty.
_SPLITS = np.linspace(-1, 1, 9)


def centred(samples: Samples) -> Samples:
    """Shifts each space's log-odds so that zero is midway between its empty and occupied ones."""
    if not samples.counts.all():
        return samples
    odds = samples.log_odds
    usual = [float(np.median(odds[samples.occupied == taken])) for taken in (False, True)]
    leans = np.zeros(len(samples))
    for space_id in np.unique(samples.space_ids):
        own = samples.space_ids == space_id
        leans[own] = _middle(odds[own], *usual)
    # Doubt of a crop that cannot be read is no lean, and stays.
    return samples.with_log_odds(odds - leans * legibility(samples))


def _middle(odds: NDArray[np.float32], usually_empty: float, usually_occupied: float) -> float:
    """The point midway between the means of the two tightest groups that the answers split into."""
    tried = []
    for split in (usually_empty + usually_occupied) / 2 + _SPLITS:
        empty = np.append(odds[odds <= split], [usually_empty] * _USUAL_ANSWERS)
        occupied = np.append(odds[odds > split], [usually_occupied] * _USUAL_ANSWERS)
        scatter = empty.var() * len(empty) + occupied.var() * len(occupied)
        tried.append((scatter, (empty.mean() + occupied.mean()) / 2))
    return float(min(tried)[1])
