"""Draws the pad's box on a frame."""

import cv2

from parkstill_core.media.images import Pixels
from parkstill_pads.search import Box

_COLOUR = (230, 80, 20)


def draw_pad(frame: Pixels, box: Box | None) -> Pixels:
    picture = frame.copy()
    thickness = max(2, round(frame.shape[1] / 400))
    if box is None:
        corner, font = (4 * thickness, 14 * thickness), cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, "no pad", corner, font, 0.4 * thickness, _COLOUR, thickness)
    else:
        left, top, right, bottom = map(round, box)
        cv2.rectangle(picture, (left, top), (right - 1, bottom - 1), _COLOUR, thickness)
    return picture
