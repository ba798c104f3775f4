"""Saving, publishing and finding lots."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from sqlalchemy import ColumnElement, Connection, or_, select, true, update

from parkstill_server.base.database import upsert
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Latitude, Longitude, Name, Page
from parkstill_server.sites.hours import Hours
from parkstill_server.sites.tables import lots

MAX_LIMIT_MINUTES = 24 * 60
# Saving a lot replaces these. Its other details stay as they are unless they are given.
_REPLACED = {"name", "timezone", "latitude", "longitude"}
_STAY_RULES = {"timezone", "opening_hours", "charging_hours", "time_limit_minutes"}

Placement = Literal["off_street", "on_street"]


class _Place(BaseModel):
    name: Name = Field(examples=["Station square"])
    timezone: str = Field(examples=["Europe/Rome"], description="Days are counted in this zone.")
    latitude: Latitude | None = None
    longitude: Longitude | None = None

    @field_validator("timezone")
    @classmethod
    def _is_known_zone(cls, name: str) -> str:
        if name.lower() not in _zones():
            raise ValueError(f"unknown time zone {name[:64]!r}: use a name like Europe/Rome")
        return _zones()[name.lower()]

    @model_validator(mode="after")
    def _has_both_coordinates(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        return self


class LotDetails(_Place):
    district: Name | None = Field(default=None, examples=["Centre"])
    placement: Placement = "off_street"
    address: Name | None = Field(default=None, examples=["Piazza della Stazione 1"])
    opening_hours: Hours | None = Field(default=None, description="Null if it is always open.")
    charging_hours: Hours | None = Field(
        default=None,
        description="When fees and the time limit apply. Null for whenever it is open.",
    )
    time_limit_minutes: int | None = Field(default=None, ge=1, le=MAX_LIMIT_MINUTES, examples=[120])


class _Stored(_Place):
    id: str = Field(examples=["station"])
    published: bool = Field(description="Anyone may read it, with no key.")


# The bases' order keeps `id` and `published` in the CSV columns that the first release gave them.
class Lot(LotDetails, _Stored):
    model_config = ConfigDict(frozen=True)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


@dataclass(frozen=True)
class LotFilter:
    """The lots that a caller may see. By default, all."""

    ids: frozenset[str] | None = None
    only_published: bool = False

    def admits(self, lot_id: str, published: bool) -> bool:
        return (self.ids is None or lot_id in self.ids) and (published or not self.only_published)

    def on(self, lot_id: ColumnElement[Any]) -> ColumnElement[bool]:
        """Builds the condition for a query's column of lot ids."""
        condition = true() if self.ids is None else lot_id.in_(sorted(self.ids))
        if self.only_published:
            return condition & lot_id.in_(select(lots.c.id).where(lots.c.published).correlate(None))
        return condition


_LOTS = select(*lots.c[tuple(Lot.model_fields)])


def save_lot(connection: Connection, lot_id: str, details: LotDetails) -> Lot:
    """Adds a lot, or changes it. A district is spelt as its other lots spell it."""
    values = details.model_dump(include=_REPLACED | details.model_fields_set)
    if details.district:
        others = select(lots.c.district).distinct().where(lots.c.id != lot_id)
        spelt = {name.casefold(): name for name in connection.scalars(others) if name}
        values["district"] = spelt.get(details.district.casefold(), details.district)
    insert = upsert(connection, lots).values(id=lot_id, **values)
    differs = (lots.c[name].is_distinct_from(values[name]) for name in _STAY_RULES & values.keys())
    changed = values | {"stays_outdated": or_(lots.c.stays_outdated, *differs)}
    connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=changed))
    return get_lot(connection, lot_id)


def publish_lot(connection: Connection, lot_id: str, published: bool) -> Lot:
    connection.execute(update(lots).where(lots.c.id == lot_id).values(published=published))
    return get_lot(connection, lot_id)


def get_lot(connection: Connection, lot_id: str) -> Lot:
    row = connection.execute(_LOTS.where(lots.c.id == lot_id)).first()
    if row is None:
        raise NotFoundError(f"there is no lot {lot_id!r}")
    return Lot.model_construct(**row._asdict())


def list_lots(
    connection: Connection, page: Page, visible: LotFilter, only_located: bool = False
) -> list[Lot]:
    query = _LOTS.where(visible.on(lots.c.id))
    if only_located:
        query = query.where(lots.c.latitude.is_not(None))
    rows = connection.execute(page.of(query, lots.c.id))
    return [_lot_of(*row) for row in rows.all()]


# Building a model takes longer than reading its row, and the public asks for every lot all day.
@lru_cache(maxsize=20_000)
def _lot_of(*values: Any) -> Lot:
    return Lot.model_construct(**dict(zip(Lot.model_fields, values, strict=True)))


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
