"""Storing reports. Any order and repetition of the same reports leaves the same rows."""

import heapq
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, select

from parkstill_core.errors import InputError
from parkstill_core.wire.status_csv import Report
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import replacing
from parkstill_server.occupancy import staleness
from parkstill_server.occupancy.entries import ENTRY_COLUMNS, IS_LATEST, Entry
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.cameras import (
    Camera,
    record_contact,
    record_first_report,
)
from parkstill_server.sites.layouts import LayoutCache
from parkstill_server.sites.tables import cameras

_AMONG = cameras.c.pk.in_(bindparam("pks"))
# Locked in order, so that two processes cannot wait for each other.
_LOCK = (
    select(cameras.c.pk, cameras.c.first_report_at)
    .where(_AMONG)
    .order_by(cameras.c.pk)
    .with_for_update(key_share=True)
)
_LATEST = select(*ENTRY_COLUMNS, cameras.c.pk).join_from(cameras, reports, IS_LATEST).where(_AMONG)
_PAGE = 200
_TIME = attrgetter("observed_at")


class Submission(NamedTuple):
    """Reports that are stored together or not at all."""

    camera: Camera
    reports: Sequence[Report]


def accept_submissions(backend: Backend, submissions: list[Submission]) -> list[InputError | None]:
    """Stores what agents sent, in one transaction."""
    with backend.database.write() as connection:
        refusals = record(connection, backend.layouts, submissions)
        record_contact(connection, [submission.camera.pk for submission in submissions])
    return refusals


def record(
    connection: Connection, layouts: LayoutCache, submissions: Sequence[Submission]
) -> list[InputError | None]:
    """Stores reports, and returns for each submission why it was refused, or None.

    The number of statements does not grow with the submissions, unless they are late.
    """
    pks = {"pks": [submission.camera.pk for submission in submissions]}
    first_report_at = dict(connection.execute(_LOCK, pks).all())
    latest = {row.pk: Entry.of_row(row) for row in connection.execute(_LATEST, pks)}

    refusals: list[InputError | None] = []
    arrivals: dict[int, list[Entry]] = defaultdict(list)
    for submission in submissions:
        try:
            entries = _entries_of(connection, layouts, submission)
        except InputError as error:
            refusals.append(error)
        else:
            refusals.append(None)
            arrivals[submission.camera.pk] += entries

    rows = []
    stale: set[tuple[str, int]] = set()
    lot_of = {submission.camera.pk: submission.camera.lot_id for submission in submissions}
    for pk, arrived in arrivals.items():
        arrived.sort(key=_TIME)
        earliest = arrived[0].observed_at
        changed = list(_changes(connection, layouts, pk, latest.get(pk), arrived))
        rows += [entry.row(pk) for entry in changed]
        days = staleness.days_to_mark(changed, latest.get(pk))
        stale.update((lot_of[pk], day) for day in days)
        if first_report_at[pk] is None or earliest < first_report_at[pk]:
            # The camera's spaces count towards the lot's capacity from its first report.
            record_first_report(connection, pk, earliest)
            days = staleness.summed_days_since(connection, lot_of[pk], earliest)
            stale.update((lot_of[pk], day) for day in days)
    if rows:
        connection.execute(replacing(connection, reports), rows)
    staleness.mark(connection, stale)
    return refusals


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
    staleness.refuse_sealed(connection, camera.lot_id, entries)
    return entries


def _changes(
    connection: Connection,
    layouts: LayoutCache,
    camera_pk: int,
    latest: Entry | None,
    arrived: list[Entry],
) -> Iterator[Entry]:
    """Yields the rows to write: the new reports, and the later ones whose outcome they alter."""
    previous = latest
    later: Iterable[Entry] = ()
    if latest and latest.observed_at >= arrived[0].observed_at:
        previous = _entry_before(connection, camera_pk, arrived[0].observed_at)
        later = _entries_from(connection, camera_pk, arrived[0].observed_at)
    for at, group in itertools.groupby(heapq.merge(later, arrived, key=_TIME), _TIME):
        same_moment = list(group)
        entry = reduce(Entry.merged, same_moment)
        positions = layouts.positions(connection, camera_pk, entry.layout_version)
        if previous and at <= previous.expires_at:
            own = layouts.positions(connection, camera_pk, previous.layout_version)
            carried = previous.statuses(own, positions)
        else:
            carried = np.zeros(len(positions), np.uint8)
        previous = entry.following(previous, carried)
        # A stored row comes first in its group. A new report never equals an outcome: it has
        # no life yet.
        if previous != same_moment[0]:
            yield previous
        elif at >= arrived[-1].observed_at:
            return  # Each row depends on the one before alone, so the rest stand.


def _entry_before(connection: Connection, camera_pk: int, at: int) -> Entry | None:
    row = connection.execute(
        select(*ENTRY_COLUMNS)
        .where(reports.c.camera_pk == camera_pk, reports.c.observed_at < at)
        .order_by(reports.c.observed_at.desc())
        .limit(1)
    ).first()
    return Entry.of_row(row) if row else None


def _entries_from(connection: Connection, camera_pk: int, at: int) -> Iterator[Entry]:
    while rows := connection.execute(
        select(*ENTRY_COLUMNS)
        .where(reports.c.camera_pk == camera_pk, reports.c.observed_at >= at)
        .order_by(reports.c.observed_at)
        .limit(_PAGE)
    ).all():
        yield from map(Entry.of_row, rows)
        at = rows[-1].observed_at + 1
