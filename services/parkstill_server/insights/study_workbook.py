"""A study as an XLSX workbook, with a sheet for each of its tables."""

import io
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from openpyxl import Workbook
from openpyxl.cell import Cell, WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter

from parkstill_server.base.fields import Rows
from parkstill_server.insights.study import Study
from parkstill_server.sites.hours import DAYS

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_TITLES = {
    "area": "Lot or area",
    "coverage": "Seen",
    "closed_share": "Closed",
    "occupancy_rate": "Occupancy",
    "hours_known": "Hours judged",
    "peak_rate": "Peak",
    "peak_at": "Peak at",
    "complete": "Complete stays",
    "sessions": "Complete stays",
    "over_two_days": "Stays over two days",
    "mean_minutes": "Mean stay (min)",
    "median_minutes": "Median stay (min)",
    "p90_minutes": "90% stay at most (min)",
    "charging_turnover": "Turnover in charging hours",
    "judged": "Stays judged",
    "time_limit_minutes": "Time limit (min)",
}
_SHARES = {"occupancy_rate", "coverage", "closed_share", "peak_rate", "overstay_rate"}
_TIMES = {"start", "end", "peak_at"}
_TEXTS = {"area", "lot", "name", "district"}
_SHEETS = {
    "lots": "Lots",
    "districts": "Districts",
    "days": "Days",
    "hours": "Hours of the day",
    "week": "Typical week",
    "bins": "Stays",
}
_HEADING_FILL = PatternFill("solid", fgColor="1F3A5F")


def workbook_of(study: Study) -> bytes:
    """Writes the study. With a second period, its rows follow the first's on each sheet."""
    book = Workbook(write_only=True)
    given = (study["period"], study["against"])
    periods: dict[str, Mapping[str, Any]] = {
        name: period for name, period in zip(("Studied", "Compared"), given, strict=True) if period
    }
    area = {"area": study["area"]["name"]}
    summary = [
        {"period": name, **area, "start": period["start"], "end": period["end"], **period["whole"]}
        for name, period in periods.items()
    ]
    _write_summary(book, study, summary)
    for key, title in _SHEETS.items():
        where = {} if key in ("lots", "districts") else area
        rows = [
            {"period": name, **where, **row} for name, each in periods.items() for row in each[key]
        ]
        if rows:
            _write_table(book, study, title, rows)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _write_summary(book: Workbook, study: Study, periods: Rows) -> None:
    sheet = book.create_sheet("Summary")
    for letter, width in zip("ABC", (34, 26, 26), strict=True):
        sheet.column_dimensions[letter].width = width
    title = _cell(sheet, "", f"Parking study: {study['area']['name']}")
    title.font = Font(bold=True, size=14)
    sheet.append([title])
    sheet.append([f"Local times are in {study['timezone']}. A period's end is not part of it."])
    sheet.append([])
    columns = (_cells(sheet, study, period) for period in periods)
    for n, (heading, *cells) in enumerate(zip(_headings(study, periods[0]), *columns, strict=True)):
        for cell in cells:
            cell.alignment = Alignment(horizontal="right")
        sheet.append(
            [heading, *cells] if n else _heading_row(sheet, ["Period", *(c.value for c in cells)])
        )
    sheet.append([])
    for note in study["notes"]:
        sheet.append([note])


def _write_table(book: Workbook, study: Study, title: str, rows: Rows) -> None:
    sheet = book.create_sheet(title)
    headings = _headings(study, rows[0])
    wide = [name in _TIMES | _TEXTS for name in rows[0] for _ in range(1 + (name in _TIMES))]
    for number, is_wide in enumerate(wide, 1):
        sheet.column_dimensions[get_column_letter(number)].width = 22 if is_wide else 13
    sheet.freeze_panes = "C2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{len(rows) + 1}"
    sheet.append(_heading_row(sheet, headings))
    for row in rows:
        sheet.append(_cells(sheet, study, row))


def _headings(study: Study, names: Iterable[str]) -> list[str]:
    titles = _TITLES | {"hours_above": f"Hours above {study['threshold'] * 100:g}%"}
    headings = []
    for name in names:
        title = titles.get(name, name.replace("_", " ").capitalize())
        headings += [f"{title} (local)", f"{title} (UTC)"] if name in _TIMES else [title]
    return headings


def _heading_row(sheet: Any, headings: Sequence[object]) -> list[Cell]:
    cells = [_cell(sheet, "", heading) for heading in headings]
    for cell in cells:
        cell.font, cell.fill = Font(bold=True, color="FFFFFF"), _HEADING_FILL
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    return cells


def _cells(sheet: Any, study: Study, row: Mapping[str, Any]) -> list[Cell]:
    cells = []
    for name, value in row.items():
        if name in _TIMES:
            local = value and value.astimezone(ZoneInfo(study["timezone"]))
            cells += [_cell(sheet, name, at and at.replace(tzinfo=None)) for at in (local, value)]
        else:
            cells.append(_cell(sheet, name, DAYS[value - 1] if name == "weekday" else value))
    return cells


def _cell(sheet: Any, name: str, value: Any) -> Cell:
    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", value))
        cell.data_type = "s"  # openpyxl would take a name that starts with = for a formula.
        return cell
    cell = WriteOnlyCell(sheet, value)
    if isinstance(value, date):
        cell.number_format = "yyyy-mm-dd hh:mm" if isinstance(value, datetime) else "yyyy-mm-dd"
    elif name in _SHARES:
        cell.number_format = "0.0%"
    return cell
