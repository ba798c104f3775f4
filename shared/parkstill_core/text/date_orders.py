"""Dates whose year, month and day may come in any order."""

import re

ORDERS = frozenset({"ymd", "dmy", "mdy"})

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?<![a-z])(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sept?|oct(?:ober)?|(?:sept|nov|dec)ember|nov|dec)(?![a-z])"
)
_PART = rf"(\d\d?|{_MONTH})(?:st|nd|rd|th)?"
_YEAR = r"((?:19|20)\d\d)"
_GAP = r"(?:[-_/ ]|[.,]\ ?)"
_DATE = re.compile(
    rf"""
    (?: (?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}} ,?\  )? (?<!\d)
    (?: {_YEAR} {_GAP} {_PART} {_GAP} (\d\d?) (?!\d)
      | {_PART} {_GAP} {_PART} {_GAP} {_YEAR} (?!\d)
      | (\d\d) (\d\d|{_MONTH}) {_YEAR}
      # A short year is told from other numbers only by a separator that the three parts share.
      | {_PART} (?: (?=-\w+-) | (?=/\w+/) | (?=\.\w+\.) ) . {_PART} . (\d\d) (?![-./\d])
    ) ,?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def respellings(text: str) -> dict[str, str]:
    """For each order that the text's first date could be in, the text with it as 2026-03-01."""
    match = _DATE.search(text)
    if match is None:
        return {}
    parts = [part.lower() for part in match.groups() if part]
    year_digits = 4 if any(part.isdecimal() and len(part) == 4 for part in parts) else 2
    spelt = {}
    for order in ORDERS:
        year, month, day = (parts[order.index(field)] for field in "ymd")
        if year.isdecimal() and len(year) == year_digits and day.isdecimal():
            number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
            date = f"{year if year_digits == 4 else '20' + year}-{number:02}-{day:0>2}"
            spelt[order] = text[: match.start()] + date + text[match.end() :]
    return spelt
