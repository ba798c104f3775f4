"""Turns a query's start, end and step into the edges of its buckets."""

import re
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from parkstill_core.errors import InputError
from parkstill_core.text.times import parse_time, to_utc
from parkstill_server.base import clock
from parkstill_server.occupancy.camera_timeline import Instants
from parkstill_server.occupancy.rollups import QUARTER

MAX_BUCKETS = 40_000
MAX_DAYS = 3660
# Past this, a query must be one that the rollups can answer.
MAX_DETAILED_DAYS = 31
_UNITS = {
    name: length
    for names, length in (
        (("", "s", "sec", "second"), clock.SECOND),
        (("m", "min", "minute"), clock.MINUTE),
        (("h", "hour"), clock.HOUR),
        (("d", "day"), clock.DAY),
        (("w", "week"), 7 * clock.DAY),
    )
    for name in names
}
# A bare P1M is a month, which has no fixed length.
_STEP = re.compile(r"(?:pt|p(?!\d+m))?([0-9]{0,9}) ?([a-z]*?)s?")


def instant_of(text: str, zone: ZoneInfo) -> int:
    return clock.instant(to_utc(parse_time(text), zone))


def check_range(start: int, end: int, max_days: int) -> None:
    if start >= end:
        raise InputError("start must be before end")
    # One of the days may last 25 hours.
    if end - start > max_days * clock.DAY + clock.HOUR:
        raise InputError(f"the range is over {max_days} days: with no end given, it ends now")


def time_range(
    start: str | None, end: str | None, zone: ZoneInfo, days: int, max_days: int
) -> tuple[int, int]:
    """Parses a range: by default until now, from the local midnight `days` days before."""
    last = instant_of(end, zone) if end else clock.now()
    day = clock.moment(last).astimezone(zone).date() - timedelta(days=days)
    first = instant_of(start, zone) if start else clock.instant(datetime.combine(day, time(), zone))
    check_range(first, last, max_days)
    return first, last


def local_quarters(start: int, end: int, zone: ZoneInfo) -> tuple[Instants, Instants]:
    """Returns the edges of a range's quarter hours, and the lot's local time as each begins."""
    edges = np.r_[start, np.arange(start - start % QUARTER + QUARTER, end, QUARTER), end]

    def offset_at(at: int) -> int:
        return clock.span(
            datetime.fromtimestamp(at // clock.SECOND, zone).utcoffset() or timedelta()
        )

    local = edges[:-1].copy()
    # No zone changes its clocks twice in a day, so most days need a look at their two ends alone.
    for first in range(0, len(local), clock.DAY // QUARTER):
        day = local[first : first + clock.DAY // QUARTER]
        offset = offset_at(int(day[0]))
        day += offset if offset == offset_at(int(day[-1])) else list(map(offset_at, day.tolist()))
    return edges, local


def bucket_edges(start: str | None, end: str | None, step: str, zone: ZoneInfo) -> Instants:
    """Returns the edges of a query's buckets.

    By default the last 24 hours, from a local hour's start. The last bucket may be short.
    """
    length = _parse_step(step)
    last = instant_of(end, zone) if end else clock.now()
    if start:
        first = instant_of(start, zone)
    else:
        day_before = clock.moment(last - clock.DAY).astimezone(zone)
        hour = 0 if length % clock.DAY == 0 else day_before.hour
        first = clock.instant(day_before.replace(hour=hour, minute=0, second=0, microsecond=0))
    check_range(first, last, MAX_DAYS)
    if last - first > MAX_BUCKETS * length:
        raise InputError(
            f"that is over {MAX_BUCKETS} buckets: use a longer step or a shorter range"
        )
    if last - first > MAX_DETAILED_DAYS * clock.DAY:
        if length % QUARTER:
            raise InputError(
                f"over {MAX_DETAILED_DAYS} days, the step must be a multiple of 15 minutes"
            )
        first -= first % QUARTER
    if length % clock.DAY:
        return np.append(np.arange(first, last, length), last)
    # Days follow the lot's calendar, so one may last 23 or 25 hours.
    local = clock.moment(first).astimezone(zone)
    steps = range(1, (last - first) // length + 2)
    inner = [clock.instant(local + timedelta(milliseconds=length * n)) for n in steps]
    return np.unique([first, *(at for at in inner if at < last), last])


def _parse_step(step: str) -> int:
    match = _STEP.fullmatch(step.strip().lower())
    if not match or not match[0] or match[2] not in _UNITS or int(match[1] or 1) == 0:
        raise InputError(f"cannot read the step {step[:40]!r}: write it like 900, 15m, 1h or 1d")
    return int(match[1] or 1) * _UNITS[match[2]]
