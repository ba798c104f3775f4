"""Searches a frame for the pad's box, given a function that makes heat maps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels, size_of

THRESHOLD = 0.5
CLOSE_UP_SIDE = 128
_CLOSE_UP_SHARE = 0.5  # Of a close-up's width, taken by what is looked at.
# A second look can reject a faint region, so the first may be generous.
_FAINT = 0.25
_MOST_LOOKS = 3
_WIDE_SIDE = 96  # A pad that fills the frame is then as large as one in a close-up.

type Heat = NDArray[np.float32]
type HeatOf = Callable[[Pixels], Heat]


class Box(NamedTuple):
    """A rectangle in pixels from the top left corner: a whole frame is (0, 0, width, height)."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x_min + self.x_max) / 2, (self.y_min + self.y_max) / 2

    @property
    def size_wh(self) -> tuple[float, float]:
        return self.x_max - self.x_min, self.y_max - self.y_min

    @property
    def area(self) -> float:
        width, height = self.size_wh
        return max(width, 0) * max(height, 0)

    def within(self, other: Box) -> Box:
        """Clips the box to `other`. Its area is 0 if they do not overlap."""
        return Box(
            *map(max, self[:2], other[:2], strict=True),
            *map(min, self[2:], other[2:], strict=True),
        )

    def iou(self, other: Box) -> float:
        shared = self.within(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0


@dataclass(frozen=True)
class Pad:
    box: Box
    confidence: float


@dataclass(frozen=True)
class PadSearch:
    """Turns a model's heat maps into the pad's box.

    `heat_of` takes (height, width, 3) pixels, and gives a map of the same or a smaller size.
    """

    heat_of: HeatOf
    side: int
    """The frame is scaled until its longer side is this."""
    multiple: int
    """It is then padded with black until both sides are multiples of this."""
    second_look: bool
    enough: float = 1
    """A second look that is surer than this ends the search."""

    def find(self, frame: Pixels) -> Pad | None:
        """Returns the likeliest pad, however unsure."""
        whole = Box(0, 0, *size_of(frame))
        if not self.second_look:
            return next(iter(self._look(frame, whole, self.side, THRESHOLD)), None)
        seen = []
        confirmed = (self._confirm(frame, box) for box in self._candidates(frame, whole))
        for pad in filter(None, confirmed):
            if pad.confidence > self.enough:
                return pad
            seen.append(pad)
        return max(seen, key=lambda pad: pad.confidence, default=None)

    def _candidates(self, frame: Pixels, whole: Box) -> Iterator[Box]:
        """Yields the places worth a second look. The last is for a pad that is very near."""
        for side, most in ((self.side, _MOST_LOOKS), (_WIDE_SIDE, 1)):
            faint = self._look(frame, whole, side, _FAINT)
            faint.sort(key=lambda pad: -pad.confidence)
            yield from (pad.box for pad in faint[:most])

    def _confirm(self, frame: Pixels, box: Box) -> Pad | None:
        pad = self._look_closely(frame, box)
        # A close-up framed on a part of the pad, or on far more, is framed again.
        return self._look_closely(frame, pad.box) if pad and pad.box.iou(box) < 0.5 else pad

    def _look_closely(self, frame: Pixels, box: Box) -> Pad | None:
        """Searches again, in a crop around the box.

        At one scale, a far pad's edges are sharper, and a look-alike's details show.
        """
        x, y = box.centre
        reach = max(*box.size_wh, 16) / _CLOSE_UP_SHARE / 2
        view = Box(*(round(edge) for edge in (x - reach, y - reach, x + reach, y + reach)))
        view = view.within(Box(0, 0, *size_of(frame)))
        side = round(CLOSE_UP_SIDE * max(view.size_wh) / (2 * reach))
        return next(iter(self._look(frame, view, side, THRESHOLD)), None)

    def _look(self, frame: Pixels, view: Box, side: int, threshold: float) -> list[Pad]:
        left, top, right, bottom = map(int, view)
        scaled = scale_to(frame[top:bottom, left:right], side)
        padded = pad_to(scaled, self.multiple)
        heat = self.heat_of(padded)
        stride = len(padded) / len(heat)
        columns, rows = np.ceil(np.divide(size_of(scaled), stride)).astype(int)
        cell = np.tile(np.divide(view.size_wh, size_of(scaled)) * stride, 2)
        corner = np.array([left, top] * 2)
        return [
            Pad(Box(*(cell * pad.box + corner).tolist()).within(view), pad.confidence)
            for pad in regions_of(heat[:rows, :columns], threshold)
        ]


def scale_to(frame: Pixels, side: int) -> Pixels:
    """Resizes a frame so that its longer side is `side`."""
    size_wh = [max(1, round(length * side / max(size_of(frame)))) for length in size_of(frame)]
    # Halving is OpenCV's quick way to shrink without aliasing.
    while frame.shape[1] >= 2 * size_wh[0] and frame.shape[0] >= 2 * size_wh[1]:
        half_wh = [length // 2 for length in size_of(frame)]
        frame = np.asarray(cv2.resize(frame, half_wh, interpolation=cv2.INTER_LINEAR))
    return np.asarray(cv2.resize(frame, size_wh))


def pad_to(frame: Pixels, multiple: int) -> Pixels:
    right, bottom = (-length % multiple for length in size_of(frame))
    return np.asarray(cv2.copyMakeBorder(frame, 0, bottom, 0, right, cv2.BORDER_CONSTANT))


def regions_of(heat: Heat, threshold: float) -> list[Pad]:
    """Finds the regions above the threshold, longest perimeter first, in the heat map's cells.

    A region's confidence is its mean heat.
    """
    hot = (heat > threshold).astype(np.uint8)
    contours, _ = cv2.findContours(hot, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    longest = sorted(contours, key=lambda contour: -cv2.arcLength(contour, True))
    regions = []
    for contour in longest[: 4 * _MOST_LOOKS]:
        x, y, width, height = cv2.boundingRect(contour)
        rows, columns = slice(y, y + height), slice(x, x + width)
        left, right = _edges(heat[rows].max(0), columns, threshold)
        top, bottom = _edges(heat[:, columns].max(1), rows, threshold)
        confidence = heat[rows, columns][hot[rows, columns] > 0].mean()
        regions.append(Pad(Box(left, top, right, bottom), float(confidence)))
    return regions


def _edges(profile: Heat, span: slice, threshold: float) -> tuple[float, float]:
    """Finds where the heat crosses the threshold, between cells: a far pad is only a few wide."""

    def beyond(inside: int, outside: int) -> float:
        if not 0 <= outside < len(profile) or profile[outside] > threshold:
            return 0.0
        return float((profile[inside] - threshold) / (profile[inside] - profile[outside])) - 0.5

    first, last = span.start, span.stop - 1
    return first - beyond(first, first - 1), last + 1 + beyond(last, last + 1)
