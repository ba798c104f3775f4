"""A picture in which each space is a patch of flat colour on a plain ground."""

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import LayoutError, NotALayoutError
from parkstill_core.layouts.formats.drawing import Drawing, Outline, named
from parkstill_core.layouts.layout import MAX_POINTS, MAX_SPACES, MIN_AREA_PX
from parkstill_core.media.images import decode_image, size_of
from parkstill_core.media.pixels import Pixels

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_NOISE = 48  # How far JPEG moves black or white, away from an edge.
_LARGE = 3  # Times the median area.


def read_mask(data: bytes) -> Drawing:
    pixels = _without_noise(decode_image(data))
    flat = _flat(pixels)
    if flat.mean() < 0.5:
        raise NotALayoutError("this picture is no mask: draw the spaces white on black")
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    colours, counts = np.unique(border, axis=0, return_counts=True)
    ground = colours[counts.argmax()]
    painted = cv2.inRange(pixels, ground, ground) == 0
    # Only the patches' insides, which parts those that touch at a corner or differ in colour.
    insides = (painted & flat).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(insides)
    patches = [label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] >= MIN_AREA_PX]
    if len(patches) > MAX_SPACES:
        raise LayoutError(f"it holds {len(patches):,} patches: at most {MAX_SPACES}")
    outlines = [_outline(labels, label, *stats[label, :4].tolist()) for label in patches]
    notes = []
    blobs, blob_at = cv2.connectedComponents(painted.astype(np.uint8))
    if specks := blobs - 1 - len(np.unique(blob_at[np.isin(labels, patches)])):
        notes.append(f"Left out {specks:,} of the mask's marks, too small or thin to be spaces.")
    areas = stats[patches, cv2.CC_STAT_AREA]
    if patches and (large := np.flatnonzero(areas > _LARGE * np.median(areas)) + 1).size:
        notes.append(
            f"Some spaces are over {_LARGE} times the usual size, and may be several that touch: "
            f"{', '.join(map(str, large[:10]))}."
        )
    return Drawing(named([None] * len(outlines), outlines), size_of(pixels), notes=notes)


def _flat(pixels: Pixels) -> NDArray[np.bool_]:
    """Where a pixel has the colour of all its neighbours."""
    change = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS)
    return np.asarray(cv2.inRange(change, np.zeros(3), np.zeros(3)) > 0)


def _without_noise(pixels: Pixels) -> Pixels:
    """Makes a black and white mask exact again after JPEG. Any other stays as it is."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    between = cv2.inRange(grey, np.array(_NOISE), np.array(255 - _NOISE))
    has_both = grey.min() < _NOISE and grey.max() > 255 - _NOISE
    if not has_both or cv2.erode(between, _NEIGHBOURS, iterations=2).any():
        return pixels
    return np.asarray(np.dstack([(grey > 127) * np.uint8(255)] * 3), np.uint8)


def _outline(
    labels: cv2.typing.MatLike, label: int, x: int, y: int, wide: int, tall: int
) -> Outline:
    inside = np.pad(labels[y : y + tall, x : x + wide] == label, 2).astype(np.uint8)
    patch = cv2.dilate(inside, _NEIGHBOURS)
    (contour,), _ = cv2.findContours(patch, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    tolerance = max(1.0, 0.06 * min(cv2.minAreaRect(contour)[1]))
    while len(corners := cv2.approxPolyDP(contour, tolerance, closed=True)) > MAX_POINTS:
        tolerance *= 1.5
    return [(across + x - 2, down + y - 2) for across, down in corners.reshape(-1, 2).tolist()]
