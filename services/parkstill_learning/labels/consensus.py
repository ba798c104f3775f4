"""Steadying a teacher's labels by what it said of the same space at times when it looked alike."""

import numpy as np
from numpy.typing import NDArray

from parkstill_core.inference.looks import looks_of
from parkstill_learning.labels.sampling import Samples

_NEIGHBOURS = 5
_ROUNDS = 3
# A neighbour whose look differs by this mean square counts for about a third.
_LIKENESS = 0.3
# What a factor of e in brightness adds to that. Bare tarmac must not vote on a black night.
_BRIGHTNESS = 1.0
# So that no one answer outvotes its neighbours.
_MOST_ODDS = 4.6


def with_consensus(samples: Samples) -> Samples:
    """Averages each label's log-odds with those of its space's most similar crops.

    A car that stays through a change of light, and the bare bay on every day, are then each judged
    many times over.
    """
    if not len(samples):
        return samples
    looks, brightness = looks_of(samples.inputs)
    points = np.column_stack([looks / looks.shape[1] ** 0.5, brightness * _BRIGHTNESS**0.5])
    odds = samples.log_odds.clip(-_MOST_ODDS, _MOST_ODDS)
    for space_id in np.unique(samples.space_ids):
        own = samples.space_ids == space_id
        odds[own] = _averaged(odds[own], points[own])
    return samples.with_log_odds(odds)


def _averaged(odds: NDArray[np.float32], points: NDArray[np.float32]) -> NDArray[np.float32]:
    squares = np.square(points).sum(axis=1)
    distances = squares[:, None] + squares - 2 * points @ points.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, :_NEIGHBOURS]
    votes = np.exp(-np.take_along_axis(distances, nearest, 1) / _LIKENESS)
    averaged = odds
    for _ in range(_ROUNDS):
        averaged = (odds + (votes * averaged[nearest]).sum(axis=1)) / (1 + votes.sum(axis=1))
    return averaged
