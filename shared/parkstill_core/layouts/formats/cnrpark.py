"""CNRPark's slot tables: `SlotId,X,Y,W,H`."""

import re

from parkstill_core.errors import TableError
from parkstill_core.layouts.formats.drawing import Drawing, box_corners
from parkstill_core.text.tables import read_table, without_decimals

# The published tables are in the sensor's pixels, and not in those of the published frames.
SENSOR_WH = (2592, 1944)
_FULL_HD = (1920, 1080)
_BOX = ("x", "y", "w", "h")
_ID_COLUMNS = ("slotid", "slot_id", "id")
_PIXELS = re.compile(r"[-+]?[0-9]{1,6}([.,][0-9]*)?([eE][-+]?0*[0-9])?")
_FRACTION = re.compile(r"0?[.,][0-9]+")
_MAYBE_THOUSANDS = re.compile(r"[1-9][.,][0-9]{3}")


def is_slot_table(data: bytes) -> bool:
    """Whether its header has the box's columns, and its first row an id."""
    try:
        _, cells = next(read_table(data, _BOX, _ID_COLUMNS))
    except TableError, StopIteration:
        return False
    return any(cells[len(_BOX) :]) and not all(_FRACTION.fullmatch(cell) for cell in cells[2:4])


def read_slot_table(data: bytes) -> Drawing:
    outlines = []
    for line, cells in read_table(data, _BOX, _ID_COLUMNS):
        box, ids = cells[: len(_BOX)], cells[len(_BOX) :]
        if not any(ids):
            raise TableError(f"line {line} has no SlotId")
        slot = without_decimals(next(filter(None, ids)))
        outlines.append((slot, box_corners(*(_pixels(cell, line) for cell in box))))
    # A table that would fit a common camera's picture may have been drawn on one.
    is_large = any(x > _FULL_HD[0] or y > _FULL_HD[1] for _, box in outlines for x, y in box)
    return Drawing(outlines, usual_wh=SENSOR_WH if is_large else None)


def _pixels(cell: str, line: int) -> float:
    if _MAYBE_THOUSANDS.fullmatch(cell) or not _PIXELS.fullmatch(cell):
        raise TableError(f"line {line}: write {cell[:40]!r} as a plain number of pixels, like 1240")
    return float(cell.replace(",", "."))
