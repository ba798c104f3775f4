"""Answers as JSON or as CSV, and how OpenAPI describes them.

Routes build plain dictionaries, since validating a long table takes longer than working it out.
"""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel
from pydantic_core import to_json, to_jsonable_python

from parkstill_core.text.tables import as_text
from parkstill_server.api.exports import Subject, added_columns
from parkstill_server.base.fields import Page, Rows
from parkstill_server.occupancy.areas import Area

ALSO_CSV: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/csv": {"schema": {"type": "string"}}}}
}
# No other thread runs during one call of a library, so a long table is converted in parts.
_ROWS_AT_ONCE = 500


def documented_response(
    content: object, kind: str = "application/json"
) -> dict[int | str, dict[str, Any]]:
    """Describes, by an example, an answer whose schema is another standard's."""
    return {200: {"content": {kind: {"example": content}}}}


def as_json(content: object, kind: str = "application/json") -> Response:
    return Response(to_json(content), media_type=kind)


def as_csv(
    name: str,
    shape: type,
    rows: Rows,
    kind: str = "text/csv",
    added: Mapping[str, Sequence[object]] | None = None,
) -> Response:
    """Returns a CSV download with a column for each field of `shape`, and then those `added`.

    `name` goes into a header unquoted, so it must be made of ids alone.
    """
    columns = list(shape.model_fields if issubclass(shape, BaseModel) else shape.__annotations__)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*columns, *(added or {})])
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(first, first + _ROWS_AT_ONCE)
        own = ([row[name] for row in rows[part]] for name in columns)
        more = (list(column[part]) for column in (added or {}).values())
        writer.writerows(zip(*map(_cells, (*own, *more)), strict=True))
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue(), media_type=kind, headers=headers)


def link_next_page(response: Response, request: Request, last_id: object) -> None:
    """Adds the `Link` header for the next page. It is relative, so it holds behind any proxy."""
    query = request.url.include_query_params(after=last_id).query
    response.headers["Link"] = f'<?{query}>; rel="next"'


@dataclass(frozen=True)
class _Reply:
    request: Request
    is_csv: bool
    subject: Subject | None
    lot_column: str = "lot"

    def of(self, area: Area) -> Self:
        """Returns the reply for a table that is about an area."""
        lot_id = None if area.about["kind"] else area.about["lot"]
        column, name = ("lot", lot_id) if lot_id else ("area", area.about["name"])
        return replace(self, subject=Subject(column, name, area.zone))

    def of_lots(self) -> Self:
        """Returns the reply for a table in which each row's `id` is a lot's."""
        return replace(self, lot_column="id")

    def extent(self, page: Page) -> Page:
        """Returns the page to read: the one asked for, or the whole table for a CSV."""
        return Page() if self.is_csv else page

    def table(self, name: str, shape: type, rows: Rows, page: Page | None = None) -> Response:
        if self.is_csv:
            return self._csv(name, shape, rows)
        response = as_json(rows)
        if page and len(rows) == page.limit:
            link_next_page(response, self.request, rows[-1]["id"])
        return response

    def summary(self, name: str, shape: type, rows: Rows, whole: object) -> Response:
        """Answers with `whole` as JSON, or with the table inside it as CSV."""
        return self._csv(name, shape, rows) if self.is_csv else as_json(whole)

    def _csv(self, name: str, shape: type, rows: Rows) -> Response:
        with self.request.app.state.backend.database.read() as connection:
            added = added_columns(connection, shape, rows, self.subject, self.lot_column)
        return as_csv(name, shape, rows, added=added)


async def _reply(
    request: Request,
    format: Annotated[
        Literal["json", "csv"], Query(description="A CSV holds the whole table, unpaged.")
    ] = "json",
) -> _Reply:
    lot_id = request.path_params.get("lot_id")
    return _Reply(request, format == "csv", Subject("lot", lot_id) if lot_id else None)


Reply = Annotated[_Reply, Depends(_reply)]


def _cells(column: list[Any]) -> Iterable[object]:
    """Converts one column's values to CSV cells.

    Most columns are numbers, or repeat a few values, and need no look at each cell.
    """
    values = to_jsonable_python(column)
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {int, float}:
        return list(values)
    return map(_cell if kinds & {list, dict} else cache(_cell), values)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, bool):
        return str(value).lower()
    return to_json(value).decode() if isinstance(value, list | dict) else value
