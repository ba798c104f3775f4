"""The spaces that were found in a camera's frames, before anyone has checked them."""

from collections.abc import Collection
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.layout import MAX_SPACES, Layout, Point, Side, Space

NOTHING_FOUND = "no parking spaces were found: the view shows no row of parked cars or marked bays"


class FoundSpace(Space):
    points: Annotated[tuple[Point, ...], Field(min_length=4, max_length=4)]
    doubtful: bool = False
    """The evidence is thin, as for a bay that no car used. It still counts as a space."""
    confidence: float = Field(default=1, ge=0, le=1)
    """Ranks the spaces of one proposal by their evidence. It is not a probability."""


class Proposal(BaseModel):
    """Outlines on a picture of `image_size`. Ids are unique across both lists."""

    model_config = ConfigDict(frozen=True)

    image_size: tuple[Side, Side]
    spaces: Annotated[tuple[FoundSpace, ...], Field(max_length=MAX_SPACES)] = ()
    """In reading order, with the ids 1, 2, 3 and so on. Empty for a view with no parking."""
    informal: Annotated[tuple[FoundSpace, ...], Field(max_length=MAX_SPACES)] = ()
    """Places where cars often stand but that look like no bay. Their ids carry on the count."""
    frames: int = Field(default=0, ge=0)
    """How many frames it rests on."""

    def layout(self, accepted: Collection[str] = ()) -> Layout:
        """Every space, and the informal places whose ids are `accepted`."""
        chosen = [*self.spaces, *(place for place in self.informal if place.id in accepted)]
        if not chosen:
            raise LayoutError(NOTHING_FOUND)
        spaces = tuple(Space(id=space.id, points=space.points) for space in chosen)
        return Layout(image_size=self.image_size, spaces=spaces)
