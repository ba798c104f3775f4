"""Decides which places are spaces, from their own evidence and their row's."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from parkstill_learning.finding.places import Place, shapes_in
from parkstill_learning.finding.rows import trace_rows
from parkstill_learning.finding.shapes import distances

# How much an empty place must look like a bay: to stand by itself, and to join a row.
_MARKED, _FAINTLY_MARKED = 0.35, 0.2
# Beside bays as plain as this, an unused one would have been seen too.
PLAINLY_MARKED = 0.5
# Shares of the frames in which the view's busy places are taken. So empty days count for nothing.
_OFTEN = 0.3
# Where fewer of the cars than this are still there in the next frame, they are traffic.
_STAYING = 0.15
_ENOUGH_CHANCES = 6
_PLAIN_CAR = 0.7
_OVERFLOW = 0.7  # Of the marked bays' use.
_UNLIKE, _VERY_UNLIKE = 0.9, 0.8  # Of the view's usual likeness to a car.
_ONE_COLOUR = 30  # Grey levels.
_SHORTEST_ROW = 3
_NEAR = 2.3  # In spaces.
# With fewer frames than this, one car may be all that a used bay has shown.
_FEW_FRAMES = 4


class Verdict(IntEnum):
    NOTHING = 0
    INFORMAL = 1
    DOUBTFUL = 2
    SPACE = 3


@dataclass(frozen=True)
class _View:
    """What is usual in a camera's view, which each of its places is held against."""

    has_history: bool
    often: float
    """In how many frames a place must be taken to count as used."""
    likeness: float
    bay_use: float
    """In how many frames its plainly marked bays are taken. 0 unless most use is of such bays."""

    @classmethod
    def of(cls, places: Sequence[Place], frames: int) -> Self:
        has_history = frames >= _FEW_FRAMES
        busy = np.percentile([place.taken for place in places if place.taken] or [1], 80)
        often = max(_OFTEN * float(busy), 2 if has_history else 1)
        used = [place for place in places if place.taken >= often]
        bays = [place.taken for place in used if place.marked >= PLAINLY_MARKED]
        mostly_bays = 2 * sum(bays) > sum(place.taken for place in used)
        likeness = float(np.median([place.likeness for place in used] or [0]))
        return cls(has_history, often, likeness, float(np.median(bays)) if mostly_bays else 0)

    def is_used(self, place: Place) -> bool:
        return place.taken >= self.often


def judge(places: Sequence[Place], frames: int) -> list[Verdict]:
    """A verdict for each of the places that were gathered from that many frames."""
    view, shapes = _View.of(places, frames), shapes_in(places)
    verdicts = [Verdict.NOTHING] * len(places)
    candidates = [index for index, place in enumerate(places) if _is_candidate(place, view)]
    for row in trace_rows(shapes[candidates]):
        members = _trimmed([candidates[index] for index in row], places, view)
        judged = _judge_row([places[index] for index in members], view)
        for index, verdict in zip(members, judged, strict=True):
            verdicts[index] = verdict
    # A tree or a sharp bend breaks a row, and leaves some of its bays on their own.
    standing = np.flatnonzero(np.array(verdicts) > Verdict.NOTHING)
    for index in standing.tolist():
        place = places[index]
        busy = place.taken >= 2 * view.often and place.variety >= _ONE_COLOUR
        if verdicts[index] is Verdict.INFORMAL and (busy or not view.has_history):
            others = (distances(shapes[[index]], shapes[standing, :2])[0] < _NEAR).sum() - 1
            if others >= 2:
                verdicts[index] = Verdict.DOUBTFUL
    return verdicts


def _is_candidate(place: Place, view: _View) -> bool:
    if place.taken >= _FEW_FRAMES and place.marked < _MARKED:
        # A bush or a bin looks a little like a car, and mostly like the same one.
        least = _UNLIKE if place.variety < _ONE_COLOUR else _VERY_UNLIKE if view.bay_use else 0
        if place.likeness < least * view.likeness:
            return False
    if place.marked >= _FAINTLY_MARKED or view.is_used(place):
        return True
    # Among plain bays, a little used place with no markings is a path or an island.
    faint = place.marked >= _FAINTLY_MARKED / (1 + place.taken)
    return not view.bay_use and (place.visits >= 2 or faint)


def _trimmed(row: list[int], places: Sequence[Place], view: _View) -> list[int]:
    """The row without an unused end that is likely just the ground beyond its last line."""
    usual = np.median([places[i].marked for i in row if places[i].marked >= _MARKED] or [0])
    for _ in ("one end", "the other"):
        if len(row) > _SHORTEST_ROW and (end := places[row[0]]).taken < min(view.often, 2):
            shunned = view.has_history and not end.taken and view.is_used(places[row[1]])
            if end.marked < usual * (1.05 if shunned else 0.8):
                row = row[1:]
        row = row[::-1]
    return row


def _judge_row(row: Sequence[Place], view: _View) -> list[Verdict]:
    marked = np.array([place.marked for place in row])
    taken = np.array([place.taken for place in row])
    used, painted = taken >= view.often, marked.mean() >= _FAINTLY_MARKED
    chances, stays = sum(place.chances for place in row), sum(place.stays for place in row)
    is_traffic = not painted and chances >= _ENOUGH_CHANCES and stays < _STAYING * chances
    # Windows and awnings come in rows too, but none of them is plainly a car or a bay.
    has_car = max(place.likeness for place in row) >= _PLAIN_CAR
    if is_traffic or not (has_car or np.median(marked) >= PLAINLY_MARKED):
        return [Verdict.NOTHING] * len(row)
    # In a marked lot, an unmarked row that fills only at the peak is an aisle.
    is_overflow = not painted and np.median(taken) < _OVERFLOW * view.bay_use
    if len(row) >= _SHORTEST_ROW and (used | (marked >= _MARKED)).sum() >= 2 and not is_overflow:
        sure = used | ((marked >= _MARKED) & ((taken > 0) | (not view.has_history)))
    elif painted and used.any():
        sure = used & (marked >= PLAINLY_MARKED)
    else:
        return [Verdict.INFORMAL if each else Verdict.NOTHING for each in used]
    return [Verdict.SPACE if each else Verdict.DOUBTFUL for each in sure]
