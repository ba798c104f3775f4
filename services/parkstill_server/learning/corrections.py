"""An operator's corrections. The teacher's labels stay beside them, so each can be taken back."""

from collections.abc import Mapping
from datetime import date, datetime
from functools import partial
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, select, update

from parkstill_core.layouts.layout import Layout, SpaceId, shifted
from parkstill_core.wire.status import Probabilities, Status
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.learning.frame_files import read_frame
from parkstill_server.learning.stored_frames import get_frame, layout_of, place_of, unpack_labels
from parkstill_server.learning.tables import Stage, frames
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
        if space_id in layout.space_ids:  # A frame that was sent again may have a newer layout.
            occupied[place_of(layout, space_id)] = status == Status.OCCUPIED
    return occupied


def earlier_corrections(
    backend: Backend, connection: Connection, camera: Camera, day: date
) -> list[LabelledFrame]:
    """Returns the corrected spaces of frames from before the camera began to learn afresh.

    They are dated `day`, since days of a few labels would upset the choice of validation days.
    """
    found = []
    for row in connection.execute(
        select(frames).where(
            frames.c.camera_pk == camera.pk,
            frames.c.stage == Stage.LABELLED,
            frames.c.received_at < camera.onboarding_since,
            frames.c.corrections.is_not(None),
        )
    ).all():
        layout = shifted(layout_of(connection, backend.layouts, row), row.shift)
        if spaces := tuple(space for space in layout.spaces if space.id in row.corrections):
            time = clock.moment(row.captured_at).astimezone(camera.zone).time()
            occupied = [row.corrections[space.id] == Status.OCCUPIED for space in spaces]
            found.append(
                LabelledFrame(
                    local_time=datetime.combine(day, time),
                    layout=Layout.model_construct(image_size=layout.image_size, spaces=spaces),
                    occupied=np.array(occupied, np.float32),
                    read=partial(read_frame, backend.store, camera.pk, row.key),
                    corrected=tuple(space.id for space in spaces),
                )
            )
    return found
