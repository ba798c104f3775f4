"""Keeping lots."""

from functools import cache
from typing import Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, Field, field_validator, model_validator
from sqlalchemy import Connection, select

from parkstill_server.database import replacing
from parkstill_server.errors import NotFoundError
from parkstill_server.lots.tables import lots
from parkstill_server.web.fields import Name, Page


class LotDetails(BaseModel):
    name: Name
    timezone: str = Field(examples=["Europe/Rome"], description="Days are counted in this zone.")
    latitude: float | None = Field(default=None, ge=-90, le=90)
    longitude: float | None = Field(default=None, ge=-180, le=180)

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


class Lot(LotDetails):
    id: str

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


def save_lot(connection: Connection, lot_id: str, details: LotDetails) -> Lot:
    lot = Lot(id=lot_id, **details.model_dump())
    connection.execute(replacing(connection, lots), lot.model_dump())
    return lot


def get_lot(connection: Connection, lot_id: str) -> Lot:
    row = connection.execute(select(lots).where(lots.c.id == lot_id)).first()
    if row is None:
        raise NotFoundError(f"there is no lot {lot_id!r}")
    return Lot.model_construct(**row._asdict())


def list_lots(connection: Connection, page: Page) -> list[Lot]:
    rows = connection.execute(page.of(select(lots), lots.c.id))
    return [Lot.model_construct(**row._asdict()) for row in rows]


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}
