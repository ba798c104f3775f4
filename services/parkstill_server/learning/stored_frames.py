"""A stored frame as an operator sees it: its picture, and what the teacher made of it."""

from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row, select

from parkstill_core.errors import ImageError
from parkstill_core.layouts.layout import Layout, Point, shifted
from parkstill_core.media.images import Pixels, decode_image
from parkstill_core.wire.status import Probabilities, Status, statuses_of
from parkstill_learning.labels.frames import is_confident
from parkstill_server.base.errors import NotFoundError
from parkstill_server.base.fields import Moment
from parkstill_server.base.storage import FileStore
from parkstill_server.learning.frame_files import read_frame
from parkstill_server.learning.tables import LABEL_TYPE, Stage, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.layouts import LayoutCache

type FrameRow = Row[*tuple[Any, ...]]


class Frame(BaseModel):
    id: int
    captured_at: Moment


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
    stored = frames.c.stage == Stage.LABELLED if labelled else frames.c.stage != Stage.RECEIVING
    query = select(frames).where(frames.c.camera_pk == camera.pk, stored)
    row = connection.execute(query.order_by(frames.c.captured_at.desc()).limit(1)).first()
    if row is None:
        raise NotFoundError(
            f"camera {camera.id} has no {'labelled' if labelled else 'stored'} frame"
        )
    return row


def get_frame(connection: Connection, camera: Camera, frame_id: int) -> FrameRow:
    query = select(frames).where(frames.c.camera_pk == camera.pk, frames.c.id == frame_id)
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"camera {camera.id} has no frame {frame_id}: it may have expired")
    return row


def pixels_of(store: FileStore, frame: FrameRow) -> Pixels:
    try:
        return decode_image(read_frame(store, frame.camera_pk, frame.key))
    except ImageError as error:
        raise NotFoundError(str(error)) from error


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
