"""Reading and writing moments. A time with no offset is the camera's local time."""

import re
from collections.abc import Callable, Iterable, Set
from datetime import UTC, datetime, tzinfo

from parkstill_core.errors import AmbiguousDateError, InputError
from parkstill_core.text.date_orders import ORDERS, respellings

_YEAR_FIRST = re.compile(
    r"""
    (?<!\d) (?P<year>(?:19|20)\d\d) (?P<gap>[-_./]?) (?P<month>\d\d) (?P=gap) (?P<day>\d\d)
    (?: (?P<iso>T|[ _](?=\d\d:)) | [-_T ]+ | [ _]at[ _] )?
    (?P<hour> \d\d | (?<=[ _]) \d (?=[.:]\d\d) ) [-_.:h]? (?P<minute>\d\d)
    (?: (?!-\d\d:) [-_.:m]? (?P<second>\d\d)
        (?: \.(?P<fraction>\d{1,9}) | (?(iso)(?!-\d\d[03]0)) [-_]?(?P<millis>\d{3})\d{0,3} )?
    )? (?!\d)
    (?: \s? (?P<half>[AP]M) (?![A-Z]) )?
    (?: (?P<utc>Z|[-_ ]?UTC(?![-+]\d)) (?![A-Z])
        # Outside ISO 8601, what follows a dash is a frame's number.
      | (?P<offset> \+\d\d:?\d\d | (?(iso)-\d\d:?[03]0|(?!)) ) (?!\d)
    )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_UNIX = re.compile(r"(?<!\d)(1\d{9})(?:\.?(\d{3}))?(?!\d)")
# In a query string an offset's plus sign arrives as a space.
_LOST_PLUS = re.compile(r"(T\d\d:\d\d:[\d.]+) (\d\d:?\d\d)$")


def parse_time(text: str, orders: Set[str] = ORDERS) -> datetime:
    """An ISO 8601, Unix or everyday time. Naive where the text gives no offset.

    `orders` is from `shared_orders`, for a date like 01/03/2026.
    """
    plain = _LOST_PLUS.sub(r"\1+\2", text.strip().upper())
    moment = _whole_time(plain) or _only(text, _readings(plain, _whole_time), orders)
    if moment is None:
        raise InputError(f"cannot read {text[:40]!r} as a time: write it like 2026-03-01T08:30:00Z")
    if not 1970 <= moment.year <= 2200:
        raise InputError(f"the time {text!r} is not between the years 1970 and 2200")
    return moment


def time_in_name(
    name: str, orders: Set[str] = ORDERS, near: datetime | None = None
) -> datetime | None:
    """The time that a camera wrote into a file's name, if any.

    Where `orders` leaves several readings, one that is within a day of `near` is taken.
    """
    if "ymd" in orders and (moment := _time_within(name)):
        return moment
    readings = _readings(name, _time_within)
    if near:
        close = {o for o, at in readings.items() if abs(at.timestamp() - near.timestamp()) < 86400}
        orders = orders & close or orders
    return _only(name, readings, orders) or _time_within(name)


def shared_orders(texts: Iterable[str]) -> Set[str]:
    """The orders of day, month and year that fit every date of one folder or table."""
    orders = set(ORDERS)
    for text in texts:
        fitting = _readings(text, _time_within).keys()
        if fitting - {"ymd"}:  # A date that is plainly year-first says nothing of the others.
            orders &= {*fitting, "ymd"} if _time_within(text) else fitting
    return orders or ORDERS


def to_utc(moment: datetime, zone: tzinfo) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def format_time(moment: datetime) -> str:
    """An aware time as UTC, with milliseconds only where it has them."""
    precision = "milliseconds" if moment.microsecond else "seconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def _whole_time(text: str) -> datetime | None:
    if _UNIX.fullmatch(text):
        return _from_unix(text)
    year_first = _YEAR_FIRST.fullmatch(text)
    try:
        # `fromisoformat` would read 11-14 as eleven o'clock at an offset of -14:00.
        if year_first and (":" not in text or year_first["half"]):
            return _from_year_first(year_first)
        return datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        return _time_within(text) if year_first else None


def _time_within(text: str) -> datetime | None:
    for match in _YEAR_FIRST.finditer(text):
        try:
            return _from_year_first(match)
        except ValueError:
            continue  # A serial number that only looks like a date.
    unix = _UNIX.search(text)
    return _from_unix(unix[0]) if unix else None


def _readings(text: str, read: Callable[[str], datetime | None]) -> dict[str, datetime]:
    return {order: at for order, spelt in respellings(text).items() if (at := read(spelt))}


def _only(text: str, readings: dict[str, datetime], orders: Set[str]) -> datetime | None:
    moments = {readings[order] for order in readings.keys() & orders or readings}
    if len(moments) > 1:
        days = " or ".join(sorted(f"{moment:%Y-%m-%d}" for moment in moments))
        raise AmbiguousDateError(
            f"the date in {text[:80]!r} could be {days}: write it as one of those"
        )
    return next(iter(moments), None)


def _from_year_first(match: re.Match[str]) -> datetime:
    hour = int(match["hour"])
    if match["half"] and hour <= 12:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    fraction = (match["fraction"] or match["millis"] or "0")[:3]
    offset = "Z" if match["utc"] else match["offset"] or ""
    return datetime.fromisoformat(
        f"{match['year']}-{match['month']}-{match['day']}"
        f"T{hour:02}:{match['minute']}:{match['second'] or '00'}.{fraction}{offset}"
    )


def _from_unix(digits: str) -> datetime:
    return datetime.fromtimestamp(int(digits.replace(".", "").ljust(13, "0")) / 1000, UTC)
