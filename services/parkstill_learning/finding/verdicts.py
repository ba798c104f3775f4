"""Decides which places are spaces, from their own evidence and their row's."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from parkstill_learning.finding.places import Place, shapes_in
from parkstill_learning.finding.rows import trace_rows

# How much an empty place must look like a bay: to stand by itself, and to join a row.
_MARKED, _FAINTLY_MARKED = 0.35, 0.2
# Shares of the frames in which the view's busy places are taken. So empty days count for nothing.
_OFTEN = 0.3
# Where fewer of the cars than this are still there in the next frame, they are traffic.
_STAYING = 0.15
_ENOUGH_CHANCES = 6
_SHORTEST_ROW = 3
# With fewer frames than this, one car may be all that a used bay has shown.
_FEW_FRAMES = 4


class Verdict(IntEnum):
    NOTHING = 0
    INFORMAL = 1
    DOUBTFUL = 2
    SPACE = 3


def judge(places: Sequence[Place], frames: int) -> list[Verdict]:
    verdicts = [Verdict.NOTHING] * len(places)
    busy = np.percentile([place.taken for place in places if place.taken] or [1], 80)
    often = max(_OFTEN * float(busy), 1 if frames < _FEW_FRAMES else 2)
    candidates = [
        index
        for index, place in enumerate(places)
        if place.taken >= often
        or place.visits >= 2
        or place.marked >= _FAINTLY_MARKED / (1 + place.taken)
    ]
    for row in trace_rows(shapes_in(places)[candidates]):
        members = [candidates[index] for index in row]
        for index, verdict in zip(
            members, _judge_row([places[i] for i in members], often), strict=True
        ):
            verdicts[index] = verdict
    return verdicts


def _judge_row(row: Sequence[Place], often: float) -> list[Verdict]:
    used = [place.taken >= often for place in row]
    marked = [place.marked >= _MARKED for place in row]
    strong = [a or b for a, b in zip(used, marked, strict=True)]
    painted = np.mean([place.marked for place in row]) >= _FAINTLY_MARKED
    chances, stays = sum(place.chances for place in row), sum(place.stays for place in row)
    if not painted and chances >= _ENOUGH_CHANCES and stays < _STAYING * chances:
        return [Verdict.NOTHING] * len(row)
    if len(row) >= _SHORTEST_ROW and sum(strong) >= 2:
        return [Verdict.SPACE if each else Verdict.DOUBTFUL for each in strong]
    if painted and any(used):
        return [Verdict.DOUBTFUL] * len(row)
    return [Verdict.INFORMAL if each else Verdict.NOTHING for each in used]
