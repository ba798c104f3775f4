"""The count CSV: how many cars a barrier counted in a lot, and when."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import UTC, date, datetime, tzinfo
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from parkstill_core.errors import AmbiguousDateError, InputError, TableError
from parkstill_core.text.tables import read_table, without_decimals
from parkstill_core.text.times import parse_time, shared_orders

COLUMNS = ("observed_at", "occupied", "capacity")
MAX_CAPACITY = 100_000
# What cities' published files call the columns. An `id` is as often a row's as a lot's.
_OTHER_NAMES = {
    "observed_at": ("lastupdated", "last_updated", "timestamp", "datetime", "date_time", "time"),
    "occupied": ("occupancy", "count", "cars"),
    "capacity": ("total", "spaces", "total_spaces"),
    "lot": ("lot_id", "systemcodenumber", "car_park", "carpark", "garage", "site", "name"),
}
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,.' \u00a0\u202f\u2019][0-9]{3})")
_WHOLE = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0+)?")
_NO_VALUE = frozenset({"", "-", "na", "n/a", "nan", "null", "none", "unknown"})
_LIVE_MS = 20 * 60_000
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


class _Twice(NamedTuple):
    """A row whose local time comes twice, as the clocks go back."""

    row: int
    later: int
    """Its second reading, in milliseconds since 1970."""


def read_counts(data: bytes, zone: tzinfo) -> list[Count]:
    """Parses one lot's counts, in the file's order. `zone` applies to times with no offset."""
    by_lot = _read(data, lambda _: zone, has_lots=False)
    if len(by_lot) > 1:
        raise TableError(
            f"the CSV has {len(by_lot)} lots: send each lot's rows apart, "
            "or use `parkstill counts import` with no --lot"
        )
    return by_lot.popitem()[1]


def read_many_counts(data: bytes, zone_of: Callable[[str], tzinfo]) -> dict[str, list[Count]]:
    """Parses a file with a `lot` column into each lot's counts, by what the file calls it."""
    return _read(data, zone_of, has_lots=True)


def write_counts(counts: Sequence[Count]) -> bytes:
    instants = np.array([count.at for count in counts], "datetime64[ms]")
    times = np.datetime_as_string(instants, timezone="UTC").tolist()
    lines = [
        f"{time},{'' if occupied is None else occupied},{capacity}"
        for time, (_, occupied, capacity) in zip(times, counts, strict=True)
    ]
    return "\n".join([",".join(COLUMNS), *lines]).encode()


def odd_row_notes(tally: Mapping[str, int]) -> list[str]:
    """Says what the server does with each kind of odd row that `tally` has."""
    return [f"{words}: {tally[name]:,}" for name, words in _NOTES.items() if tally.get(name)]


def _read(data: bytes, zone_of: Callable[[str], tzinfo], has_lots: bool) -> dict[str, list[Count]]:
    def table() -> Iterator[tuple[int, list[str]]]:
        return read_table(data, COLUMNS, ["lot"], other_names=_OTHER_NAMES)

    @cache
    def date_orders() -> Set[str]:
        return shared_orders({cells[0] for _, cells in table()})

    @cache  # Lots share their times.
    def read_time(cell: str, zone: tzinfo) -> tuple[int, datetime | None]:
        """Returns the instant, and the local time too if that comes twice."""
        try:
            time = parse_time(cell)
        except AmbiguousDateError:
            time = parse_time(cell, date_orders())
        if time.tzinfo:
            return _instant(time), None
        first, later = (time.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
        return _instant(first), later if _instant(later) > _instant(first) else None

    @cache
    def read_lot(cell: str) -> tuple[str, tzinfo]:
        if has_lots and not cell:
            raise InputError("it names no lot: add a column of lots, or give --lot")
        name = without_decimals(cell)
        return name, zone_of(name)

    read_cars, read_capacity = cache(partial(_whole_number, column="occupied")), cache(_capacity)
    by_lot: dict[str, list[Count]] = defaultdict(list)
    twice: dict[tuple[str, date], list[_Twice]] = defaultdict(list)
    for line, (time, occupied, capacity, lot) in table():
        try:
            name, zone = read_lot(lot)
            at, later = read_time(time, zone)
            count = Count(at, read_cars(occupied), read_capacity(capacity))
        except InputError as error:
            raise TableError(f"line {line}: {error}") from error
        if later:
            twice[name, later.date()].append(_Twice(len(by_lot[name]), _instant(later)))
        by_lot[name].append(count)
    if not by_lot:
        raise TableError("the CSV has a header but no rows")
    for (name, _), rows in twice.items():
        counts = by_lot[name]
        for row, later_at in _second_pass(rows[::-1] if counts[0].at > counts[-1].at else rows):
            counts[row] = counts[row]._replace(at=later_at)
    return by_lot


def _instant(time: datetime) -> int:
    return round(time.timestamp() * 1000)


def _capacity(cell: str) -> int:
    spaces = _whole_number(cell, "capacity")
    if spaces is None or not 0 <= spaces <= MAX_CAPACITY:
        raise InputError(f"capacity {cell[:40]!r} is not from 0 to {MAX_CAPACITY}")
    return spaces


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


def _second_pass(rows: list[_Twice]) -> list[_Twice]:
    """Returns those of one repeated hour's rows that are from after the clocks went back.

    Only their order tells: the second pass begins where the time steps back furthest.
    """
    steps = [after.later - before.later for before, after in pairwise(rows)]
    if steps and min(steps) <= 0:
        return rows[steps.index(min(steps)) + 1 :]
    # A barrier that sends as it counts has only the present to go by.
    now = _instant(datetime.now(UTC))
    return [row for row in rows if abs(row.later - now) < _LIVE_MS]
