"""Parking sessions: unbroken runs of `occupied` in one physical space."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal, Self, TypedDict

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection

from parkstill_core.errors import InputError
from parkstill_server.base import clock
from parkstill_server.base.fields import Page, example
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.changes import Changes
from parkstill_server.occupancy.entries import EMPTY_CODE, OCCUPIED_CODE
from parkstill_server.occupancy.present import CLOSED_CODE
from parkstill_server.occupancy.space_settings import Kind, kinds_of
from parkstill_server.occupancy.stored_changes import lot_changes
from parkstill_server.occupancy.totals import LotReports, reports_of

# Cutting stays at the range's end would leave only the short ones complete.
FOLLOWED = 2 * clock.DAY
ONGOING = -1
MAX_SESSION_DAYS = 31

Began = Literal["arrival", "outage", "closure"]
Ended = Literal["departure", "outage", "closure", "ongoing"]
_BEGAN: dict[int, Began] = {EMPTY_CODE: "arrival", CLOSED_CODE: "closure"}
_ENDED: dict[int, Ended] = {EMPTY_CODE: "departure", CLOSED_CODE: "closure", ONGOING: "ongoing"}


@example(
    id="1772440200000:gate:A1",
    space="gate:A1",
    kind="standard",
    start="2026-03-02T08:30:00Z",
    end="2026-03-02T10:05:00Z",
    minutes=95,
    began="arrival",
    ended="outage",
    complete=False,
)
class Session(TypedDict):
    id: str
    space: str
    kind: str
    start: datetime
    end: datetime
    minutes: float
    began: Annotated[Began, Field(description="Unless `arrival`, the car was there already.")]
    ended: Annotated[Ended, Field(description="Unless `departure`, the car was still there.")]
    complete: Annotated[bool, Field(description="If not, the true stay is not known.")]


@dataclass(frozen=True)
class Stays:
    """The sessions that began in a range, by space and then by start."""

    changes: Changes
    place: NDArray[np.int64]
    start: Instants
    end: Instants
    before: NDArray[np.int64]
    after: NDArray[np.int64]

    @classmethod
    def between(
        cls, lot: LotReports, start: int, end: int, is_wanted: Callable[[str], bool] | None = None
    ) -> Self:
        horizon = max(min(end + FOLLOWED, clock.now()), start)
        # From a moment earlier, to tell an arrival at the start from a car that was there.
        changes = lot_changes(lot, start - 1, horizon, is_wanted)
        firsts = np.flatnonzero(
            (changes.after == OCCUPIED_CODE) & (changes.at >= start) & (changes.at < end)
        )
        ends = changes.at[firsts + 1]
        after = np.where(ends == horizon, ONGOING, changes.after[firsts + 1])
        return cls(
            changes, changes.place[firsts], changes.at[firsts], ends, changes.before[firsts], after
        )

    @property
    def minutes(self) -> NDArray[np.float64]:
        return (self.end - self.start) / clock.MINUTE

    @property
    def arrived(self) -> NDArray[np.bool_]:
        return np.equal(self.before, EMPTY_CODE)

    @property
    def complete(self) -> NDArray[np.bool_]:
        return self.arrived & np.equal(self.after, EMPTY_CODE)

    @property
    def began_in_outage(self) -> NDArray[np.bool_]:
        return _is_outage(self.before)

    @property
    def cut_by_outage(self) -> NDArray[np.bool_]:
        return self.began_in_outage | (_is_outage(self.after) & (self.after != ONGOING))

    def in_order(self) -> Self:
        """Returns them by start, and then by their space's name."""
        ranks = np.argsort(np.argsort(np.array(self.changes.places, object)))
        order = np.lexsort((ranks[self.place], self.start))
        columns = (self.place, self.start, self.end, self.before, self.after)
        return type(self)(self.changes, *(column[order] for column in columns))

    def sessions(self, page: Page, kinds: Mapping[str, str]) -> list[Session]:
        """Returns a page of them. They must be `in_order`."""
        places, first = self.changes.places, 0
        if page.after is not None:
            first = bisect_right(
                range(len(self.start)),
                _position(str(page.after)),
                key=lambda n: (int(self.start[n]), places[int(self.place[n])]),
            )
        part = slice(first, page.limit and first + page.limit)
        columns = (self.place, self.start, self.end, self.before, self.after, self.complete)
        return [
            {
                "id": f"{start}:{places[place]}",
                "space": places[place],
                "kind": kinds.get(places[place], Kind.STANDARD.value),
                "start": clock.moment(start),
                "end": clock.moment(end),
                "minutes": round((end - start) / clock.MINUTE, 3),
                "began": _BEGAN.get(before, "outage"),
                "ended": _ENDED.get(after, "outage"),
                "complete": complete,
            }
            for place, start, end, before, after, complete in zip(
                *(column[part].tolist() for column in columns), strict=True
            )
        ]


def sessions_of(
    connection: Connection, lot_id: str, start: int, end: int, page: Page
) -> list[Session]:
    """Returns one page of a lot's sessions.

    Reads little more of the range than the page needs, or paging would take quadratic time.
    """
    lot, kinds = reports_of(connection, lot_id), kinds_of(connection, [lot_id])[lot_id]
    if page.after is not None:
        start = min(max(start, _position(str(page.after))[0]), end)
    span = clock.DAY
    while page.limit and start + span + FOLLOWED < end:
        rows = Stays.between(lot, start, start + span).in_order().sessions(page, kinds)
        if len(rows) == page.limit and all(row["ended"] != "ongoing" for row in rows):
            return rows
        span *= 5
    return Stays.between(lot, start, end).in_order().sessions(page, kinds)


def _is_outage(codes: NDArray[np.int64]) -> NDArray[np.bool_]:
    return np.not_equal(codes, EMPTY_CODE) & np.not_equal(codes, CLOSED_CODE)


def _position(session_id: str) -> tuple[int, str]:
    match = re.fullmatch(r"([0-9]{1,15}):(.+)", session_id)
    if not match:
        raise InputError(f"after: {session_id[:40]!r} is not a session's id")
    return int(match[1]), match[2]
