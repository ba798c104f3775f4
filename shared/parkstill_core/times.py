"""Reading and writing moments. A time with no offset is the camera's local time."""

import re
from datetime import UTC, datetime, tzinfo

from parkstill_core.errors import InputError

_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)(?:[-_T ]+|[ _]at[ _])?"
    r"(\d\d)[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d)(?:[-_.]?(\d{3})\d{0,3})?)?(?!\d)"
    r"(Z|\+\d\d:?\d\d(?!\d))?"
)
_UNIX = re.compile(r"(?<!\d)(1\d{9})(?:\.?(\d{3}))?(?!\d)")
# In a query string an offset's plus sign arrives as a space.
_LOST_PLUS = re.compile(r"(T\d\d:\d\d:[\d.]+) (\d\d:?\d\d)$")


def parse_time(text: str) -> datetime:
    """An ISO 8601, year-first or Unix time. Naive where the text gives no offset."""
    text = _LOST_PLUS.sub(r"\1+\2", text.strip().upper())
    try:
        if _UNIX.fullmatch(text):
            return _from_unix(text)
        moment = datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
    except ValueError as error:
        found = _YEAR_FIRST.fullmatch(text) and time_in_name(text)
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
        year, month, day, hour, minute, second, millis, offset = match.groups()
        try:
            return datetime.fromisoformat(
                f"{year}-{month}-{day}T{hour}:{minute}:{second or '00'}.{millis or 0}{offset or ''}"
            )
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


def _from_unix(digits: str) -> datetime:
    return datetime.fromtimestamp(int(digits.replace(".", "").ljust(13, "0")) / 1000, UTC)
