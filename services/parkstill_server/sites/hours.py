"""Weekly hours, written as in OpenStreetMap's `opening_hours`: `Mo-Fr 08:00-18:00; Sa 09:00-13:00`.

Only days of the week and times are read. There are no holidays, months or comments.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from parkstill_server.base import clock

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES
_FROM_MONDAY = 3 * _DAY_MINUTES  # 1970 began on a Thursday.
_RULE = re.compile(r"(?P<days>[a-z, -]*?) ?(?P<times>off|closed|\d[\d:., -]*)?")
_SPAN = re.compile(r"([01]?\d|2[0-3])(?:[:.]([0-5]\d))?-([01]?\d|2[0-4])(?:[:.]([0-5]\d))?")

type Span = tuple[int, int]
"""From and until, in minutes after a local midnight. It may end on the next day."""


@dataclass(frozen=True)
class WeeklyHours:
    days: tuple[tuple[Span, ...], ...]
    """The spans that begin on each day, from Monday."""

    def __str__(self) -> str:
        if all(spans == ((0, _DAY_MINUTES),) for spans in self.days):
            return "24/7"
        rules = []
        for spans in filter(None, dict.fromkeys(self.days)):
            days = "".join(str(n) if each == spans else " " for n, each in enumerate(self.days))
            times = ",".join(f"{_clock_time(start)}-{_clock_time(end)}" for start, end in spans)
            rules.append(f"{','.join(map(_day_run, days.split()))} {times}")
        return "; ".join(rules) or "off"

    def minutes(self) -> NDArray[np.bool_]:
        """Tells, for each minute of the week from Monday's first, whether it is within."""
        within = np.zeros(_WEEK_MINUTES, bool)
        for day, spans in enumerate(self.days):
            for start, end in spans:
                within[(day * _DAY_MINUTES + np.arange(start, end)) % _WEEK_MINUTES] = True
        return within

    def include(self, local: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Tells which of some local times are within. Each is an instant plus its zone's offset."""
        return self.minutes()[(local // clock.MINUTE + _FROM_MONDAY) % _WEEK_MINUTES]


@lru_cache(maxsize=1024)
def parse_hours(text: str) -> WeeklyHours:
    """Reads weekly hours. A later rule replaces what an earlier one said of its days."""
    plain = " ".join(text.lower().replace("\N{EN DASH}", "-").split())
    plain = re.sub(r" ?([-,;]) ?", r"\1", plain).replace("24/7", "00:00-24:00")
    days: list[tuple[Span, ...]] = [()] * 7
    for rule in plain.strip(";").split(";"):
        match = _RULE.fullmatch(rule)
        if not rule or not match:
            raise _unreadable(rule)
        times = match["times"] or "00:00-24:00"
        spans = () if times.isalpha() else tuple(sorted(set(map(_span, times.split(",")))))
        for day in _days(match["days"] or "mo-su"):
            days[day] = spans
    return WeeklyHours(tuple(days))


def _days(text: str) -> list[int]:
    days = []
    for run in text.split(","):
        first, last = map(_day, run.split("-", 1) if "-" in run else (run, run))
        days += [(first + n) % 7 for n in range((last - first) % 7 + 1)]
    return days


def _day(text: str) -> int:
    for number, name in enumerate(DAYS):
        if len(text) >= 2 and name.startswith(text):
            return number
    raise _unreadable(text)


def _span(text: str) -> Span:
    if not (match := _SPAN.fullmatch(text)):
        raise _unreadable(text)
    start, end = (int(match[n]) * 60 + int(match[n + 1] or 0) for n in (1, 3))
    if end > _DAY_MINUTES:
        raise _unreadable(text)
    return start, end if end > start else end + _DAY_MINUTES


def _unreadable(part: str) -> ValueError:
    return ValueError(
        f"cannot read {part[:40]!r}: write hours like Mo-Fr 08:00-18:00; Sa 09:00-13:00, or 24/7"
    )


def _clock_time(minutes: int) -> str:
    hour, minute = divmod(minutes - _DAY_MINUTES * (minutes > _DAY_MINUTES), 60)
    return f"{hour:02}:{minute:02}"


def _day_run(numbers: str) -> str:
    first, last = (DAYS[int(numbers[end])][:2].title() for end in (0, -1))
    return first if first == last else f"{first}-{last}"


Hours = Annotated[
    str,
    Field(max_length=500, examples=["Mo-Fr 08:00-18:00; Sa 09:00-13:00"]),
    AfterValidator(lambda text: str(parse_hours(text))),
]
"""Weekly hours in the lot's local time, kept in one spelling."""
