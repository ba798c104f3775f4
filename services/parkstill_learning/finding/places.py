"""Gathers many frames' detections into places, each with the evidence that it is a bay."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from parkstill_learning.finding.detections import PLAIN, Detections
from parkstill_learning.finding.shapes import (
    COLUMNS,
    Floats,
    corners_of,
    distances,
    distinct,
    overlap,
    resized,
)

# Distances are in spaces: the next bay's centre is 1 away.
_GATHERED = 0.38
_APART = 0.6
_MOST_OVERLAP = 0.4
_MOST_SEEDS = 6000
# An empty bay is placed less surely than a car.
_CLASS_WEIGHTS = np.array([1, 0.4])
# A car that stayed has moved less than this, and its colour by less than this many levels.
_STILL, _SAME_COLOUR = 0.16, 32
# Seconds between two frames in which traffic moves on, and a parked car often does not.
_TELLING_GAP = (120, 5400)


@dataclass(frozen=True, eq=False)
class Place:
    shape: Floats
    support: float
    """Its detections' scores, weighted by class and summed over the frames."""
    taken: int
    """In how many frames a car stood there."""
    visits: int
    """How many different cars those were."""
    likeness: float
    """How much those looked like cars, from 0 to 1."""
    variety: float
    """The spread of their colours, in grey levels."""
    marked: float
    """How much it looks like an empty bay in the other frames, from 0 to 1."""
    chances: int
    """How often a car there was looked for again after a telling gap."""
    stays: int
    """How often it was then still there."""


def gather(seen: Sequence[tuple[datetime, Detections]], size_wh: tuple[int, int]) -> list[Place]:
    """The places in frames that are in order, on a picture of `size_wh`. None covers another."""
    pool = _Pool(seen, size_wh)
    seeds = distinct(pool.shapes, pool.weights, _GATHERED, _MOST_SEEDS)
    places = [pool.place_near(pool.shapes[seed]) for seed in seeds]
    places = [places[i] for i in distinct(shapes_in(places), _supports(places), _APART)]
    corners = corners_of(shapes_in(places))
    kept: list[int] = []
    for index, outline in enumerate(corners):
        if overlap(outline, corners[kept]) < _MOST_OVERLAP:
            kept.append(index)
    return [places[index] for index in kept]


def shapes_in(places: Sequence[Place]) -> Floats:
    return np.array([place.shape for place in places]).reshape(-1, COLUMNS)


def _supports(places: Sequence[Place]) -> Floats:
    return np.array([place.support for place in places])


class _Pool:
    """Every frame's detections, sorted from left to right so that a place's are quick to find."""

    def __init__(self, seen: Sequence[tuple[datetime, Detections]], size_wh: tuple[int, int]):
        frames = [frame for _, frame in seen]
        shapes = np.vstack([resized(f.shapes, np.divide(size_wh, f.image_size)) for f in frames])
        order = np.argsort(shapes[:, 0], kind="stable")
        self.shapes = shapes[order]
        self._scores = np.vstack([frame.scores for frame in frames])[order]
        self.weights = self._scores**2 @ _CLASS_WEIGHTS
        self._lefts = self.shapes[:, 0].copy()
        self._colours = np.vstack([frame.colours for frame in frames])[order].astype(float)
        self._frames = np.repeat(range(len(frames)), [len(f.shapes) for f in frames])[order]
        gaps = np.diff([time.timestamp() for time, _ in seen])
        self._telling = (gaps >= _TELLING_GAP[0]) & (gaps <= _TELLING_GAP[1])

    def place_near(self, shape: Floats) -> Place:
        """Climbs from a shape to where detections are densest, and sums up those."""
        for _ in range(3):
            if not len(found := self._members(shape)):
                break
            members = found
            shape = np.average(self.shapes[members], axis=0, weights=self.weights[members])
        cars = members[self._scores[members, 0] >= PLAIN]
        others = np.setdiff1d(members, cars)
        again = np.diff(self._frames[cars]) == 1
        moves = shape[:2] + np.diff(self.shapes[cars, :2], axis=0)
        alike = (distances(shape[None], moves)[0] < _STILL) & (
            np.abs(np.diff(self._colours[cars], axis=0)).max(axis=1) < _SAME_COLOUR
        )
        telling = np.append(self._telling, False)[self._frames[cars]]
        return Place(
            shape,
            support=float(self.weights[members].sum()),
            taken=len(cars),
            visits=len(cars) - int((again & alike).sum()),
            likeness=float(np.percentile(self._scores[cars, 0], 75)) if len(cars) else 0,
            variety=float(self._colours[cars].std(axis=0).max()) if len(cars) else 0,
            marked=float(self._scores[others, 1].sum())
            / max(1, len(self._telling) + 1 - len(cars)),
            chances=int(telling.sum()),
            stays=int((again & alike & telling[:-1]).sum()),
        )

    def _members(self, shape: Floats) -> NDArray[np.intp]:
        """Each frame's best detection of about this shape, in the frames' order."""
        reach = np.exp(shape[2] + np.hypot(*shape[3:5])) * _GATHERED
        near = np.arange(*np.searchsorted(self._lefts, shape[0] + np.array([-reach, reach])))
        near = near[distances(shape[None], self.shapes[near, :2])[0] < _GATHERED]
        near = near[np.abs(self.shapes[near, 2] - shape[2]) < 0.5]
        near = near[np.argsort(-self.weights[near], kind="stable")]
        return np.asarray(near[np.unique(self._frames[near], return_index=True)[1]])
