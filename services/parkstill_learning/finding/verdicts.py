"""Decides which places are spaces, from their own evidence and their row's."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from parkstill_learning.finding.places import Place, shapes_in
from parkstill_learning.finding.rows import trace_rows
from parkstill_learning.finding.shapes import distances

# How much an empty place must look like a bay: to stand by itself, and to join a row.
_MARKED, _FAINTLY_MARKED = 0.35, 0.2
# Shares of the frames in which the view's busy places are taken. So empty days count for nothing.
_OFTEN = 0.3
# Where fewer of the cars than this are still there in the next frame, they are traffic.
_STAYING = 0.15
_ENOUGH_CHANCES = 6
_SHORTEST_ROW = 3
_NEAR = 2.3  # In spaces.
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
    shapes = shapes_in(places)
    for row in trace_rows(shapes[candidates]):
        members = _trimmed([candidates[index] for index in row], places, often, frames)
        judged = _judge_row([places[index] for index in members], often, frames)
        for index, verdict in zip(members, judged, strict=True):
            verdicts[index] = verdict
    # A tree or a sharp bend breaks a row, and leaves some of its bays on their own.
    standing = np.flatnonzero(np.array(verdicts) > Verdict.NOTHING)
    for index in standing:
        if verdicts[index] is Verdict.INFORMAL:
            near = (distances(shapes[[index]], shapes[standing, :2])[0] < _NEAR).sum() - 1
            if near >= 2 and (frames < _FEW_FRAMES or places[index].taken >= 2 * often):
                verdicts[index] = Verdict.DOUBTFUL
    return verdicts


def _trimmed(row: list[int], places: Sequence[Place], often: float, frames: int) -> list[int]:
    """The row without an unused end that is likely just the ground beyond its last line."""
    usual = np.median([places[i].marked for i in row if places[i].marked >= _MARKED] or [0])
    for _ in ("one end", "the other"):
        if len(row) > _SHORTEST_ROW and not (end := places[row[0]]).taken:
            shunned = frames >= _FEW_FRAMES and places[row[1]].taken >= often
            if end.marked < usual * (1.05 if shunned else 0.8):
                row = row[1:]
        row = row[::-1]
    return row


def _judge_row(row: Sequence[Place], often: float, frames: int) -> list[Verdict]:
    used = [place.taken >= often for place in row]
    marked = [place.marked >= _MARKED for place in row]
    painted = np.mean([place.marked for place in row]) >= _FAINTLY_MARKED
    chances, stays = sum(place.chances for place in row), sum(place.stays for place in row)
    if not painted and chances >= _ENOUGH_CHANCES and stays < _STAYING * chances:
        return [Verdict.NOTHING] * len(row)
    if len(row) >= _SHORTEST_ROW and np.logical_or(used, marked).sum() >= 2:
        return [
            Verdict.SPACE
            if is_used or (is_marked and (place.taken or frames < _FEW_FRAMES))
            else Verdict.DOUBTFUL
            for place, is_used, is_marked in zip(row, used, marked, strict=True)
        ]
    if painted and any(used):
        return [Verdict.DOUBTFUL] * len(row)
    return [Verdict.INFORMAL if each else Verdict.NOTHING for each in used]
