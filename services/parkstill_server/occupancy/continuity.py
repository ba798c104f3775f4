"""Finds out whether an agent's changes build on the report that the server holds.

They do not after a restored backup, or beside a second agent. The server then asks for every space.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from parkstill_core.errors import InputError
from parkstill_core.wire.status_csv import Report
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, IS_LATEST, STATUSES, Entry
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.agents import AgentNotes, record_twin_sign
from parkstill_server.sites.tables import cameras

_HELD = (
    select(*ENTRY_COLUMNS, *cameras.c["pk", "agent_notes"])
    .add_columns(cameras.c.agent_health.is_not(None).label("has_agent"))
    .outerjoin_from(cameras, reports, IS_LATEST)
    .where(cameras.c.pk.in_(bindparam("pks")))
)


class Changes(NamedTuple):
    """The start of a request whose reports may leave spaces out."""

    camera_pk: int
    first: Report
    since: int | None
    """The time in `SINCE_HEADER`. The first release's agents send none."""


class _Verdict(NamedTuple):
    needs_whole: bool = False
    is_twin_sign: bool = False


class Continuity:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._heard_from: set[int] = set()

    def need_whole(self, batch: Sequence[Changes]) -> list[bool]:
        """Tells for each request whether to ask for every space. One query serves them all."""
        verdicts = []
        with self._backend.database.read() as connection:
            rows = connection.execute(_HELD, {"pks": [changes.camera_pk for changes in batch]})
            held = {row.pk: row for row in rows}
            for changes in batch:
                row = held[changes.camera_pk]
                latest = None if row.observed_at is None else Entry.of_row(row)
                has_twin = AgentNotes.of(row.agent_notes).has_twin
                if changes.since is not None:
                    verdicts.append(_by_time(changes.first, changes.since, latest, has_twin))
                elif row.has_agent:
                    verdicts.append(self._by_content(connection, changes, latest, has_twin))
                else:
                    verdicts.append(_Verdict())
        for changes, verdict in zip(batch, verdicts, strict=True):
            if verdict.is_twin_sign:
                with self._backend.database.write() as connection:
                    record_twin_sign(connection, changes.camera_pk)
        return [verdict.needs_whole for verdict in verdicts]

    def _by_content(
        self, connection: Connection, changes: Changes, latest: Entry | None, has_twin: bool
    ) -> _Verdict:
        """Judges the request of an agent that does not say what it builds on.

        A repeat is never asked for again, so that no sender can be caught in a loop.
        """
        camera_pk, first, _ = changes
        # A backup is restored with the server stopped, so each process doubts each camera once.
        is_first_contact = camera_pk not in self._heard_from
        self._heard_from.add(camera_pk)
        at = clock.instant(first.observed_at)
        if first.layout_version is None or (latest and latest.observed_at >= at):
            return _Verdict()
        try:
            positions = self._backend.layouts.positions(connection, camera_pk, first.layout_version)
        except InputError:
            return _Verdict()  # Intake refuses it.
        if len(first.statuses) >= len(positions):
            return _Verdict()
        if not latest or at > latest.expires_at or latest.layout_version != first.layout_version:
            return _Verdict(needs_whole=True, is_twin_sign=True)
        # Such an agent states only what has changed, or else its first space alone.
        codes = latest.statuses(positions, positions)
        restates = list(first.statuses) != [next(iter(positions))] and any(
            space_id in positions and STATUSES[codes[positions[space_id]]] is status
            for space_id, status in first.statuses.items()
        )
        return _Verdict(restates or is_first_contact or has_twin, is_twin_sign=restates)


def _by_time(first: Report, since: int, latest: Entry | None, has_twin: bool) -> _Verdict:
    at = clock.instant(first.observed_at)
    if latest is None:
        return _Verdict(needs_whole=since != at)
    if since == at:  # The first is whole, but those after it must not fall among stored ones.
        return _Verdict(has_twin or latest.observed_at >= at)
    follows = latest.observed_at == since and at <= latest.expires_at
    return _Verdict(has_twin or not follows, is_twin_sign=since < latest.observed_at <= at)
