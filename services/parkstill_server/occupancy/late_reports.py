"""Slotting in late reports, and working out again the rows after them.

A status may be carried through months of reports that never name its space. So the work is done
in short turns, each a transaction, and the table `unsettled` says where the next must go on.
Callers hold the camera's lock.
"""

import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, insert, select

from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import keep_to_index_order, replace_rows, upsert
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, Entry, outcome_of
from parkstill_server.occupancy.tables import reports, unsettled
from parkstill_server.occupancy.tenures import Tenures, camera_tenures
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.tables import cameras

TURN_SECONDS = 0.05
# SQLite's writers poll for its one lock, and would never find it free without a pause.
PAUSE_SECONDS = 0.02
# Most late reports change a row or two, so the pages start small.
_FIRST_PAGE, _LONGEST_PAGE = 8, 1024

_ENTRIES = select(*ENTRY_COLUMNS).where(reports.c.camera_pk == bindparam("pk"))
_AT = _ENTRIES.where(reports.c.observed_at.in_(bindparam("times")))
_BEFORE = (
    _ENTRIES.where(reports.c.observed_at < bindparam("at"))
    .order_by(reports.c.observed_at.desc())
    .limit(1)
)
_FROM = (
    _ENTRIES.where(reports.c.observed_at >= bindparam("at"))
    .order_by(reports.c.observed_at)
    .limit(bindparam("rows"))
)


@dataclass
class StoredReports:
    """One camera's rows, for the length of a transaction."""

    connection: Connection
    layouts: LayoutCache
    camera_pk: int
    tenures: Tenures
    stale_days: set[int]
    """Gains the days on which a row was changed."""

    def slot_in(self, arrived: Sequence[Entry]) -> None:
        """Stores reports of distinct times. Until they are settled, they carry nothing over."""
        found = self._read(_AT, times=[entry.observed_at for entry in arrived])
        stored = {entry.observed_at: entry for entry in found}
        changed = []
        for entry in arrived:
            known = stored.get(entry.observed_at)
            if (merged := known.merged(entry) if known else entry) != known:
                changed.append(merged if merged.life_seconds else merged.following(None))
        if changed:
            self._write(changed)
            self.connection.execute(
                upsert(self.connection, unsettled).on_conflict_do_nothing(),
                [{"camera_pk": self.camera_pk, "observed_at": e.observed_at} for e in changed],
            )

    def settle(self, deadline: float) -> bool:
        """Works out rows again until `time.monotonic()` passes `deadline`. True if none is left."""
        of_camera = unsettled.c.camera_pk == self.camera_pk
        marked = set(self.connection.scalars(select(unsettled.c.observed_at).where(of_camera)))
        marks, rows = set(marked), _FIRST_PAGE
        if marks:
            keep_to_index_order(self.connection)
        while marks:
            is_long = self._settle_page(marks, rows)
            rows = min(4 * rows, _LONGEST_PAGE) if is_long else _FIRST_PAGE
            if time.monotonic() > deadline:
                break
        if done := marked - marks:
            self.connection.execute(
                delete(unsettled).where(of_camera, unsettled.c.observed_at.in_(done))
            )
        for at in marks - marked:
            self.connection.execute(
                insert(unsettled).values(camera_pk=self.camera_pk, observed_at=at)
            )
        return not marks

    def _settle_page(self, marks: set[int], rows: int) -> bool:
        """Settles rows from the first mark, and moves it on. True if the change runs further.

        A mark says that the row of that time, and the row after it, may not follow from theirs.
        """
        start = min(marks)
        previous = next(iter(self._read(_BEFORE, at=start)), None)
        page = self._read(_FROM, at=start, rows=rows)
        changed, runs_on = [], False
        for stored in page:
            at = stored.observed_at
            entry = stored
            if not self._lost_predecessor(previous, at):
                entry = outcome_of(self.connection, self.layouts, self.camera_pk, stored, previous)
            if entry != stored:
                changed.append(entry)
            # Each row depends on the one before alone.
            previous, runs_on = entry, entry != stored or at in marks
            marks.discard(at)
        marks.discard(start)
        self._write(changed)
        if runs_on := runs_on and len(page) == rows:
            marks.add(page[-1].observed_at)
        return runs_on

    def _lost_predecessor(self, previous: Entry | None, at: int) -> bool:
        """Tells whether a day whose reports were deleted lies between a row and the one before.

        Such a row stands as it is, since what it carried over can no longer be worked out.
        """
        earlier = bisect_right(self._sealed, previous.observed_at // clock.DAY) if previous else 0
        return bisect_right(self._sealed, at // clock.DAY) > earlier

    @cached_property
    def _sealed(self) -> Sequence[int]:
        return staleness.sealed_days(self.connection, self.tenures)

    def _read(self, query: Select[*tuple[Any, ...]], **values: object) -> list[Entry]:
        found = self.connection.execute(query, {"pk": self.camera_pk, **values})
        return list(map(Entry._make, found.all()))

    def _write(self, entries: Sequence[Entry]) -> None:
        if entries:
            rows = [entry.row(self.camera_pk) for entry in entries]
            replace_rows(self.connection, reports, rows)
            self.stale_days |= staleness.days_of(entries)


def settle_a_camera(backend: Backend) -> bool:
    """Takes one turn at what no request stayed to finish. False if there is nothing."""
    with backend.database.read() as connection:
        camera_pk = connection.scalar(select(unsettled.c.camera_pk).limit(1))
    if camera_pk is None:
        return False
    with backend.database.write() as connection:
        lock = select(cameras.c.pk).where(cameras.c.pk == camera_pk)
        connection.execute(lock.with_for_update(key_share=True))
        tenures = camera_tenures(connection, camera_pk)
        stored = StoredReports(connection, backend.layouts, camera_pk, tenures, set())
        stored.settle(time.monotonic() + TURN_SECONDS)
        staleness.mark(connection, tenures.lot_days(stored.stale_days))
    time.sleep(PAUSE_SECONDS)
    return True
