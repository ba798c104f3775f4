"""Chooses random moments and spaces of a live camera, and cuts their crops out.

The choice looks at neither the picture nor the answer, so the crops are a fair sample.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from random import Random

import numpy as np

from parkstill_core.inference.close_ups import close_ups, outline_in_close_up
from parkstill_core.layouts.layout import Area, Layout, Space
from parkstill_core.media.images import Pixels, encode_jpeg
from parkstill_core.privacy.masking import mask_in_place
from parkstill_core.privacy.regions import readable_spaces
from parkstill_core.view.monitor import ViewCheck
from parkstill_core.wire.crops import (
    CROP_SIDE,
    MAX_CROPS_PER_SHEET,
    CropRequest,
    CropSheet,
    Purpose,
)
from parkstill_core.wire.status import MAX_STATUS_LIFE, Status

_DAY_SECONDS = 86_400


def draw_sheets(
    request: CropRequest,
    frame: Pixels,
    view: ViewCheck,
    statuses: Sequence[Status],
    *,
    at: datetime,
    previous_at: datetime | None,
    model_sha256: str,
    blackout: Sequence[Area],
) -> Iterator[CropSheet]:
    """Yields the sheets that fall to this frame, cut from a masked copy. Most frames have none."""
    # A camera that has moved may show anything where a space was.
    if view.fault or previous_at is None:
        return
    drawn = {each: draw_places(request, each, previous_at, at, len(statuses)) for each in Purpose}
    if not any(drawn.values()):
        return
    masked = frame.copy()
    intact = mask_in_place(masked, view.layout, blackout)
    is_shown = readable_spaces(view.layout, intact) & ~view.hidden
    for purpose, chosen in drawn.items():
        if places := [place for place in chosen if is_shown[place]]:
            yield CropSheet(
                purpose=purpose,
                taken_at=at,
                model_sha256=model_sha256,
                layout=_sheet_layout([view.layout.spaces[place] for place in places]),
                statuses=[statuses[place] for place in places],
                blackout=list(blackout),
                image=encode_jpeg(np.hstack([*close_ups(masked, view.layout, places, CROP_SIDE)])),
            )


def draw_places(
    request: CropRequest, purpose: Purpose, previous_at: datetime, at: datetime, spaces: int
) -> list[int]:
    """Returns the places in the layout that are drawn from the frame taken `at`.

    Each day is cut into equal parts with one random moment in each, and a moment falls to the
    first frame after it. So neither the frame rate nor a busy hour changes a space's chance.
    """
    if not (per_day := request.sheets_per_day(purpose)):
        return []
    # The moments of an outage or a night with no frames are lost, and do not heap on one frame.
    start, end = max(previous_at, at - MAX_STATUS_LIFE).timestamp(), at.timestamp()
    length = _DAY_SECONDS / per_day
    moments = sum(
        start < (part + Random(f"{request.seed} {purpose} {part}").random()) * length <= end
        for part in range(int(start // length), int(end // length) + 1)
    )
    if not moments:
        return []
    wanted = moments if purpose is Purpose.CHECK else MAX_CROPS_PER_SHEET
    return Random(f"{request.seed} {purpose} at {end}").sample(range(spaces), min(wanted, spaces))


def _sheet_layout(spaces: Sequence[Space]) -> Layout:
    """Lays the spaces out in a row, unvalidated, so that a sliver of one cannot stop the agent."""
    moved = []
    for column, space in enumerate(spaces):
        outline = np.add(outline_in_close_up(space), (column, 0)) * CROP_SIDE
        points = tuple(map(tuple, outline.round(3).tolist()))
        moved.append(space.model_copy(update={"points": points}))
    size_wh = len(spaces) * CROP_SIDE, CROP_SIDE
    return Layout.model_construct(image_size=size_wh, spaces=tuple(moved))
