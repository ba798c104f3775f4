"""The status CSV: all that a live camera sends."""

import csv
import io
from collections.abc import Iterable, Set
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache

from parkstill_core.errors import AmbiguousDateError, InputError, TableError, TooLargeError
from parkstill_core.layouts.layout import MAX_SPACES
from parkstill_core.text.tables import read_table, without_decimals
from parkstill_core.text.times import format_time, parse_time, shared_orders, to_utc
from parkstill_core.wire.protocol import MAX_REPORTS_PER_REQUEST
from parkstill_core.wire.status import Status

COLUMNS = ("observed_at", "space_id", "status")
LAYOUT_COLUMN = "layout_version"
_STATUS_BY_NAME = {status.value: status for status in Status}
# Reading a time is the slow part, and one time can be written in endless ways.
_MAX_SPELLINGS = 4 * MAX_REPORTS_PER_REQUEST
_TOO_MANY_TIMES = f"the CSV has over {MAX_REPORTS_PER_REQUEST} different times: split it"


@dataclass(frozen=True)
class Report:
    """What a camera saw at one moment. A space left out keeps its status."""

    observed_at: datetime
    statuses: dict[str, Status]
    layout_version: int | None = None
    """None means the camera's current layout."""


def write_reports(reports: Iterable[Report]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*COLUMNS, LAYOUT_COLUMN])
    for report in reports:
        moment = format_time(report.observed_at)
        writer.writerows(
            (moment, space_id, status, report.layout_version)
            for space_id, status in report.statuses.items()
        )
    return text.getvalue().encode()


def read_reports(data: bytes, zone: tzinfo) -> list[Report]:
    """Parses a report for each time and layout. `zone` applies to times with no offset.

    Stops at the first row that is past a limit.
    """

    @cache
    def date_orders() -> Set[str]:
        times = set()
        for _, (time, *_) in read_table(data, COLUMNS):
            times.add(time)
            if len(times) > _MAX_SPELLINGS:
                raise TooLargeError(_TOO_MANY_TIMES)
        return shared_orders(times)

    def read_time(cell: str) -> datetime:
        try:
            return parse_time(cell)
        except AmbiguousDateError:
            return parse_time(cell, date_orders())

    reports: dict[tuple[datetime, int | None], Report] = {}
    by_cells: dict[tuple[str, str], Report] = {}  # Rows share a time, which is parsed once.
    for line, (time, space_id, name, version) in read_table(data, COLUMNS, [LAYOUT_COLUMN]):
        try:
            report = by_cells.get((time, version))
            if report is None:
                moment, number = to_utc(read_time(time), zone), _parse_version(version)
                report = reports.setdefault((moment, number), Report(moment, {}, number))
                by_cells[time, version] = report
                if len(reports) > MAX_REPORTS_PER_REQUEST or len(by_cells) > _MAX_SPELLINGS:
                    raise TooLargeError(_TOO_MANY_TIMES)
            status = _STATUS_BY_NAME.get(name.lower())
            if status is None:
                raise InputError(f"the status {name[:40]!r} is not occupied, empty or unknown")
            if report.statuses.setdefault(space_id, status) is not status:
                raise InputError(f"space {space_id[:64]!r} has two different statuses at {time}")
            if len(report.statuses) > MAX_SPACES:
                raise InputError(f"over {MAX_SPACES} spaces at {time}, which no layout has")
        except TooLargeError:
            raise
        except InputError as error:
            raise TableError(f"line {line}: {error}") from error
    if not reports:
        raise TableError("the CSV has a header but no rows")
    return list(reports.values())


def _parse_version(cell: str) -> int | None:
    cell = without_decimals(cell)
    if cell and not (cell.isdecimal() and len(cell) < 10):
        raise InputError(f"{LAYOUT_COLUMN} {cell[:40]!r} is not a version number")
    return int(cell) if cell else None
