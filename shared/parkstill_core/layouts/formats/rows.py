"""Text with a space on each line: corners or a box, with or without an id, and YOLO's labels."""

import csv
import re
from itertools import chain, repeat
from typing import NamedTuple

from parkstill_core.errors import LayoutError, NotALayoutError, TooLargeError
from parkstill_core.layouts.formats.drawing import Drawing, in_fractions, named, tally, turned_box
from parkstill_core.layouts.formats.shapes import Shape, name_of, number_of, outlines_of, shape_of
from parkstill_core.text.tables import without_decimals

MAX_CHARACTERS = 2 * 2**20
MAX_LINES = 20_000
_MAX_TITLE_LINES = 10
_BRACKETS = str.maketrans("()[]", "    ")
_WITH_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+([eE][-+]?[0-9]+)?")
_BOTH_PARTS = re.compile(r"[-+]?[0-9.]+,[-+]?[0-9.]+")
_THREE_DECIMALS = re.compile(r"[0-9]+\.[0-9]{3}")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\.[0-9]{3}")
_NAME_THE_COLUMNS = "add a header such as id,x1,y1,x2,y2,x3,y3,x4,y4 or id,x,y,w,h"


class _Row(NamedTuple):
    line: int
    cells: list[str]


def read_rows(text: str) -> Drawing:
    lines = text[: MAX_CHARACTERS + 1].splitlines()
    if len(text) > MAX_CHARACTERS or len(lines) > MAX_LINES:
        raise TooLargeError(f"rows of numbers may fill at most {MAX_LINES:,} lines and 2 MB")
    rows = [_Row(number, _cells(line, number)) for number, line in enumerate(lines, 1)]
    rows = [row for row in rows if any(row.cells) and not _is_comment(lines[row.line - 1], row)]
    counts = [sum(number_of(cell) is not None for cell in row.cells) for row in rows]
    start = next((at for at, count in enumerate(counts[: _MAX_TITLE_LINES + 2]) if count > 3), None)
    if start is None:
        raise NotALayoutError("it holds no spaces: no line starts a list of corners or boxes")
    titles, rows = rows[:start], rows[start:]
    notes = [
        f"Took line {row.line} for a title, since it has too few numbers for a space."
        for row, count in zip(titles, counts, strict=False)
        if count > 1
    ]
    _refuse_thousands(rows)
    if titles and shape_of(dict.fromkeys(titles[-1].cells, 0)):
        rows = [_under(lines[titles[-1].line - 1], lines[row.line - 1], row) for row in rows]
        return _by_header(titles[-1].cells, rows)._replace(notes=notes)
    if titles and {"x1", "y1"} <= {cell.lower() for cell in titles[-1].cells}:
        raise LayoutError(f"the header lacks a corner's x or y: {_NAME_THE_COLUMNS}")
    drawing = _by_position(rows)
    return drawing._replace(notes=[*notes, *drawing.notes])


def _is_comment(line: str, row: _Row) -> bool:
    """`#7` may be an id, and `# x,y,w,h` a header."""
    is_marked = re.match(r"\s*(#(?![0-9])|//)", line)
    if is_marked and shape_of(dict.fromkeys(row.cells, 0)):
        row.cells[:] = [cell for cell in row.cells if cell != "#"]
        return False
    return bool(is_marked)


def _cells(line: str, number: int) -> list[str]:
    has_brackets = line != (line := line.translate(_BRACKETS))
    separator = next((each for each in ";\t|" if each in line), None)
    # A comma between spaces' cells is a decimal one, or parts a corner's x from its y.
    words = [
        word for word in line.split() if _WITH_COMMA.fullmatch(word) or _BOTH_PARTS.fullmatch(word)
    ]
    if has_brackets and not separator and '"' not in line:
        return line.replace(",", " ").split()
    return _split(line, separator or ("," if "," in line and len(words) < 2 else " "), number)


def _under(header: str, line: str, row: _Row) -> _Row:
    """Parts a line as its header is parted, so that a name may hold brackets or a separator."""
    separator = next((each for each in ";\t|," if each in header), None)
    if not separator or line.count(separator) < header.count(separator):
        return row
    cells = _split(line, separator, row.line)
    bare = (cell.strip("()[] ") for cell in cells)
    pairs = zip(cells, bare, strict=True)
    return _Row(row.line, [cell if number_of(core) is None else core for cell, core in pairs])


def _split(line: str, separator: str, number: int) -> list[str]:
    try:
        read = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise LayoutError(f"line {number} is not valid CSV: {error}") from error
    cells = [cell.strip() for cell in read]
    while cells and not cells[-1]:
        cells.pop()
    if _has_pairs(cells, number):
        parts = (cell.split(",") if _BOTH_PARTS.fullmatch(cell) else [cell] for cell in cells)
        return [each for part in parts for each in part]
    return [cell.replace(",", ".") if _WITH_COMMA.fullmatch(cell) else cell for cell in cells]


