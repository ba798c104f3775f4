"""Parts a spreadsheet into what is sent to the server and what stays here.

The dashboard's `rollout/sheet.js` does the same. No message quotes a cell, since any may be a
password.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import quote

from parkstill_cli.rollout.tables import Row, tables_in
from parkstill_core.errors import InputError, TableError, TooLargeError
from parkstill_server.rollout import columns

_MAX_TITLE_ROWS = 20
_PASSWORD_MARK = "{password}"
_ADDRESS = re.compile(r"(?P<scheme>(?:https?|rtsps?)://)(?:(?P<login>[^/]*)@)?(?P<rest>.+)", re.I)
_PATH = re.compile(r"[/~.\\]|[A-Za-z]:\\")


@dataclass
class Sheet:
    rows: list[dict[str, object]] = field(default_factory=list)
    """As the API takes them."""
    sources: dict[int, dict[str, str]] = field(default_factory=dict)
    """By row: the `source` and any `source_password`, for the site's file."""
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The rows that are too doubtful to send."""
    unused: list[str] = field(default_factory=list)
    """The headings that mean nothing to an import."""


def read_sheet(data: bytes) -> Sheet:
    found = [(header, table) for table in tables_in(data) if (header := _find_header(table))]
    if not found:
        raise TableError("no row has the headings: Lot, and others such as Camera and Source")
    if len(found) > 1:
        raise TableError("several sheets have the headings: put all rows on one, or hide the rest")
    [(header, table)] = found
    names = list(map(_column, header))
    if twice := [name for name in dict.fromkeys(names) if name and names.count(name) > 1]:
        raise TableError(f"two headings mean {twice[0].replace('_', ' ')}: rename one")
    sheet = Sheet(unused=[cell for cell in header if cell and not _column(cell)])
    for count, (number, cells) in enumerate(table, 1):
        if count > columns.MAX_ROWS:
            raise TooLargeError(f"the file has over {columns.MAX_ROWS:,} rows: split it")
        if cells != header:
            try:
                _add_row(sheet, number, names, cells)
            except InputError as error:
                sheet.problems.append((number, str(error)))
    if not (sheet.rows or sheet.problems):
        raise TableError("the file has no row under its headings")
    return sheet


def _column(heading: str) -> str | None:
    return columns.HEADINGS.get(re.sub(r"[\W_]+", " ", heading.lower()).strip())


def _find_header(table: Iterator[Row]) -> list[str] | None:
    with suppress(TableError):  # Quotes are out of place under the wrong separator.
        for _, cells in islice(table, _MAX_TITLE_ROWS + 1):
            known = set(filter(None, map(_column, cells)))
            if len(known) > 1 and known & {"lot", "lot_id", "lot_name"}:
                return cells
    return None


def _add_row(sheet: Sheet, number: int, names: list[str | None], cells: list[str]) -> None:
    if len(cells) > len(names):
        raise InputError("it has more cells than the headings: quote any that holds the separator")
    filled = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
    for name, cell in filled.items():
        label = name.replace("_", " ")
        if len(cell) > columns.MAX_CELL_CHARACTERS:
            raise InputError(f"{label}: it has over {columns.MAX_CELL_CHARACTERS:,} characters")
        if name in columns.KEPT and re.search(r"[\x00-\x1f\x7f]", cell):
            raise InputError(f"{label}: it holds a line break, tab or control code")
        if name not in columns.KEPT and re.search(columns.LOOKS_LIKE_SOURCE, cell, re.A):
            raise InputError(f"{label}: it looks like a camera's address, which goes under Source")
    source, user, password = (filled.pop(name, "") for name in ("source", "user", "password"))
    if source:
        sheet.sources[number] = _with_login(source, user, password)
    elif user or password:
        raise InputError("it has a user or a password, and no source")
    if filled or source:  # Or else it is a note in a column that is not used.
        sheet.rows.append({"row": number, "cells": filled, "has_source": bool(source)})


def _with_login(source: str, user: str, password: str) -> dict[str, str]:
    address = _ADDRESS.fullmatch(source)
    if not (address or _PATH.match(source)):
        raise InputError("source: start it with rtsp://, http:// or, for a folder, / or ~/")
    if _PASSWORD_MARK in source and not user:
        return {"source": source, "source_password": password}
    if not (address and (user or password)):
        return {"source": source}
    own_user, _, own_password = (address["login"] or "").partition(":")
    if own_password not in ("", _PASSWORD_MARK):
        raise InputError("give the login in the source or in its own columns, not in both")
    if not (user or own_user):
        raise InputError("it has a password, and no user")
    login = f"{quote(user, safe='') or own_user}:{_PASSWORD_MARK}"
    return {"source": f"{address['scheme']}{login}@{address['rest']}", "source_password": password}
