"""The body of both `classify` commands: footage in, a CSV of statuses out."""

from contextlib import nullcontext
from itertools import repeat
from pathlib import Path

import numpy as np

from parkstill_core.inference.judge import Judge
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.annotation import annotating
from parkstill_core.media.decoding import readable_frames
from parkstill_core.overlay import draw_spaces
from parkstill_core.pipeline import Pipeline
from parkstill_core.text.console import print_rows, warn
from parkstill_core.text.tables import as_text


def print_statuses(
    footage: Path, layout: Layout, judge: Judge, annotated: Path | None = None
) -> None:
    """Prints each frame's statuses, and draws them into `annotated`: a picture, folder or video."""
    space_ids = [as_text(space_id) for space_id in layout.space_ids]
    frames = readable_frames(footage, "Classifying", need_times=False, keep_damaged=True)
    pipeline, unjudged = Pipeline(layout, judge), Pipeline(layout, None)
    with annotating(annotated, footage, "spaces") if annotated else nullcontext() as annotate:
        for index, (shot, frame) in enumerate(frames):
            observation = (unjudged if shot.is_damaged else pipeline).observe_alone(frame)
            if fault := observation.view.fault:
                warn(f"{shot.name}: {fault.detail}")
            occupied, statuses = observation.occupied, observation.statuses
            confidences = np.nan_to_num(np.maximum(occupied, 1 - occupied)).tolist()
            if index == 0:
                print_rows([("frame", "space_id", "status", "confidence")])
            name = as_text(shot.name)
            print_rows(zip(repeat(name), space_ids, statuses, map("{:.4f}".format, confidences)))
            if annotate:
                annotate(shot, draw_spaces(frame, layout, statuses))
