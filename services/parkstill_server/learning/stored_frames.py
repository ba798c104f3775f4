"""A stored frame as an operator sees it: its picture, and what the teacher made of it."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, select, update

from parkstill_core.errors import ImageError
from parkstill_core.layouts.layout import Layout, Point, shifted
from parkstill_core.media.images import Pixels
from parkstill_core.privacy.regions import fill_areas
from parkstill_core.wire.status import Probabilities, Status, statuses_of
from parkstill_learning.labels.frames import is_confident
from parkstill_server.backend import Backend
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Moment
from parkstill_server.learning.frame_files import decode_frame
from parkstill_server.learning.tables import IS_STORED, LABEL_TYPE, Masking, Stage, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.layouts import LayoutCache

type FrameRow = Row[*tuple[Any, ...]]


class Frame(BaseModel):
    id: int
    captured_at: Moment


class NewestFrame(Frame):
    unusable: bool = Field(description="It was blind or moved, and gave no labels.")


class Label(BaseModel):
    space_id: str
    points: list[Point]
    status: Status
    confidence: float | None
    confident: bool = Field(description="Where a label is not, the student learns to doubt too.")


class LabelledView(Frame):
    image_size: tuple[int, int] = Field(description="The size that the points are given in.")
    labels: list[Label]


def latest_frame(connection: Connection, camera: Camera, labelled: bool = False) -> FrameRow:
    stored = frames.c.stage == Stage.LABELLED if labelled else IS_STORED
    query = select(frames).where(frames.c.camera_pk == camera.pk, stored)
    row = connection.execute(query.order_by(frames.c.captured_at.desc()).limit(1)).first()
    if row is None:
        raise NotFoundError(
            f"camera {camera.id} has no {'labelled' if labelled else 'stored'} frame"
        )
    return row


def get_frame(connection: Connection, camera: Camera, frame_id: int) -> FrameRow:
    query = select(frames).where(
        frames.c.camera_pk == camera.pk, frames.c.id == frame_id, IS_STORED
    )
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"camera {camera.id} has no frame {frame_id}: it may have expired")
    return row


def fresh_picture(connection: Connection, camera: Camera) -> FrameRow | None:
    """Returns the picture that an operator asked for, until a layout is saved or it expires."""
    query = select(frames).where(
        frames.c.camera_pk == camera.pk,
        frames.c.stage == Stage.PICTURE,
        frames.c.masking == Masking.LEFT_WHOLE,
    )
    return connection.execute(query).first()


def mask_frames_left_whole(connection: Connection, camera_pk: int) -> int:
    """Has the fresh picture and the first release's frames masked, and returns how many."""
    left = (frames.c.camera_pk == camera_pk) & (frames.c.masking == Masking.LEFT_WHOLE)
    return connection.execute(update(frames).where(left).values(masking=Masking.NOT_YET)).rowcount


def pixels_of(backend: Backend, camera: Camera, frame: FrameRow) -> Pixels:
    """Decodes a frame. A new blackout area holds here before its file has been rewritten."""
    try:
        pixels, _ = decode_frame(backend, camera.pk, frame.key)
    except ImageError as error:
        raise NotFoundError(str(error)) from error
    if frame.blackout_due:
        fill_areas(pixels, camera.blackout_areas, 0)
    return pixels


def layout_of(connection: Connection, layouts: LayoutCache, frame: FrameRow) -> Layout:
    """Returns the frame's layout as it was drawn.

    The teacher looked for its spaces at the frame's `shift` from there.
    """
    if frame.stage != Stage.LABELLED:
        raise NotFoundError(f"the teacher has not labelled frame {frame.id}")
    return layouts.layout(connection, frame.camera_pk, frame.layout_version)


def place_of(layout: Layout, space_id: str) -> int:
    if space_id not in layout.space_ids:
        raise NotFoundError(f"the frame's layout has no space {space_id!r}")
    return layout.space_ids.index(space_id)


def unpack_labels(labels: bytes) -> Probabilities:
    return np.frombuffer(labels, LABEL_TYPE).astype(np.float32)


def label_columns(occupied: Probabilities) -> dict[str, Any]:
    """Returns the columns of a frame's row that hold its labels."""
    labels = occupied.astype(LABEL_TYPE).tobytes()
    stored = unpack_labels(labels)  # Rounded, as training will find them.
    confident = stored[is_confident(stored)]
    return {
        "labels": labels,
        "confident_occupied": int((confident > 0.5).sum()),
        "confident_empty": int((confident < 0.5).sum()),
    }


def labels_of(layout: Layout, occupied: Probabilities) -> list[Label]:
    confidences = np.maximum(occupied, 1 - occupied).tolist()
    leanings = statuses_of(occupied.round())  # A label shows which way a doubt leans.
    columns = (layout.spaces, leanings, confidences, is_confident(occupied).tolist())
    return [
        Label(
            space_id=space.id,
            points=list(space.points),
            status=status,
            confidence=None if status is Status.UNKNOWN else round(confidence, 3),
            confident=confident,
        )
        for space, status, confidence, confident in zip(*columns, strict=True)
    ]


def labelled_view(connection: Connection, layouts: LayoutCache, frame: FrameRow) -> LabelledView:
    layout = shifted(layout_of(connection, layouts, frame), frame.shift)
    return LabelledView(
        id=frame.id,
        captured_at=frame.captured_at,
        image_size=layout.image_size,
        labels=labels_of(layout, unpack_labels(frame.labels)),
    )
