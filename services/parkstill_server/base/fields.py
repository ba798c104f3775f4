"""Field types and paging that the server's models and routes share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, Protocol

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    with_config,
)
from sqlalchemy import ColumnElement, Select

from parkstill_core.text.names import name_order
from parkstill_server.base import clock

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
"""A time that is made from the server's milliseconds, and sent as ISO 8601 in UTC."""
Latitude = Annotated[float, Field(ge=-90, le=90, examples=[43.7189])]
Longitude = Annotated[float, Field(ge=-180, le=180, examples=[10.4229])]
type Rows = Sequence[Mapping[str, Any]]
Order = Literal["id", "name"]


class _Named(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def name(self) -> str: ...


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

    def rest_by_name[T: _Named](self, items: Sequence[T]) -> list[T]:
        """Sorts by name, as neither database can, and returns all that follow `after`."""
        keyed = {(name_order(item.name), item.id): item for item in items}
        start = ("", "")
        if self.after is not None:
            gone = (name_order(str(self.after)), "")
            start = next((key for key in keyed if key[1] == self.after), gone)
        return [keyed[key] for key in sorted(keyed) if key > start]


def example[Shape: type](**values: Any) -> Callable[[Shape], Shape]:
    """Gives a TypedDict its example."""
    return with_config(ConfigDict(json_schema_extra={"examples": [values]}))
