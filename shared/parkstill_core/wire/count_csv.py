"""The count CSV: how many cars a barrier counted in a lot, and when."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from datetime import UTC, datetime, tzinfo
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from parkstill_core.errors import AmbiguousDateError, InputError, TableError
from parkstill_core.text.tables import read_table, without_decimals
from parkstill_core.text.times import parse_time, shared_orders

COLUMNS = ("observed_at", "occupied", "capacity")
MAX_CAPACITY = 100_000
# What cities' published files call the columns.
_OTHER_NAMES = {
    "observed_at": ("lastupdated", "last_updated", "timestamp", "datetime", "date_time", "time"),
    "occupied": ("occupancy", "count", "cars"),
    "capacity": ("total", "spaces", "total_spaces"),
    "lot": ("lot_id", "systemcodenumber", "car_park", "carpark", "garage", "site", "name", "id"),
}
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,.' \u00a0\u202f\u2019][0-9]{3})")
_WHOLE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0+)?")
_NO_VALUE = frozenset({"", "-", "na", "n/a", "nan", "null", "none", "unknown"})
_LIVE_SECONDS = 20 * 60
_NOTES = {
    "repeated": "Repeated rows, counted once",
    "conflicting": "Rows left out for a higher count of the same time",
    "replaced": "Earlier counts of the same times, replaced",
    "negative": "Negative counts, taken as empty",
    "over_capacity": "Counts over capacity, taken as full",
    "not_known": "Counts that are blank or out by over half the capacity, taken as unknown",
}


class Count(NamedTuple):
    at: int
    """Milliseconds since 1970."""
    occupied: int | None
    """As it was written, so it may be outside the capacity. None for an empty cell."""
    capacity: int


class _Row(NamedTuple):
    time: datetime
    occupied: int | None
    capacity: int


def read_counts(data: bytes, zone: tzinfo) -> list[Count]:
    """Parses one lot's counts, in the file's order. `zone` applies to times with no offset."""
    by_lot = _rows_by_lot(data, has_lots=False)
    if len(by_lot) > 1:
        raise TableError(
            f"the CSV has {len(by_lot)} lots: send each lot's rows apart, "
            "or use `parkstill counts import`"
        )
    return _counts(by_lot.popitem()[1], zone)


def read_many_counts(data: bytes, zone_of: Callable[[str], tzinfo]) -> dict[str, list[Count]]:
    """Parses a file with a `lot` column into each lot's counts, by what the file calls it."""
    by_lot = _rows_by_lot(data, has_lots=True)
    return {lot: _counts(rows, zone_of(lot)) for lot, rows in by_lot.items()}


def write_counts(counts: Iterable[Count]) -> bytes:
    lines = [",".join(COLUMNS)]
    for at, occupied, capacity in counts:
        time = datetime.fromtimestamp(at / 1000, UTC).isoformat()
        lines.append(f"{time},{'' if occupied is None else occupied},{capacity}")
    return "\n".join(lines).encode()


def odd_row_notes(tally: Mapping[str, int]) -> list[str]:
    """Says what the server does with each kind of odd row that `tally` has."""
    return [f"{words}: {tally[name]:,}" for name, words in _NOTES.items() if tally.get(name)]


def _rows_by_lot(data: bytes, has_lots: bool) -> dict[str, list[_Row]]:
    def table() -> Iterator[tuple[int, list[str]]]:
        if has_lots:
            return read_table(data, [*COLUMNS, "lot"], other_names=_OTHER_NAMES)
        # In one lot's file, an `id` is likelier a row's than the lot's.
        names = _OTHER_NAMES | {"lot": _OTHER_NAMES["lot"][:-1]}
        return read_table(data, COLUMNS, ["lot"], other_names=names)

    @cache
    def date_orders() -> Set[str]:
        return shared_orders({cells[0] for _, cells in table()})

    @cache  # Lots share their times.
    def read_time(cell: str) -> datetime:
        try:
            return parse_time(cell)
        except AmbiguousDateError:
            return parse_time(cell, date_orders())

    number, lot_name = cache(_whole_number), cache(without_decimals)
    by_lot: dict[str, list[_Row]] = defaultdict(list)
    for line, (time, occupied, capacity, lot) in table():
        try:
            spaces = number(capacity, "capacity")
            if spaces is None or not 0 <= spaces <= MAX_CAPACITY:
                raise InputError(f"capacity {capacity[:40]!r} is not from 0 to {MAX_CAPACITY}")
            if has_lots and not lot:
                raise InputError("it names no lot")
            row = _Row(read_time(time), number(occupied, "occupied"), spaces)
        except InputError as error:
            raise TableError(f"line {line}: {error}") from error
        by_lot[lot_name(lot)].append(row)
    if not by_lot:
        raise TableError("the CSV has a header but no rows")
    return by_lot


def _whole_number(cell: str, column: str) -> int | None:
    if cell.lower() in _NO_VALUE:
        return None
    plain = cell.replace("\N{MINUS SIGN}", "-")
    if grouped := _GROUPED.fullmatch(plain):
        if grouped[1] == ".000":
            raise InputError(
                f"{column} {cell!r} could be {cell[:-4]} or {cell[:-4]}000: write one of those"
            )
        return int(plain[:-4] + plain[-3:])
    if whole := _WHOLE.fullmatch(plain):
        return int(whole[1])
    raise InputError(f"{column} {cell[:40]!r} is not a whole number")


def _counts(rows: Sequence[_Row], zone: tzinfo) -> list[Count]:
    times = [time if time.tzinfo else time.replace(tzinfo=zone) for time, _, _ in rows]
    seconds = [time.timestamp() for time in times]
    # When the clocks go back an hour's times come twice, and only the rows' order tells which is
    # which. Every zone does that around midnight or in the small hours.
    repeated = [
        n
        for n, time in enumerate(times)
        if not 4 < time.hour < 21 and time.replace(fold=1).timestamp() > seconds[n]
    ]
    if seconds[0] > seconds[-1]:
        repeated.reverse()
    for _, group in groupby(
        sorted(repeated, key=lambda n: times[n].date()), lambda n: times[n].date()
    ):
        for n in _second_pass(list(group), times):
            seconds[n] = times[n].replace(fold=1).timestamp()
    return [
        Count(round(at * 1000), occupied, capacity)
        for at, (_, occupied, capacity) in zip(seconds, rows, strict=True)
    ]


def _second_pass(rows: list[int], times: Sequence[datetime]) -> list[int]:
    """Returns those of one repeated hour's rows that are from after the clocks went back."""
    steps = [(times[b] - times[a]).total_seconds() for a, b in pairwise(rows)]
    if steps and min(steps) <= 0:
        return rows[steps.index(min(steps)) + 1 :]
    # A barrier that sends as it counts has only the present to go by.
    now = datetime.now(UTC).timestamp()
    return [n for n in rows if abs(times[n].replace(fold=1).timestamp() - now) < _LIVE_SECONDS]
