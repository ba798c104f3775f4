"""Time inside the server: whole milliseconds since 1970, which sort and add alike everywhere."""

import time
from datetime import UTC, datetime, timedelta

from parkstill_core.errors import InputError
from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import MAX_CLOCK_AHEAD

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


def now() -> int:
    return time.time_ns() // 1_000_000


def span(duration: timedelta) -> int:
    return duration // _MILLISECOND


def instant(moment: datetime) -> int:
    return span(moment - _EPOCH)


def moment(at: int) -> datetime:
    return _EPOCH + at * _MILLISECOND


def refuse_future(at: int) -> None:
    """Raises for a time that lies in the future.

    A wrong clock must neither close a day nor hold a status until its time comes.
    """
    if at > now() + span(MAX_CLOCK_AHEAD):
        raise InputError(
            f"{format_time(moment(at))} is in the future: check the device's clock and time zone"
        )
