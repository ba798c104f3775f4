"""The body of both `classify` commands: footage in, a CSV of statuses out."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from parkstill_core.ahead import work_ahead
from parkstill_core.alignment import thumbnail
from parkstill_core.annotation import annotating
from parkstill_core.blindness import BlindCheck, thumb_boxes
from parkstill_core.console import print_rows, track, warn
from parkstill_core.drawing import draw_spaces
from parkstill_core.errors import InputError
from parkstill_core.footage import Shot, read_footage
from parkstill_core.images import Pixels
from parkstill_core.layout import Layout
from parkstill_core.status import Probabilities, statuses_of
from parkstill_core.tables import as_text

Judge = Callable[[Pixels, Layout], Probabilities]


def readable_frames(
    footage: Path, description: str, need_times: bool = True
) -> Iterator[tuple[Shot, Pixels]]:
    """The frames that decode. A bad one is named and skipped, unless there is no other."""
    any_read = False
    shots = track(read_footage(footage, need_times=need_times), description)
    for shot, decoding in work_ahead(Shot.pixels, shots):
        try:
            frame = decoding.result()
        except InputError as error:
            if not footage.is_dir():
                raise InputError(f"{shot.name}: {error}") from error
            warn(f"skipped {shot.name}: {error}")
            continue
        any_read = True
        yield shot, frame
    if not any_read:
        raise InputError(f"{footage} holds no readable frame")


def print_statuses(
    footage: Path, layout: Layout, judge: Judge, annotated: Path | None = None
) -> None:
    """`annotated` is a picture, a folder or a video for the frames with their spaces drawn on."""
    space_ids = [as_text(space_id) for space_id in layout.space_ids]
    frames = readable_frames(footage, "Classifying", need_times=False)
    blind_check = BlindCheck(thumb_boxes(layout))
    with annotating(annotated, footage, "spaces") if annotated else nullcontext() as annotate:
        for index, (shot, frame) in enumerate(frames):
            fault, _ = blind_check.inspect(thumbnail(frame))
            if fault:
                warn(f"{shot.name}: {fault.detail}")
            occupied = np.full(len(space_ids), np.nan, "f") if fault else judge(frame, layout)
            statuses = statuses_of(occupied)
            confidences = np.nan_to_num(np.maximum(occupied, 1 - occupied)).tolist()
            if index == 0:
                print_rows([("frame", "space_id", "status", "confidence")])
            name = as_text(shot.name)
            print_rows(
                (name, space_id, status, f"{confidence:.4f}")
                for space_id, status, confidence in zip(
                    space_ids, statuses, confidences, strict=True
                )
            )
            if annotate:
                annotate(shot, draw_spaces(frame, layout, statuses))