def _has_pairs(cells: list[str], line: int) -> bool:
    """Whether `10,20` in this row is a corner, and not a number with a decimal comma."""
    pairs = [cell for cell in cells if _BOTH_PARTS.fullmatch(cell)]
    if not pairs or any(number_of(cell) is not None for cell in cells[1:]):
        return False
    if all(re.fullmatch(r"-?[01],[0-9]+|[0-9]+,0+", cell) for cell in pairs):
        return False
    if len(pairs) < 8 or any("." in cell for cell in pairs):
        return True
    raise LayoutError(
        f"line {line}: {pairs[0][:40]!r} may be a corner or one number: write decimals with a "
        "point, and part all numbers with one separator"
    )


def _refuse_thousands(rows: list[_Row]) -> None:
    cells = [(row.line, cell) for row in rows for cell in row.cells]
    odd = [(line, cell) for line, cell in cells if _THREE_DECIMALS.fullmatch(cell)]
    if odd and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in odd):
        line, cell = odd[0]
        if any((number_of(each) or 0) > 99 for _, each in cells):
            raise LayoutError(f"line {line}: write {cell!r} as a plain number of pixels, like 1240")


def _by_header(header: list[str], rows: list[_Row]) -> Drawing:
    names, shapes = [], []
    for line, cells in rows:
        if any(number_of(cell) is not None for cell in cells[len(header) :]):
            raise LayoutError(
                f"line {line} has a number past the last heading: "
                "name its column, or quote any cell that holds the separator"
            )
        record = dict(zip(header, chain(cells, repeat("")), strict=False))
        if not (shape := shape_of(record)):
            odd = {key: cell[:40] for key, cell in record.items() if number_of(cell) is None}
            raise LayoutError(
                f"line {line} lacks a plain number, like 1240.5, in a column that needs one: "
                f"it has {str(odd)[:200]}"
            )
        names.append(without_decimals(name_of(record) or ""))
        shapes.append(shape)
    return Drawing(named(names, outlines_of(shapes)))


def _by_position(rows: list[_Row]) -> Drawing:
    # A spreadsheet may have a column that is empty in every row.
    used = {at for row in rows for at, cell in enumerate(row.cells) if cell}
    rows = [_Row(line, [c for at, c in enumerate(cells) if at in used]) for line, cells in rows]
    labels, values = zip(*map(_label_and_numbers, rows), strict=True)
    are_fractions = in_fractions([[(each, 0) for each in numbers[1:]] for numbers in values])
    # YOLO starts with a class, and a detector's ends with a confidence.
    is_yolo = are_fractions and not any(labels) and all(row[0].is_integer() for row in values)
    if not is_yolo:
        _refuse_unclear_columns(labels, values)
    names: list[str] = []
    shapes: list[Shape] = []
    for row, label, numbers in zip(rows, labels, values, strict=True):
        if is_yolo or (len(numbers) % 2 and len(numbers) > 3):
            label, numbers = f"{label} {without_decimals(row.cells[-len(numbers)])}", numbers[1:]
        numbers = numbers[: len(numbers) // 2 * 2]
        if not (shape := shape_of(numbers)):
            raise LayoutError(f"line {row.line} has too few numbers for a box or a polygon")
        if is_yolo and len(numbers) == 4:
            shape = turned_box(numbers[0], numbers[1], numbers[2], numbers[3], 0, digits=6)
        names.append(label.strip())
        shapes.append(shape)
    notes = []
    if is_yolo and (len(names) < 4 or len(set(names)) < len(names)):
        if len(set(names)) > 1:
            notes.append(f"Took every class as a space: {tally(names)}.")
        names = [""] * len(names)
    return Drawing(named(names, outlines_of(shapes)), notes=notes)


def _label_and_numbers(row: _Row) -> tuple[str, list[float]]:
    words, numbers = list[str](), list[float]()
    for cell in row.cells:
        if (number := number_of(cell)) is not None:
            numbers.append(number)
        elif numbers:
            raise LayoutError(
                f"line {row.line}: {cell[:40]!r} is not a number. Only an id may stand before "
                f"the corners: for other columns, {_NAME_THE_COLUMNS}"
            )
        else:
            words.append(cell)
    if not numbers:
        raise LayoutError(f"line {row.line} has no numbers: remove it, or start it with #")
    return " ".join(words).strip(": "), numbers


def _refuse_unclear_columns(labels: tuple[str, ...], rows: tuple[list[float], ...]) -> None:
    """An id, a class or a status that was taken for a coordinate would bend every space."""

    def is_no_coordinate(column: list[float]) -> bool:
        counts_up = column == [column[0] + step for step in range(len(column))]
        return len(column) > 2 and (counts_up or set(column) <= {0, 1})

    widths = {len(row) for row in rows}
    first, last = [row[0] for row in rows], [row[-1] for row in rows]
    if len({width % 2 for width in widths}) > 1:
        problem = "some lines have an odd count of numbers, and some an even one"
    elif widths == {6}:
        problem = "six numbers may be a triangle, or a box with two more columns"
    elif is_no_coordinate(last) or (min(widths) % 2 == 0 and is_no_coordinate(first)):
        problem = "its first or last column looks like an id or a status, not a coordinate"
    elif widths == {5} and not any(labels) and len(set(first)) < len(first):
        problem = "after a class, a box in pixels may start with its corner or its centre"
    else:
        return
    raise LayoutError(f"{problem}: {_NAME_THE_COLUMNS}")
