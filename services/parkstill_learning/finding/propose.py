"""Turns what was seen in a camera's frames into its spaces."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from parkstill_core.errors import InputError
from parkstill_core.layouts.proposal import FoundSpace, Proposal
from parkstill_learning.finding.detections import Detections
from parkstill_learning.finding.schedule import spread
from parkstill_learning.finding.shapes import corners_of, distances, distinct, resized


def propose(seen: Sequence[tuple[datetime, Detections]]) -> Proposal:
    """Proposes spaces from one view's frames, each with the time at which it was taken.

    It takes one frame or more, in any order and of any sizes, and uses at most `MAX_FRAMES` of
    them, spread over their period. The outlines are on the largest frame. The same frames give
    the same proposal, but more frames may renumber the spaces. A view with no parking gives a
    proposal with no spaces. It runs no network.
    """
    if not seen:
        raise InputError("there is no frame to find spaces in")
    frames = [seen[index][1] for index in spread([time for time, _ in seen])]
    size = max((frame.image_size for frame in frames), key=lambda wh: wh[0] * wh[1])
    shapes = np.vstack([resized(f.shapes, np.divide(size, f.image_size)) for f in frames])
    scores = np.concatenate([frame.scores.sum(axis=1) for frame in frames])
    places = shapes[distinct(shapes, scores, 0.6)]
    support = (distances(places, shapes[:, :2]) < 0.4) @ scores / len(frames)
    spaces = [
        FoundSpace(id=str(number), points=corners.clip(0, size).round(1).tolist())
        for number, corners in enumerate(
            sorted(corners_of(places[support > 0.25]), key=lambda c: c[:, 1].mean()), 1
        )
    ]
    return Proposal(image_size=size, spaces=tuple(spaces), frames=len(frames))
