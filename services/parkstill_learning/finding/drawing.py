"""A proposal drawn on a frame."""

import cv2
import numpy as np

from parkstill_core.layouts.proposal import Proposal
from parkstill_core.media.images import Pixels, size_of

# These stay apart for colour-blind readers.
_SURE, _DOUBTFUL, _INFORMAL = (40, 170, 255), (255, 225, 40), (235, 90, 200)
_NARROWEST = 1280  # A smaller frame is enlarged, so that the ids can be read.


def draw_proposal(frame: Pixels, proposal: Proposal) -> Pixels:
    """Outlines spaces in blue, doubtful ones in yellow and informal places in pink, with ids."""
    zoom = max(1, _NARROWEST / frame.shape[1])
    picture = np.asarray(cv2.resize(frame, None, fx=zoom, fy=zoom), np.uint8)
    scale = np.divide(size_of(picture), proposal.image_size)
    unit = picture.shape[1] / _NARROWEST
    coloured = [(space, _DOUBTFUL if space.doubtful else _SURE) for space in proposal.spaces]
    for space, colour in coloured + [(place, _INFORMAL) for place in proposal.informal]:
        outline = (space.polygon * scale).round().astype(np.int32)
        cv2.polylines(picture, [outline], True, colour, round(1.5 * unit), cv2.LINE_AA)
        font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.4 * unit
        (width, height), _ = cv2.getTextSize(space.id, font, size, 1)
        left, base = (outline.mean(axis=0) + np.array([-width, height]) / 2).astype(int).tolist()
        cv2.rectangle(picture, (left, base - height), (left + width, base + 1), (0, 0, 0), -1)
        cv2.putText(picture, space.id, (left, base), font, size, colour, 1, cv2.LINE_AA)
    return picture
