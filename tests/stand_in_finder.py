"""A finder that sees what a test tells it to, for the logic around the real one."""

import numpy as np

from parkstill_core.layouts.proposal import FoundSpace, Proposal
from parkstill_core.media.images import size_of
from parkstill_learning.finding.detections import Detections
from parkstill_server.jobs import finding, searching


class StandInFinder:
    """Proposes `spaces` and `informal`, and numbers them afresh each time as the real one does."""

    def __init__(self, monkeypatch, spaces):
        self.spaces, self.informal, self.doubtful = list(spaces), [], []
        self.cars = 1
        self.looks = 0
        monkeypatch.setattr(finding, "_finder", lambda _: self)
        for job in (finding, searching):
            monkeypatch.setattr(job, "propose", self._propose)

    def detect(self, frame):
        self.looks += 1
        shapes, colours = np.zeros((self.cars, 7)), np.zeros((self.cars, 3), np.uint8)
        return Detections(size_of(frame), shapes, np.ones((self.cars, 2)), colours)

    def _propose(self, seen):
        found = [
            FoundSpace(id=number, points=space.points, doubtful=space in self.doubtful)
            for number, space in enumerate([*self.spaces, *self.informal], 1)
        ]
        count, size = len(self.spaces), seen[0][1].image_size
        return Proposal(
            image_size=size, spaces=found[:count], informal=found[count:], frames=len(seen)
        )
