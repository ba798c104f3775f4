"""Reading and writing moments. A time with no offset is the camera's local time."""

import re
from datetime import UTC, datetime, tzinfo

from parkstill_core.errors import InputError

_YEAR_FIRST = re.compile(
    r"""
    (?<!\d) (?P<year>(?:19|20)\d\d) [-_./]? (?P<month>\d\d) [-_./]? (?P<day>\d\d)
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


def parse_time(text: str) -> datetime:
    """An ISO 8601, year-first or Unix time. Naive where the text gives no offset."""
    plain = _LOST_PLUS.sub(r"\1+\2", text.strip().upper())
    if _UNIX.fullmatch(plain):
        return _from_unix(plain)
    year_first = _YEAR_FIRST.fullmatch(plain)
    try:
        # `fromisoformat` would read 11-14 as eleven o'clock at an offset of -14:00.
        if year_first and (":" not in plain or year_first["half"]):
            moment = _from_year_first(year_first)
        else:
            moment = datetime.fromisoformat(plain.replace("/", "-").replace(" UTC", "Z"))
    except ValueError as error:
        found = year_first and time_in_name(plain)
        if not found:
            raise InputError(
                f"cannot read {text[:40]!r} as a time: write it like 2026-03-01T08:30:00Z"
            ) from error
        moment = found
    if not 1970 <= moment.year <= 2200:
        raise InputError(f"the time {text!r} is not between the years 1970 and 2200")
    return moment


def time_in_name(name: str) -> datetime | None:
    """The time that a camera wrote into a file's name, if any."""
    for match in _YEAR_FIRST.finditer(name):
        try:
            return _from_year_first(match)
        except ValueError:
            continue  # A serial number that only looks like a date.
    unix = _UNIX.search(name)
    return _from_unix(unix[0]) if unix else None


def to_utc(moment: datetime, zone: tzinfo) -> datetime:
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def format_time(moment: datetime) -> str:
    """An aware time as UTC, with milliseconds only where it has them."""
    precision = "milliseconds" if moment.microsecond else "seconds"
    return moment.astimezone(UTC).isoformat(timespec=precision).replace("+00:00", "Z")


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
