"""What the server tells an agent about the pixels that may leave it."""

from typing import Annotated

from pydantic import BaseModel, Field

from parkstill_core.layouts.layout import Area

MAX_BLACKOUT_AREAS = 50

BlackoutAreas = Annotated[
    list[Area],
    Field(
        max_length=MAX_BLACKOUT_AREAS,
        description="Polygons, in shares of the picture's width and height.",
    ),
]


class Privacy(BaseModel):
    blackout: BlackoutAreas = []
    erased: list[tuple[int, int]] = Field(
        default=[], description="The periods that an operator erased, in Unix milliseconds."
    )
    wants_samples: bool = Field(
        default=False,
        description="Found spaces are still being improved, from one whole frame in three hours.",
    )
    picture_request: int | None = Field(
        default=None, description="Names an operator's open request for one whole picture."
    )
