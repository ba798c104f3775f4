"""A spreadsheet's row as it is sent, and its cells as people write them."""

import re
from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from parkstill_core.errors import InputError
from parkstill_core.text.tables import without_decimals
from parkstill_server.rollout.columns import MAX_CELL_CHARACTERS, SENT

_FORMULA_ERROR = re.compile(r"#(N/A|REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|SPILL!)")
_LENGTH_OF_TIME = re.compile(
    r"(?:(?P<hours>\d{1,4}(?:[.,]\d{1,4})?) ?(?:h|hrs?|hours?))? ?"
    r"(?:(?P<minutes>\d{1,5}) ?(?P<unit>m|mins?|minutes?)?)?"
)
# A smaller bare number is likelier to be hours.
_FEWEST_BARE_MINUTES = 10


class SheetRow(BaseModel):
    row: int = Field(ge=1, lt=2**31, description="Its number in the spreadsheet, for messages.")
    cells: dict[str, Annotated[str, Field(max_length=MAX_CELL_CHARACTERS)]] = Field(
        examples=[{"lot": "Station square", "timezone": "Europe/Rome", "camera": "Gate"}]
    )
    has_source: bool = Field(default=True, description="False for a camera that pushes by itself.")

    @field_validator("cells")
    @classmethod
    def _are_known_and_filled(cls, cells: dict[str, str]) -> dict[str, str]:
        if unknown := cells.keys() - SENT.keys():
            raise ValueError(f"unknown column {min(unknown)[:80]!r}: it takes {', '.join(SENT)}")
        spaced = {column: " ".join(cell.split()) for column, cell in cells.items()}
        return {column: cell for column, cell in spaced.items() if cell}

    def value(self, column: str) -> object:
        """Reads a filled cell into what the API takes. Checking that is left to the API's types."""
        try:
            if _FORMULA_ERROR.fullmatch(cell := self.cells[column]):
                raise InputError(f"its formula gives {cell}")
            return _READERS.get(column, str)(cell)
        except InputError as error:
            raise InputError(f"{label_of(column)}: {error}") from error

    def text(self, column: str) -> str:
        return without_decimals(str(self.value(column))) if column in self.cells else ""


def label_of(column: str) -> str:
    special = {"timezone": "time zone", "time_limit_minutes": "time limit"}
    return special.get(column, column.replace("_", " "))


def _degrees(cell: str) -> str:
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").removesuffix("°")


def _placement(cell: str) -> str:
    if match := re.fullmatch(r"(on|off)(?:[ _-]?street)?", cell.lower()):
        return f"{match[1]}_street"
    raise InputError("write on-street or off-street")


def _minutes(cell: str) -> int:
    text = re.sub(r"^(\d+):(\d\d)(:00)?$", r"\1 h \2", without_decimals(cell.lower()))
    if not (match := _LENGTH_OF_TIME.fullmatch(text)):
        raise InputError("write it like 2 h or 90 min")
    minutes = int(match["minutes"] or 0)
    if not (match["hours"] or match["unit"]) and minutes < _FEWEST_BARE_MINUTES:
        raise InputError(f"write {minutes} h or {minutes} min, or leave it empty for no limit")
    return round(60 * float((match["hours"] or "0").replace(",", "."))) + minutes


_READERS: dict[str, Callable[[str], object]] = {
    "timezone": lambda cell: cell.replace(" ", "_"),
    "latitude": _degrees,
    "longitude": _degrees,
    "placement": _placement,
    "time_limit_minutes": _minutes,
    "days": without_decimals,
}
