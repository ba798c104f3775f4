"""CSV as people save it, and CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence

from parkstill_core.errors import TableError

_MAX_TITLE_LINES = 10
_MAX_HEADER_CHARACTERS = 65_536
_WHOLE_NUMBER = re.compile(r"^([0-9]+)[.,]0+$")
_FORMULA = re.compile(r"[=@\t\r]|[-+](?![\d.]*$)")


def read_table(
    data: bytes,
    required: Sequence[str],
    optional: Sequence[str] = (),
    other_names: Mapping[str, Sequence[str]] | None = None,
) -> Iterator[tuple[int, list[str]]]:
    """Each row's line number and its cells, in the order of `required` and then `optional`.

    The separator, the columns' order and case, a title above the header and empty rows make no
    difference. An optional column that is absent gives empty cells. A column that is not there
    under its own name is the first that is of its `other_names`.
    """
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")
        header_line, separator, names = _find_header(lines, required, other_names or {})
        wanted = [*required, *optional]
        if repeated := [name for name in wanted if names.count(name) > 1]:
            raise TableError(f"the header has the column {repeated[0]} twice")
        columns = [names.index(name) if name in names else None for name in wanted]
        width = 1 + max(names.index(name) for name in required)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        for row in reader:
            if not "".join(row).strip():
                continue
            line = header_line + reader.line_num
            if len(row) < width:
                raise TableError(f"line {line} has {len(row)} of the {len(names)} columns")
            yield line, ["" if at is None or at >= len(row) else row[at].strip() for at in columns]
    except UnicodeDecodeError as error:
        raise TableError("the CSV is not UTF-8 text: save it as UTF-8") from error
    except csv.Error as error:
        raise TableError(f"not valid CSV: {error}") from error


def without_decimals(cell: str) -> str:
    """Undoes a spreadsheet's turning of the id 12 into 12.0."""
    return _WHOLE_NUMBER.sub(r"\1", cell)


def as_text(cell: str) -> str:
    """The cell, marked as text if a spreadsheet would run it as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _find_header(
    lines: io.TextIOWrapper, required: Sequence[str], other_names: Mapping[str, Sequence[str]]
) -> tuple[int, str, list[str]]:
    for number in range(1, _MAX_TITLE_LINES + 2):
        line = lines.readline(_MAX_HEADER_CHARACTERS)
        if len(line) == _MAX_HEADER_CHARACTERS:
            raise TableError(
                f"line {number} is too long for a header: {len(line):,} characters or more"
            )
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [cell.strip().lower().replace(" ", "_").replace("-", "_") for cell in cells]
            for name, others in other_names.items():
                found = next((each for each in (name, *others) if each in names), name)
                names = [name if each == found else each for each in names]
            if all(name in names for name in required):
                return number, separator, names
    raise TableError(f"the CSV has no header row with the columns {','.join(required)}")
