"""Queues frames and reports for the server: bounded, in order, and safe from power loss."""

import json
import math
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from pydantic import BaseModel

from parkstill_core.errors import InputError
from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import LOSS_SHOWN
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report
from parkstill_edge.clock import EARLIEST_FOOTAGE, EARLIEST_NOW
from parkstill_edge.store import AgentStore

FRAME, REPORT = "frame", "report"
_ROW_BYTES = 64  # What SQLite spends on a row besides its body.
_SET_ASIDE_KEPT = 100
_GAP_SHOWN_SECONDS = 7 * 86400
# A report that can wait leaves with the next poll, or after this long if polls are rarer.
_LONGEST_HOLD_SECONDS = 70


@dataclass(frozen=True)
class OutboxItem:
    id: int
    kind: str
    at: datetime
    body: bytes
    is_timed_by_agent: bool
    layout_digest: str | None
    """Of the polygons that a report was made for, and empty if they are not known.

    A frame has the `mask_digest` that it was masked under.
    """

    @property
    def has_unset_time(self) -> bool:
        """Whether its time comes from a clock that was never set."""
        return self.at < (EARLIEST_NOW if self.is_timed_by_agent else EARLIEST_FOOTAGE)

    def report(self) -> Report:
        version, statuses = _unpack(self.body)
        return Report(self.at, {key: Status(name) for key, name in statuses.items()}, version)


class Losses(BaseModel):
    set_aside: int = 0
    dropped: int = 0
    gap: tuple[datetime, datetime] | None = None
    gap_noted_at: float = 0

    def recent_gap(self) -> str | None:
        if self.gap is None or time.time() - self.gap_noted_at > _GAP_SHOWN_SECONDS:
            return None
        start, end = map(format_time, self.gap)
        return f"the outbox overflowed, and what was seen from {start} to {end} is lost"


