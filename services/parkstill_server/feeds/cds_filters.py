"""The filters of the Curb Data Specification, which pick among a lot's spaces."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from parkstill_core.errors import InputError

PlaceType = Literal["area", "zone", "space", "object"]


@dataclass(frozen=True)
class Places:
    """The curb places that a space must be in, by their type. With none, every space passes."""

    ids: dict[PlaceType, UUID]

    def hold(self, area_id: UUID, space_id: UUID) -> bool:
        """Tells whether a space passes. A lot has no zones and no objects, so none is in one."""
        return self.ids.items() <= {("area", area_id), ("space", space_id)}


async def event_places(
    curb_area_id: UUID | None = None,
    curb_zone_id: UUID | None = None,
    curb_space_id: UUID | None = None,
    curb_object_id: UUID | None = None,
) -> Places:
    """Reads the Events API's filters."""
    given: dict[PlaceType, UUID | None] = {
        "area": curb_area_id,
        "zone": curb_zone_id,
        "space": curb_space_id,
        "object": curb_object_id,
    }
    return Places({kind: id_ for kind, id_ in given.items() if id_})


async def metric_places(
    curb_place_type: PlaceType | None = None, curb_place_id: UUID | None = None
) -> Places:
    """Reads the Metrics API's filters."""
    if curb_place_type and curb_place_id:
        return Places({curb_place_type: curb_place_id})
    if curb_place_type or curb_place_id:
        raise InputError("give both curb_place_type and curb_place_id, or neither")
    return Places({})
