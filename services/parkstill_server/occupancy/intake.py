"""Storing reports. Any order and repetition of the same reports leaves the same rows."""

import asyncio
import itertools
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, bindparam, func, select, update

from parkstill_core.errors import InputError
from parkstill_core.wire.status_csv import Report
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.batching import Batcher
from parkstill_server.base.commit_hook import CommitHook
from parkstill_server.base.database import replace_rows
from parkstill_server.occupancy import late_reports, staleness
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, IS_LATEST, Entry, outcome_of
from parkstill_server.occupancy.replays import record_replay
from parkstill_server.occupancy.tables import reports
from parkstill_server.occupancy.tenures import LOT_COLUMNS, Tenures, tenures_of
from parkstill_server.sites import tables
from parkstill_server.sites.cameras import (
    Camera,
    record_contact,
)
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.tables import cameras

_AMONG = cameras.c.pk.in_(bindparam("pks"))
_SET_UP_AT = select(tables.layouts.c.created_at).where(
    tables.layouts.c.camera_pk == cameras.c.pk, tables.layouts.c.version == 1
)
# Locked in order, so that two processes cannot wait for each other.
_LOCK = (
    select(*LOT_COLUMNS, cameras.c.first_report_at, _SET_UP_AT.label("set_up_at"))
    .where(_AMONG)
    .order_by(cameras.c.pk)
    .with_for_update(key_share=True)
)
_LATEST = select(*ENTRY_COLUMNS, cameras.c.pk).join_from(cameras, reports, IS_LATEST).where(_AMONG)
_EARLIEST = select(func.min(reports.c.observed_at)).where(reports.c.camera_pk == cameras.c.pk)
_NOTE_FIRST = update(cameras).where(_AMONG).values(first_report_at=_EARLIEST.scalar_subquery())
_TIME = attrgetter("observed_at")


class Submission(NamedTuple):
    """Reports that are stored together or not at all. With none, it asks for a turn of settling."""

    camera: Camera
    reports: Sequence[Report]
    hook: CommitHook | None = None
    """Its request's, to be run if it is stored."""


class Receipt(NamedTuple):
    """What became of a submission that was stored."""

    settled: bool
    """False while the rows after a late report are still to be worked out again."""


async def submit(intake: Batcher[Submission, Receipt], submission: Submission) -> Receipt:
    """Stores a submission, and returns once every answer reflects it.

    A late one may take many turns, and the reports of other cameras are stored in each.
    """
    receipt = await intake.submit(submission)
    while not receipt.settled:
        await asyncio.sleep(late_reports.PAUSE_SECONDS)
        receipt = await intake.submit(submission._replace(reports=()))
    return receipt


def accept_submissions(
    backend: Backend, submissions: list[Submission]
) -> list[Receipt | InputError]:
    """Stores what agents sent, in one transaction."""
    with backend.database.write() as connection:
        results = record(connection, backend.layouts, submissions)
        record_contact(connection, [submission.camera.pk for submission in submissions])
        stored = zip(submissions, results, strict=True)
        hooks = [each.hook for each, result in stored if each.hook and isinstance(result, Receipt)]
        for hook in hooks:
            if hook.write:
                hook.write(connection)
    for hook in hooks:
        hook.write = None
    return results


def record(
    connection: Connection, layouts: LayoutCache, submissions: Sequence[Submission]
) -> list[Receipt | InputError]:
    """Stores reports, and returns for each submission its receipt, or why it was refused.

    The number of statements does not grow with the submissions, unless they are late.
    """
    pks = {"pks": [submission.camera.pk for submission in submissions]}
    locked = {row.pk: row for row in connection.execute(_LOCK, pks)}
    tenures = tenures_of(connection, list(locked.values()))
    latest = {row.pk: Entry.of_row(row) for row in connection.execute(_LATEST, pks)}
    known = (each.camera for each in submissions)
    layouts.prefetch(connection, [(c.pk, c.layout_version) for c in known if c.layout_version])

    refusals: dict[int, InputError] = {}
    arrivals: dict[int, list[Entry]] = defaultdict(list)
    for number, submission in enumerate(submissions):
        try:
            entries = _entries_of(connection, layouts, submission)
            staleness.refuse_sealed(connection, tenures[submission.camera.pk], entries)
        except InputError as error:
            refusals[number] = error
        else:
            arrivals[submission.camera.pk] += entries

    rows = []
    stale: set[tuple[str, int]] = set()
    unsettled, earliest = set(), []
    deadline = time.monotonic() + late_reports.TURN_SECONDS
    for pk, entries in arrivals.items():
        arrived, camera, previous = _one_for_each_time(entries), locked[pk], latest.get(pk)
        if arrived and (previous is None or previous.observed_at < arrived[0].observed_at):
            days = staleness.days_to_mark(arrived, previous)
            for entry in arrived:
                previous = outcome_of(connection, layouts, pk, entry, previous)
                rows.append(previous.row(pk))
        else:
            days = set()
            stored = late_reports.StoredReports(connection, layouts, pk, tenures[pk], days)
            stored.slot_in(arrived)
            if not stored.settle(deadline):
                unsettled.add(pk)
        times = [entry.observed_at for entry in arrived]
        if times and (camera.first_report_at is None or times[0] < camera.first_report_at):
            earliest.append(pk)
        stale |= tenures[pk].lot_days(
            days | _record_replayed(connection, camera, tenures[pk], times)
        )
    if rows:
        replace_rows(connection, reports, rows)
    if earliest:
        record_first_reports(connection, earliest)
    staleness.mark(connection, stale)
    return [
        refusals.get(number) or Receipt(settled=submission.camera.pk not in unsettled)
        for number, submission in enumerate(submissions)
    ]


def record_first_reports(connection: Connection, camera_pks: Sequence[int]) -> None:
    """Records the time of each camera's earliest stored report."""
    connection.execute(_NOTE_FIRST, {"pks": camera_pks})


def _entries_of(
    connection: Connection, layouts: LayoutCache, submission: Submission
) -> list[Entry]:
    camera, entries = submission.camera, []
    for report in submission.reports:
        at = clock.instant(report.observed_at)
        clock.refuse_future(at)
        version = camera.layout_version if report.layout_version is None else report.layout_version
        if version is None:
            raise InputError(f"camera {camera.id} has no layout yet")
        positions = layouts.positions(connection, camera.pk, version)
        entries.append(Entry.stating(at, version, report.statuses, positions))
    return entries


def _one_for_each_time(entries: Sequence[Entry]) -> list[Entry]:
    by_time = itertools.groupby(sorted(entries, key=_TIME), _TIME)
    return [reduce(Entry.merged, same_moment) for _, same_moment in by_time]


def _record_replayed(
    connection: Connection, camera: Row[*tuple[Any, ...]], tenures: Tenures, times: list[int]
) -> set[int]:
    """Records times from before the first layout. Returns the summed days that this outdates."""
    if replayed := [at for at in times if at < (camera.set_up_at or 0)]:
        days = record_replay(connection, camera.pk, replayed)
        return staleness.summed_days(connection, tenures, days)
    return set()
