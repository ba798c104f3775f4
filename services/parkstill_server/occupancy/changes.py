"""Every change of each physical space in a range of time, worked out from the reports.

Each camera and each closure casts a vote on a space while it has something to say. The votes are
fields of one integer, so a running sum gives every space's tally, however many cameras share it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched, pairwise
from statistics import median
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, select

from parkstill_server.base import clock
from parkstill_server.occupancy.camera_timeline import (
    REPORTS_BETWEEN,
    CameraTimeline,
    Instants,
    Segments,
)
from parkstill_server.occupancy.entries import UNKNOWN_CODE, unpack_statuses
from parkstill_server.occupancy.lot_spaces import number_spaces
from parkstill_server.occupancy.present import CLOSED_CODE
from parkstill_server.occupancy.space_rules import SpaceRules
from parkstill_server.occupancy.tables import reports

ABSENT_CODE = CLOSED_CODE + 1
"""The code of a space that is in no layout."""

_FIELD = 2**12
_EXISTS, _IS_EMPTY, _IS_OCCUPIED, _IS_CLOSED = (_FIELD**power for power in range(4))
_VOTE_BY_CODE = np.array([_EXISTS, _EXISTS + _IS_EMPTY, _EXISTS + _IS_OCCUPIED, 0, 0])
# For the codes after unknown, in order.
_LEAST_TALLIES = np.array([_IS_EMPTY, _IS_OCCUPIED, _IS_CLOSED])
# Bounds the memory that a busy camera's month takes.
_REPORTS_AT_ONCE = 20_000
_WINDOW_END = (
    select(reports.c.observed_at)
    .where(REPORTS_BETWEEN)
    .order_by(reports.c.observed_at)
    .offset(bindparam("reports"))
    .limit(1)
)

type _Votes = NDArray[np.int64]
"""Changes of tallies, as (3, n): a space's number, a time, and the change at that time."""


class Changes(NamedTuple):
    """Each physical space's changes of status in a range of time.

    By space and then by time. Every space is absent before the range and at its end.
    """

    places: Sequence[str]
    place: NDArray[np.int64]
    at: Instants
    before: NDArray[np.int64]
    after: NDArray[np.int64]
    interval: float | None
    """The median seconds between reports, of the slowest camera."""

    @classmethod
    def of_codes(
        cls,
        places: Sequence[str],
        place: NDArray[np.int64],
        at: Instants,
        after: NDArray[np.int64],
        interval: float | None,
    ) -> Self:
        """Finds the changes among codes in that order. Of one moment's, the last holds."""
        last = (_differs(at[::-1]) | _differs(place[::-1]))[::-1].nonzero()[0]
        codes = np.concatenate([[ABSENT_CODE], after[last]])
        real = (codes[1:] != codes[:-1]).nonzero()[0]
        kept = last[real]
        return cls(places, place[kept], at[kept], codes[real], after[kept], interval)

    def only(self, is_wanted: Callable[[str], bool]) -> Changes:
        """Keeps the changes of the spaces whose names pass."""
        kept = np.array(list(map(is_wanted, self.places)), bool)[self.place]
        columns = (self.place, self.at, self.before, self.after)
        place, at, before, after = (column[kept] for column in columns)
        return Changes(self.places, place, at, before, after, self.interval)


def changes_of(
    connection: Connection,
    timelines: Sequence[CameraTimeline],
    rules: SpaceRules,
    start: int,
    end: int,
) -> Changes:
    places: dict[str, int] = {}
    votes = [np.zeros((3, 0), np.int64)]
    intervals = []
    for timeline in timelines:
        gaps = []
        for window in _windows(connection, timeline, start, end):
            segments = timeline.segments(connection, np.array(window), reports.c.cells)
            votes += _camera_votes(timeline, segments, rules, places)
            gaps += np.diff(segments.observed).tolist()
        if gaps:
            intervals.append(median(gaps) / clock.SECOND)
    votes += _closure_votes(rules, places, start, end)
    return _tallied(votes, places, max(intervals, default=None))


