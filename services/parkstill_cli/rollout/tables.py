"""From a CSV or XLSX file to rows of text. The dashboard's `rollout/tables.js` does the same."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from itertools import islice

from parkstill_core.errors import TableError, TooLargeError

MAX_BYTES = 4 * 2**20
MAX_UNPACKED_BYTES = 10 * 2**20
MAX_COLUMNS = 100
_LAST_EXCEL_ROW = 2**20

type Row = tuple[int, list[str]]
"""A row that is not empty, after its number in the spreadsheet."""


def tables_in(data: bytes) -> list[Iterator[Row]]:
    """Returns each table that the file may be: its visible sheets, or one for each separator."""
    if len(data) > MAX_BYTES:
        raise TooLargeError(f"the file is too large: over {MAX_BYTES // 2**20} MB")
    if data.startswith(b"PK\x03\x04"):
        return [iter(sheet) for sheet in _sheets(data)]
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise TableError("save the file as XLSX with no password, or as CSV UTF-8") from error
    return [_csv_rows(text, separator) for separator in ",;\t|"]


def _csv_rows(text: str, separator: str) -> Iterator[Row]:
    lines, number = io.StringIO(text, newline=""), 0
    try:
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(reader, 1):
            if "".join(cells).strip():
                yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise TableError(f"row {number + 1} has a quotation mark out of place") from error


def _sheets(data: bytes) -> list[list[Row]]:
    import openpyxl  # Here, since it is slow to import.

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise TooLargeError(
                f"the file is too large: over {MAX_UNPACKED_BYTES // 2**20} MB unpacked"
            )
        with warnings.catch_warnings(action="ignore"):  # About styles that it would not save.
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            # Both ends are given, since the size that a sheet states is often wrong.
            return [
                _filled(sheet.iter_rows(1, _LAST_EXCEL_ROW, 1, MAX_COLUMNS, values_only=True))
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            ]
    except TooLargeError:
        raise
    except Exception as error:  # Damage surfaces as almost any type of error.
        raise TableError("the file is damaged, or is not XLSX: save it as XLSX or CSV") from error


def _filled(rows: Iterable[tuple[object, ...]]) -> list[Row]:
    numbered = enumerate(islice(rows, _LAST_EXCEL_ROW), 1)
    texts = ((n, list(map(_text, row))) for n, row in numbered if row.count(None) < len(row))
    return [(number, cells) for number, cells in texts if any(cells)]


def _text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).upper()
        case float() if value.is_integer():
            return str(int(value))
        case time():
            return f"{value.hour}:{value.minute:02}"
        case timedelta():
            return "{}:{:02}".format(*divmod(round(value.total_seconds() / 60), 60))
        case date():
            return f"{value:%Y-%m-%d}"
    return str(value).strip()
