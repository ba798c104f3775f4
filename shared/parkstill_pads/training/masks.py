"""Refines a box into a mask by thresholding, as the paper does."""

import cv2
import numpy as np

from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.search import Box, scale_to
from parkstill_pads.training.labels import Outline, box_around

_SIDE = 128
_MARGIN = 0.15
# The shares of pixels below each threshold tried. Glare and shadow defeat any single one.
_LEVELS = np.linspace(0.04, 0.96, 24)
_LEAST_IOU = 0.75
_LEAST_FILL = 0.5


def ellipse_outline(
    centre: tuple[float, float], axes: tuple[float, float], degrees: float = 0
) -> Outline:
    """Returns the points round an ellipse.

    As in OpenCV, `axes` are whole lengths, and the first is turned by `degrees`.
    """
    turns = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    points = (axes[0] * np.cos(turns) + 1j * axes[1] * np.sin(turns)) / 2
    points = points * np.exp(1j * np.radians(degrees))
    return np.asarray(np.stack([points.real, points.imag], 1) + centre)


def refine(frame: Pixels, box: Box) -> Outline:
    """Outlines the mark that fills the box or, if none stands out, the ellipse that does."""
    mark = find_mark(frame, box)
    if mark is None:
        return ellipse_outline(box.centre, box.size_wh)
    found = box_around(mark)
    return np.asarray((mark - found[:2]) / found.size_wh * box.size_wh + box[:2])


def find_mark(frame: Pixels, box: Box) -> Outline | None:
    """Finds the convex hull of the dark, light or coloured shape that best fits the box, if any."""
    margin = np.multiply(box.size_wh, _MARGIN) + 2
    around = Box(*np.floor(box[:2] - margin), *np.ceil(box[2:] + margin))
    left, top, right, bottom = map(int, around.within(Box(0, 0, *size_of(frame))))
    patch = scale_to(frame[top:bottom, left:right], _SIDE)
    pixel = np.divide((right - left, bottom - top), size_of(patch))
    best, best_iou = None, _LEAST_IOU
    for channel in cv2.split(cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb)):
        for level in np.unique(np.quantile(channel, _LEVELS).round()):
            for shapes in (channel < level, channel > level):
                contours, _ = cv2.findContours(
                    shapes.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
                )
                for contour in (contour for contour in contours if len(contour) >= 4):
                    _, _, width, height = cv2.boundingRect(contour)
                    if 2 * width * height * pixel[0] * pixel[1] < box.area:
                        continue
                    hull = cv2.convexHull(contour)
                    outline = (hull[:, 0] + 0.5) * pixel + (left, top)
                    iou = box_around(outline).iou(box)
                    if iou > best_iou and cv2.contourArea(hull) >= _LEAST_FILL * width * height:
                        best, best_iou = outline, iou
    return best
