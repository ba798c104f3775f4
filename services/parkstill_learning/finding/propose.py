"""Turns what was seen in a camera's frames into its spaces."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from parkstill_core.errors import InputError
from parkstill_core.layouts.layout import MAX_SPACES
from parkstill_core.layouts.proposal import FoundSpace, Proposal
from parkstill_learning.finding.detections import Detections
from parkstill_learning.finding.places import gather, shapes_in
from parkstill_learning.finding.rows import evened, reading_order, trace_rows, unused_bays, widened
from parkstill_learning.finding.schedule import spread
from parkstill_learning.finding.shapes import Floats, area, corners_of, overlap
from parkstill_learning.finding.verdicts import PLAINLY_MARKED, Verdict, judge

# The share of a space that must be in the picture.
_IN_VIEW = 0.6
# Paving and grass give faint rows. A view of parking has a car, or a bay, that scores this much.
_UNMISTAKABLE = (0.8, 0.88)


def propose(seen: Sequence[tuple[datetime, Detections]]) -> Proposal:
    """Proposes spaces from one view's frames, each with the time at which it was taken.

    It takes one frame or more, in any order and of any sizes, and uses at most `MAX_FRAMES` of
    them, spread over their period. The outlines are on the largest frame. The same frames give
    the same proposal, but more frames may renumber the spaces. A view with no parking gives a
    proposal with no spaces. It runs no network.
    """
    if not seen:
        raise InputError("there is no frame to find spaces in")
    seen = [seen[index] for index in spread([time for time, _ in seen])]
    size = max((frame.image_size for _, frame in seen), key=lambda wh: wh[0] * wh[1])
    if not any((frame.scores >= _UNMISTAKABLE).any() for _, frame in seen):
        return Proposal(image_size=size, frames=len(seen))
    # A frame in which nothing could be made out does not say that a car left or a bay is unmarked.
    telling = [(time, frame) for time, frame in seen if len(frame.shapes)]
    places = gather(telling, size)[:MAX_SPACES]
    verdicts = np.array(judge(places, len(seen)), int)
    supports = np.array([place.support for place in places])
    confidences = np.sqrt(supports / len(telling)).clip(0, 1)
    shapes = shapes_in(places)

    counted = verdicts >= Verdict.DOUBTFUL
    rows = trace_rows(shapes[counted])
    used = widened(evened(shapes[counted], rows, supports[counted]), rows)
    sure = verdicts[counted] == Verdict.SPACE
    plain = np.array([place.marked for place in places])[counted] >= PLAINLY_MARKED
    unused = unused_bays(used, rows, sure, plain)[: MAX_SPACES - len(used)]
    bays = np.vstack([used, unused])
    spaces = _numbered(
        bays,
        np.append(~sure, np.ones(len(unused), bool)),
        np.append(confidences[counted], np.zeros(len(unused))),
        size,
        first=1,
    )
    filled = corners_of(unused)
    offered = [
        index
        for index in np.flatnonzero(verdicts == Verdict.INFORMAL)
        if overlap(corners_of(shapes[[index]])[0], filled) < 0.35
    ]
    informal = _numbered(
        shapes[offered], np.ones(len(offered), bool), confidences[offered], size, len(spaces) + 1
    )
    return Proposal(image_size=size, spaces=spaces, informal=informal, frames=len(seen))


def _numbered(
    shapes: Floats,
    doubtful: NDArray[np.bool_],
    confidences: Floats,
    size_wh: tuple[int, int],
    first: int,
) -> tuple[FoundSpace, ...]:
    """The shapes as spaces in reading order, cut to the picture."""
    spaces: list[FoundSpace] = []
    corners = corners_of(shapes)
    for index in reading_order(shapes):
        inside = corners[index].clip(0, size_wh).round(1)
        if area(inside) >= _IN_VIEW * area(corners[index]):
            with suppress(ValidationError):  # It is too small to be a space.
                spaces.append(
                    FoundSpace(
                        id=str(first + len(spaces)),
                        points=inside.tolist(),
                        doubtful=bool(doubtful[index]),
                        confidence=round(float(confidences[index]), 3),
                    )
                )
    return tuple(spaces)
