"""Each physical space's kind and coordinates."""

from collections import defaultdict
from collections.abc import Sequence
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, select

from parkstill_server.base.database import upsert
from parkstill_server.base.fields import Latitude, Longitude
from parkstill_server.occupancy.tables import space_settings

SpaceNames = Annotated[
    list[str], Field(min_length=1, max_length=5000, examples=[["gate:A1", "gate:A2"]])
]
type Point = tuple[float, float]
"""A place on Earth: latitude, then longitude."""


class Kind(StrEnum):
    STANDARD = "standard"
    ACCESSIBLE = "accessible"
    CHARGING = "charging"
    LOADING = "loading"


class SpaceChange(BaseModel):
    """A change to the kind or the coordinates of spaces.

    What is left out stays as it is. Null coordinates are the lot's.
    """

    model_config = ConfigDict(extra="forbid")

    spaces: SpaceNames
    kind: Kind = Kind.STANDARD
    latitude: Latitude | None = None
    longitude: Longitude | None = None

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        given = self.model_fields_set
        if given == {"spaces"}:
            raise ValueError("give a kind, or a latitude and a longitude")
        half_given = ("latitude" in given) != ("longitude" in given)
        if half_given or (self.latitude is None) != (self.longitude is None):
            raise ValueError("give both latitude and longitude, or neither")
        return self


def change_spaces(
    connection: Connection, lot_id: str, places: Sequence[str], change: SpaceChange
) -> None:
    values = change.model_dump(exclude={"spaces"}, exclude_unset=True, mode="json")
    if values.get("kind") == Kind.STANDARD:
        values["kind"] = None
    insert = upsert(connection, space_settings)
    changed = {name: insert.excluded[name] for name in values}
    connection.execute(
        insert.on_conflict_do_update(index_elements=["lot_id", "space"], set_=changed),
        [{"lot_id": lot_id, "space": place, **values} for place in sorted(set(places))],
    )


def kinds_of(connection: Connection, lot_ids: Sequence[str]) -> dict[str, dict[str, str]]:
    """Returns by lot the kinds of the spaces that are not standard. Any lot may be looked up."""
    kinds: dict[str, dict[str, str]] = defaultdict(dict)
    for lot_id, space, kind in connection.execute(
        select(*space_settings.c["lot_id", "space", "kind"]).where(
            space_settings.c.lot_id.in_(lot_ids), space_settings.c.kind.is_not(None)
        )
    ).all():
        kinds[lot_id][space] = kind
    return kinds


def points_of(connection: Connection, lot_ids: Sequence[str]) -> dict[str, dict[str, Point]]:
    """Returns by lot the coordinates of spaces that have their own. Any lot may be looked up."""
    points: dict[str, dict[str, Point]] = defaultdict(dict)
    for lot_id, space, latitude, longitude in connection.execute(
        select(*space_settings.c["lot_id", "space", "latitude", "longitude"]).where(
            space_settings.c.lot_id.in_(lot_ids), space_settings.c.latitude.is_not(None)
        )
    ):
        points[lot_id][space] = latitude, longitude
    return points
