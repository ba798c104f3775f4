"""Kinds of value that several routes take or give."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from fastapi import Depends, Query
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints
from sqlalchemy import ColumnElement, Select

from parkstill_server import clock

_ID = r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}"


def _check_id(text: str) -> str:
    if not re.fullmatch(_ID, text):
        raise ValueError(
            "an id is up to 64 letters, digits, dots, dashes and underscores, "
            "starting with a letter or digit"
        )
    return text


def _as_moment(value: object) -> object:
    return clock.moment(value) if isinstance(value, int) else value


Id = Annotated[str, AfterValidator(_check_id), Field(json_schema_extra={"pattern": f"^{_ID}$"})]
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f]+$")
]
Number = Annotated[int, Field(ge=1, lt=2**31)]
Moment = Annotated[datetime, BeforeValidator(_as_moment)]
"""Made from the server's milliseconds, and sent as ISO 8601 in UTC."""
Latitude = Annotated[float, Field(ge=-90, le=90, examples=[43.7189])]
Longitude = Annotated[float, Field(ge=-180, le=180, examples=[10.4229])]
When = Annotated[
    str | None,
    Query(
        description="ISO 8601. With no offset, the lot's local time.",
        examples=["2026-03-02T08:00"],
    ),
]
AFTER = "The last id of the previous page."
Limit = Annotated[int, Query(ge=1, le=5000)]


@dataclass(frozen=True)
class Page:
    after: str | int | None = None
    limit: int | None = None

    def of(
        self, query: Select[*tuple[Any, ...]], key: ColumnElement[Any], backwards: bool = False
    ) -> Select[*tuple[Any, ...]]:
        if self.after is not None:
            query = query.where(key < self.after if backwards else key > self.after)
        return query.order_by(key.desc() if backwards else key).limit(self.limit)


async def _page(
    after: Annotated[Id | None, Query(description=AFTER)] = None, limit: Limit = 1000
) -> Page:
    return Page(after, limit)


async def _numbered_page(
    after: Annotated[Number | None, Query(description=AFTER)] = None, limit: Limit = 1000
) -> Page:
    return Page(after, limit)


Paged = Annotated[Page, Depends(_page)]
PagedByNumber = Annotated[Page, Depends(_numbered_page)]
