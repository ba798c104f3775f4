"""An operator's corrections. The teacher's labels stay beside them, so each can be taken back."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel, Field
from sqlalchemy import Connection, update

from parkstill_core.layouts.layout import Layout, SpaceId
from parkstill_core.wire.status import Probabilities, Status
from parkstill_server.learning.stored_frames import get_frame, layout_of, place_of, unpack_labels
from parkstill_server.learning.tables import frames
from parkstill_server.sites.cameras import Camera, lock_camera
from parkstill_server.sites.layouts import LayoutCache

TrueStatus = Literal["occupied", "empty"]


class Correction(BaseModel):
    space_id: SpaceId
    status: TrueStatus | None = Field(description="Null takes the correction back.")


def correct(
    connection: Connection,
    layouts: LayoutCache,
    camera: Camera,
    frame_id: int,
    correction: Correction,
) -> None:
    lock_camera(connection, camera.pk)
    frame = get_frame(connection, camera, frame_id)
    place_of(layout_of(connection, layouts, frame), correction.space_id)
    merged = (frame.corrections or {}) | {correction.space_id: correction.status}
    kept = {space_id: status for space_id, status in merged.items() if status}
    connection.execute(update(frames).where(frames.c.id == frame.id).values(corrections=kept))


def corrected_labels(
    labels: bytes, corrections: Mapping[str, str] | None, layout: Layout
) -> Probabilities:
    """Returns a frame's labels with the operator's corrections applied.

    A corrected label is certain, however unsure the teacher was.
    """
    occupied = unpack_labels(labels)
    for space_id, status in (corrections or {}).items():
        occupied[place_of(layout, space_id)] = status == Status.OCCUPIED
    return occupied