class Outbox:
    """The queue of frames and reports that wait for the server.

    Every report here has every space, so that losing one does not spoil the next.
    """

    def __init__(self, store: AgentStore, limit_bytes: int, added: threading.Event) -> None:
        self._store = store
        self._limit = limit_bytes
        self._added = added
        self._overflowing = False
        self._last_set_aside = "", 0.0
        self.losses = Losses.model_validate_json(store.get("losses") or b"{}")
        with store.transaction() as db:
            query = "SELECT total(length(body) + ?) FROM outbox"
            self._bytes = int(db.execute(query, [_ROW_BYTES]).fetchone()[0])
        self.due_at = 0.0 if self._bytes else math.inf
        """When sending must begin, by the monotonic clock."""

    def __len__(self) -> int:
        with self._store.transaction() as db:
            return int(db.execute("SELECT count(*) FROM outbox").fetchone()[0])

    def has_room(self, size: int) -> bool:
        """Whether that many bytes can be added with nothing dropped."""
        return not self._bytes or self._bytes + size + _ROW_BYTES <= self._limit

    def add(
        self,
        kind: str,
        at: datetime,
        body: bytes,
        run: str | None = None,
        layout: str | None = None,
        *,
        can_wait: bool = False,
    ) -> None:
        """Queues an item, and drops the oldest to make room.

        `run` names the `Clock` that gave `at`, if any. `layout` is a report's layout's digest.
        """
        with self._store.transaction() as db:
            size, losses = self._bytes + len(body) + _ROW_BYTES, self.losses
            while size > self._limit and (row := db.execute(_items_where("1"), [1]).fetchone()):
                oldest = _item(row)
                size -= _delete(db, oldest)
                going_on = self._overflowing or losses is not self.losses
                losses = Losses(
                    set_aside=losses.set_aside,
                    dropped=losses.dropped + 1,
                    gap=(losses.gap[0] if losses.gap and going_on else oldest.at, oldest.at),
                    gap_noted_at=time.time(),
                )
            db.execute(
                "INSERT INTO outbox (kind, at, run, body, layout) VALUES (?, ?, ?, ?, ?)",
                [kind, at.timestamp(), run, body, layout],
            )
            self._overflowing |= losses is not self.losses
            self._commit(db, size, losses)
            self.due_at = min(self.due_at, time.monotonic() + can_wait * _LONGEST_HOLD_SECONDS)
        self._added.set()

    def oldest(self, limit: int, too_large: float = math.inf) -> list[OutboxItem]:
        """Returns the next frame alone, or up to `limit` of the reports that come next.

        Frames of `too_large` bytes or more come after everything else.
        """
        query = _items_where("kind != ? OR length(body) < ?")
        with self._store.transaction() as db:
            for size in (too_large, math.inf):
                rows = map(_item, db.execute(query, [FRAME, size, limit]))
                if (first := next(rows, None)) and first.kind == FRAME:
                    return [first]
                if first:
                    return [first, *takewhile(lambda item: item.kind != FRAME, rows)]
            self.due_at = math.inf
        return []

    def remove(self, items: list[OutboxItem]) -> None:
        with self._store.transaction() as db:
            self._overflowing = False
            self._commit(db, self._bytes - sum(_delete(db, item) for item in items), self.losses)

    def replace_with_report(self, item: OutboxItem, report: Report, layout: str | None) -> None:
        """Swaps a queued frame for its report, which keeps its time and place in the queue."""
        self._replace(item, REPORT, pack_report(report), layout)

    def frame_after(self, number: int) -> OutboxItem | None:
        """Returns the oldest frame whose id is above `number`."""
        with self._store.transaction() as db:
            row = db.execute(_items_where("id > ? AND kind = ?"), [number, FRAME, 1]).fetchone()
        return _item(row) if row else None

    def replace_frame(self, item: OutboxItem, masked: bytes, mask_digest: str | None) -> None:
        self._replace(item, FRAME, masked, mask_digest)

    def _replace(self, item: OutboxItem, kind: str, body: bytes, layout: str | None) -> None:
        with self._store.transaction() as db:
            query = "UPDATE outbox SET kind = ?, body = ?, layout = ? WHERE id = ?"
            found = db.execute(query, [kind, body, layout, item.id]).rowcount
            self._commit(db, self._bytes + found * (len(body) - len(item.body)), self.losses)

    def set_aside(self, items: Iterable[OutboxItem], reason: str) -> None:
        """Takes items out of the queue for good.

        The last few are kept for a later look, but never a picture.
        """
        with self._store.transaction() as db:
            size, count = self._bytes, self.losses.set_aside
            for item in items:
                body = item.body if item.kind == REPORT else None
                number = db.execute(
                    "INSERT INTO set_aside (kind, at, reason, body) VALUES (?, ?, ?, ?)",
                    [item.kind, item.at.timestamp(), reason, body],
                ).lastrowid
                db.execute("DELETE FROM set_aside WHERE id <= ? - ?", [number, _SET_ASIDE_KEPT])
                size, count = size - _delete(db, item), count + 1
            self._commit(db, size, self.losses.model_copy(update={"set_aside": count}))
        self._last_set_aside = reason, time.monotonic()

    def recent_set_aside(self) -> str | None:
        """Says why something was last set aside, for a day after."""
        reason, when = self._last_set_aside
        is_recent = time.monotonic() - when < LOSS_SHOWN.total_seconds()
        return f"a frame or report was set aside: {reason}" if reason and is_recent else None

    def reports_for_other_layouts(self, digest: str | None, limit: int) -> list[OutboxItem]:
        query = _items_where("kind = ? AND layout IS NOT ?")
        with self._store.transaction() as db:
            return [_item(row) for row in db.execute(query, [REPORT, digest, limit])]

    def note_layout(self, version: int | None, digest: str | None) -> None:
        """Gives the stored layout's digest to the first release's reports, which have none."""

        def digest_of(body: bytes) -> str:
            with suppress(InputError):
                if digest and _unpack(body)[0] == version:
                    return digest
            return ""

        with self._store.transaction() as db:
            db.create_function("digest_of", 1, digest_of)
            query = "UPDATE outbox SET layout = digest_of(body) WHERE kind = ? AND layout IS NULL"
            db.execute(query, [REPORT])

    def _commit(self, db: sqlite3.Connection, size: int, losses: Losses) -> None:
        """Commits the transaction, and only then updates the counts in memory."""
        if losses is not self.losses:
            self._store.put(losses=losses.model_dump_json().encode())
        db.commit()
        self._bytes, self.losses = size, losses
        if not size:
            self.due_at = math.inf


def pack_report(report: Report) -> bytes:
    return zlib.compress(json.dumps([report.layout_version, report.statuses]).encode())


def _unpack(body: bytes) -> tuple[int | None, dict[str, str]]:
    try:
        version, statuses = json.loads(zlib.decompress(body))
    except zlib.error as error:
        raise InputError("it was damaged on disk") from error
    return version, statuses


def _items_where(condition: str) -> str:
    """The query for the oldest such items. Its last parameter is how many."""
    return (
        "SELECT id, kind, at + coalesce(seconds, 0), body, run IS NOT NULL, layout "
        f"FROM outbox LEFT JOIN clock_offsets USING (run) WHERE {condition} ORDER BY id LIMIT ?"
    )


def _item(row: tuple[int, str, float, bytes, int, str | None]) -> OutboxItem:
    number, kind, at, body, has_run, layout = row
    return OutboxItem(number, kind, datetime.fromtimestamp(at, UTC), body, bool(has_run), layout)


def _delete(db: sqlite3.Connection, item: OutboxItem) -> int:
    """Deletes an item, and returns the bytes freed: none if it was dropped while being sent."""
    found = db.execute("DELETE FROM outbox WHERE id = ?", [item.id]).rowcount
    return found * (len(item.body) + _ROW_BYTES)
