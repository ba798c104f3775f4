"""The body of both `classify` commands: footage in, a CSV of statuses out."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np

from parkstill_core.inference.judge import Judge
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.annotation import annotating
from parkstill_core.media.decoding import readable_frames
from parkstill_core.overlay import draw_spaces
from parkstill_core.text.console import print_rows, warn
from parkstill_core.text.tables import as_text
from parkstill_core.view.alignment import thumbnail
from parkstill_core.view.blindness import BlindCheck, thumb_boxes
from parkstill_core.wire.status import statuses_of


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
