"""A camera's proposed spaces, as they are stored and as an operator is shown them."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import Connection, func, select

from parkstill_core.layouts.layout import Area, Point
from parkstill_core.layouts.proposal import FoundSpace, Proposal
from parkstill_learning.finding.schedule import MAX_FRAMES
from parkstill_server.base import clock
from parkstill_server.base.database import upsert
from parkstill_server.finding.tables import looks, proposals
from parkstill_server.learning.stored_frames import Frame, FrameRow
from parkstill_server.learning.tables import IS_STORED, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.tables import cameras

# The picture on show is one of this many newest looks.
_RECENT_LOOKS = 16
LOOKED_AT = (
    select(*frames.c["id", "key", "captured_at"], looks.c.cars)
    .join_from(
        looks, frames, (frames.c.id == looks.c.frame_id) & (frames.c.camera_pk == looks.c.camera_pk)
    )
    .where(looks.c.detections.is_not(None), IS_STORED)
)
"""The frames that the finder has looked at, and that are still stored."""


class ProposalView(BaseModel):
    image_size: tuple[int, int] | None = Field(description="Null before the first look.")
    spaces: list[FoundSpace]
    informal: list[FoundSpace] = Field(
        description="Places where cars stand but that look like no bay. They are not counted."
    )
    ignored_areas: list[Area]
    frame: Frame | None = Field(description="A stored frame to show the spaces on.")
    frames_seen: int
    max_frames: int = MAX_FRAMES
    looking: bool = Field(description="Frames are waiting for a look, so it may change soon.")


def view_proposal(connection: Connection, camera: Camera) -> ProposalView:
    proposal = current_proposal(connection, camera.pk)
    find_at = connection.scalar(select(cameras.c.find_at).where(cameras.c.pk == camera.pk))
    seen = connection.execute(select(func.count()).where(looks.c.camera_pk == camera.pk))
    return ProposalView(
        image_size=proposal.image_size if proposal else None,
        spaces=list(proposal.spaces) if proposal else [],
        informal=list(proposal.informal) if proposal else [],
        ignored_areas=ignored_areas(connection, camera.pk),
        frame=frame_to_show(connection, camera),
        frames_seen=seen.scalar_one(),
        looking=find_at is not None and find_at <= clock.now(),
    )


def current_proposal(connection: Connection, camera_pk: int) -> Proposal | None:
    """What has been found so far, less what the operator rubbed out."""
    document = read_field(connection, camera_pk, "document")
    if document is None:
        return None
    return without(Proposal.model_validate_json(document), ignored_areas(connection, camera_pk))


def ignored_areas(connection: Connection, camera_pk: int) -> list[Area]:
    return read_field(connection, camera_pk, "ignored_areas") or []


def without(proposal: Proposal, areas: Sequence[Sequence[Point]]) -> Proposal:
    """Leaves out each space whose middle lies in one of the areas."""
    outlines = [np.array(area, np.float32) for area in areas]

    def outside(spaces: Sequence[FoundSpace]) -> tuple[FoundSpace, ...]:
        middles = ((np.mean(each.points, axis=0) / proposal.image_size).tolist() for each in spaces)
        return tuple(
            space
            for space, middle in zip(spaces, middles, strict=True)
            if all(cv2.pointPolygonTest(outline, middle, False) < 0 for outline in outlines)
        )

    kept = {"spaces": outside(proposal.spaces), "informal": outside(proposal.informal)}
    return proposal.model_copy(update=kept)


def frame_to_show(connection: Connection, camera: Camera) -> Frame | None:
    """A recent frame from near noon, with cars in it if possible, since a covered lens shows none.

    The one with most cars may be a dark frame's grain.
    """
    own = LOOKED_AT.where(looks.c.camera_pk == camera.pk)
    recent = connection.execute(own.order_by(looks.c.captured_at.desc()).limit(_RECENT_LOOKS))

    def rank(row: FrameRow) -> tuple[bool, int]:
        return not row.cars, abs(clock.moment(row.captured_at).astimezone(camera.zone).hour - 12)

    best = min(recent, key=rank, default=None)
    return Frame(id=best.id, captured_at=best.captured_at) if best else None


def read_field(connection: Connection, camera_pk: int, name: str) -> Any:
    """Returns one column of the camera's proposal, or None if it has no row yet."""
    return connection.scalar(select(proposals.c[name]).where(proposals.c.camera_pk == camera_pk))


def write_fields(connection: Connection, camera_pk: int, **values: Any) -> None:
    insert = upsert(connection, proposals).values(camera_pk=camera_pk, **values)
    connection.execute(insert.on_conflict_do_update(index_elements=["camera_pk"], set_=values))
