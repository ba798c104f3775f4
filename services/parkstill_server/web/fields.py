"""Kinds of value that several routes take or give."""

import re
from datetime import datetime
from typing import Annotated, Any

from fastapi import Query
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StringConstraints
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


class Page(BaseModel):
    after: Id | None = Field(default=None, description="The last id of the previous page.")
    limit: int = Field(default=1000, ge=1, le=5000)

    def of(
        self, query: Select[*tuple[Any, ...]], key: ColumnElement[str]
    ) -> Select[*tuple[Any, ...]]:
        if self.after is not None:
            query = query.where(key > self.after)
        return query.order_by(key).limit(self.limit)


Paged = Annotated[Page, Query()]
