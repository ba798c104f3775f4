"""The labels that the teacher was least sure of, and a close-up of each."""

from collections.abc import Iterator
from math import ceil

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import Connection, select

from parkstill_core.inference.close_ups import close_ups, outline_in_close_up
from parkstill_core.layouts.layout import Layout, Point, Space, shifted
from parkstill_core.media.images import Pixels
from parkstill_server.learning.corrections import TrueStatus
from parkstill_server.learning.stored_frames import (
    Frame,
    Label,
    get_frame,
    labels_of,
    layout_of,
    place_of,
    unpack_labels,
)
from parkstill_server.learning.tables import Stage, frames
from parkstill_server.sites.cameras import Camera
from parkstill_server.sites.layouts import LayoutCache

# Ten days of frames at the agent's usual pace.
_NEWEST_FRAMES = 3000
_CLOSE_UP_SIZE = 192


class UncertainLabel(Label):
    frame: Frame
    points: list[Point] = Field(description="The space in its close-up, from 0 to 1.")
    correction: TrueStatus | None


def least_certain(
    connection: Connection, layouts: LayoutCache, camera: Camera, limit: int
) -> list[UncertainLabel]:
    """Returns the least certain labels of the frames that the next training would use."""
    rows = connection.execute(
        select(*frames.c["id", "layout_version", "labels"])
        .where(
            frames.c.camera_pk == camera.pk,
            frames.c.stage == Stage.LABELLED,
            frames.c.received_at >= camera.onboarding_since,
        )
        .order_by(frames.c.captured_at.desc())
        .limit(_NEWEST_FRAMES)
    ).all()
    candidates = []
    for version in {row.layout_version for row in rows}:
        space_ids = layouts.layout(connection, camera.pk, version).space_ids
        same = [row for row in rows if row.layout_version == version]
        occupied = unpack_labels(b"".join(row.labels for row in same)).reshape(len(same), -1)
        candidates += [
            (margin, same[at].id, space_ids[place])
            for margin, at, place in _narrowest_margins(occupied, limit)
        ]
    return [
        _uncertain_label(connection, layouts, camera, frame_id, space_id)
        for _, frame_id, space_id in sorted(candidates)[:limit]
    ]


def close_up(frame: Pixels, layout: Layout, shift: tuple[float, float], space_id: str) -> Pixels:
    """Cuts a square round one space out of a frame, so that nothing is stretched."""
    places = [place_of(layout, space_id)]
    crop: Pixels = close_ups(frame, shifted(layout, shift), places, _CLOSE_UP_SIZE)[0]
    return crop


def _narrowest_margins(
    occupied: NDArray[np.float32], limit: int
) -> Iterator[tuple[float, int, int]]:
    """Finds the labels nearest to an even chance.

    Margin, frame and space, from (frames, spaces). Each space gives only its share, or one oddly
    parked car would fill the list.
    """
    share = max(2, ceil(limit / occupied.shape[1]))
    margins = np.abs(occupied - 0.5)  # NaN, for no label, sorts last.
    narrowest = np.argpartition(margins, min(share, len(margins)) - 1, axis=0)[:share]
    for (_, place), at in np.ndenumerate(narrowest):
        if not np.isnan(margin := margins[at, place]):
            yield float(margin), int(at), place


def _uncertain_label(
    connection: Connection, layouts: LayoutCache, camera: Camera, frame_id: int, space_id: str
) -> UncertainLabel:
    frame = get_frame(connection, camera, frame_id)
    layout = layout_of(connection, layouts, frame)
    place = place_of(layout, space_id)
    space = layout.spaces[place]
    (label,) = labels_of(_only(layout, space), unpack_labels(frame.labels)[[place]])
    return UncertainLabel(
        **label.model_dump(exclude={"points"}),
        points=outline_in_close_up(space).round(4).tolist(),
        frame=Frame(id=frame.id, captured_at=frame.captured_at),
        correction=(frame.corrections or {}).get(space_id),
    )


def _only(layout: Layout, space: Space) -> Layout:
    """Builds a layout of one space, which needs no validating again."""
    return Layout.model_construct(image_size=layout.image_size, spaces=(space,))