def closings_of(
    timelines: Sequence[CameraTimeline], rules: SpaceRules, start: int, end: int
) -> Changes:
    """Returns the changes with no report read, so a space is absent, unknown or closed."""
    places: dict[str, int] = {}
    votes = [np.zeros((3, 0), np.int64)]
    for timeline in timelines:
        replayed = [(1, span) for span in batched(timeline.replayed, 2, strict=True)]
        drawn = enumerate(pairwise([*timeline.since, timeline.until]), 1)
        for version, (since, until) in (*replayed, *drawn):
            first, last = max(since, start), min(until, timeline.until, end)
            if first < last:
                space_ids = timeline.space_ids[version]
                numbers = number_spaces(timeline.camera_id, space_ids, rules, places)
                votes += _held(numbers.tolist(), _EXISTS, first, last)
    votes += _closure_votes(rules, places, start, end)
    return _tallied(votes, places, None)


def _closure_votes(
    rules: SpaceRules, places: dict[str, int], start: int, end: int
) -> Iterator[_Votes]:
    for closed in rules.closed_in(start, end):
        span = max(closed.start, start), min(closed.end, end)
        yield from _held(rules.places_closed(closed, places), _IS_CLOSED, *span)


def _held(spaces: Sequence[int], vote: int, start: int, end: int) -> Iterator[_Votes]:
    """Casts one vote on each of some spaces at `start`, and withdraws it at `end`."""
    numbers = np.array(spaces, np.int64)
    for edge, step in ((start, vote), (end, -vote)):
        yield np.stack([numbers, np.full_like(numbers, edge), np.full_like(numbers, step)])


def _tallied(votes: Sequence[_Votes], places: dict[str, int], interval: float | None) -> Changes:
    cast = np.hstack(votes)
    place, at, vote = cast.take(np.lexsort((cast[1], cast[0])), axis=1)
    # Every vote is withdrawn by the end, so the sum is zero again before the next space.
    tally = vote.cumsum()
    after = np.where(tally % _FIELD, _LEAST_TALLIES.searchsorted(tally, "right"), ABSENT_CODE)
    return Changes.of_codes(list(places), place, at, after, interval)


def _windows(
    connection: Connection, timeline: CameraTimeline, start: int, end: int
) -> Iterator[tuple[int, int]]:
    while start < end:
        bounds = {"camera": timeline.camera_pk, "first": start, "last": end}
        cut = connection.scalar(_WINDOW_END, bounds | {"reports": _REPORTS_AT_ONCE})
        yield start, cut or end
        start = cut or end


def _camera_votes(
    timeline: CameraTimeline, segments: Segments, rules: SpaceRules, places: dict[str, int]
) -> Iterator[_Votes]:
    # Most reports repeat the one before, and need no unpacking.
    distinct: dict[bytes, int] = {}
    contents = np.array(
        [distinct.setdefault(cells, len(distinct)) for cells in segments.columns[0]]
    )
    packed = list(distinct)
    lasts = segments.points[1:] > segments.points[:-1]
    starts, content = segments.points[:-1][lasts], contents[segments.report[lasts]]
    version = segments.version[lasts]
    is_new = _differs(content) | _differs(version)
    times = np.append(starts[is_new], segments.points[-1])
    content, version = content[is_new], version[is_new]

    for first, last in pairwise([*_differs(version).nonzero()[0], len(version)]):
        if not version[first]:
            continue
        space_ids = timeline.space_ids[version[first]]
        own = content[first:last]
        codes = np.full((len(own) + 2, len(space_ids)), UNKNOWN_CODE, np.uint8)
        codes[[0, -1]] = ABSENT_CODE
        codes[1:-1][own > 0] = unpack_statuses(
            [packed[n] for n in own.tolist() if n], len(space_ids)
        )
        before, after = codes[:-1].ravel(), codes[1:].ravel()
        changed = (before != after).nonzero()[0]
        step, space = np.divmod(changed, len(space_ids))
        vote = _VOTE_BY_CODE.take(after[changed]) - _VOTE_BY_CODE.take(before[changed])
        numbers = number_spaces(timeline.camera_id, space_ids, rules, places)
        yield np.array([numbers[space], times[first + step], vote])


def _differs(values: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Tells which values differ from the one before, as the first does."""
    differs = np.ones(len(values), bool)
    differs[1:] = values[1:] != values[:-1]
    return differs
