"""A transparent canvas on which one thing is drawn, and the random choices that drawings share."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from parkstill_core.media.images import Pixels
from parkstill_pads.training.labels import Outline
from parkstill_pads.training.masks import ellipse_outline

type Colour = tuple[int, ...]
type Random = np.random.Generator

_SIDE = 224
_UNIT = 76
_SUBPIXEL_BITS = 4
_LEAST_CONTRAST = 45
# Black, white, orange, blue and yellow.
_USUAL = ((25, 25, 28), (235, 235, 235), (240, 105, 25), (30, 90, 200), (240, 205, 35))
RING = ellipse_outline((_SIDE / 2, _SIDE / 2), (2 * _UNIT, 2 * _UNIT))
"""The circle of radius 1, in a canvas's pixels."""


class Canvas:
    """RGBA pixels. A point is a complex number: 0 is the centre, and 1.47 the right edge."""

    def __init__(self) -> None:
        self.pixels: Pixels = np.zeros((_SIDE, _SIDE, 4), np.uint8)

    def polygon(self, corners: ArrayLike, colour: Colour) -> None:
        # OpenCV measures from the first pixel's centre.
        at = (np.asarray(corners) * _UNIT + (_SIDE - 1) / 2 * (1 + 1j)) * 2**_SUBPIXEL_BITS
        points = np.stack([at.real, at.imag], 1).round().astype(np.int32)
        cv2.fillPoly(self.pixels, [points], (*colour, 255), shift=_SUBPIXEL_BITS)

    def disc(self, radius: float, colour: Colour, centre: complex = 0) -> None:
        self.polygon(centre + radius * spokes(48), colour)

    def bar(self, start: complex, end: complex, width: float, colour: Colour) -> None:
        across = 1j * np.exp(1j * np.angle(end - start)) * width / 2
        self.polygon([start - across, end - across, end + across, start + across], colour)

    def text(self, text: str, centre: complex, height: float, colour: Colour) -> None:
        font, thickness = cv2.FONT_HERSHEY_DUPLEX, 2
        scale = cv2.getFontScaleFromHeight(font, max(round(height * _UNIT), 5), thickness)
        (wide, tall), _ = cv2.getTextSize(text, font, scale, thickness)
        at = centre * _UNIT + complex(_SIDE - wide, _SIDE + tall) / 2
        corner = round(at.real), round(at.imag)
        cv2.putText(self.pixels, text, corner, font, scale, (*colour, 255), thickness)

    def weathered(self, random: Random) -> Pixels:
        """Returns the drawing with creases and uneven light."""
        light = blotches(_SIDE, int(random.integers(3, 24)), random.uniform(0, 45), random)
        for _ in range(random.integers(8)):
            start, end = random.integers(0, _SIDE, (2, 2)).tolist()
            cv2.line(light, start, end, random.uniform(95, 160), int(random.integers(1, 5)))
        *channels, alpha = cv2.split(self.pixels)
        sheen = random.uniform(0.2, 0.8)
        lit = [cv2.addWeighted(channel, 1, light, sheen, -128 * sheen) for channel in channels]
        return np.asarray(cv2.merge([*lit, alpha]))


def spokes(count: int) -> Outline:
    """Returns points spread evenly round the circle of radius 1."""
    return np.asarray(np.exp(2j * np.pi * np.arange(count) / count))


def blotches(side: int, across: int, depth: float, random: Random) -> Pixels:
    """Returns smooth noise that lies within `depth` of 128."""
    coarse = random.uniform(128 - depth, 128 + depth, (across, across)).astype(np.uint8)
    return np.asarray(cv2.resize(coarse, (side, side)))


def any_colour(random: Random, unlike: Colour | None = None) -> Colour:
    """Picks a colour, most often a usual one for pads. Even in grey it differs from `unlike`."""
    while True:
        usual = np.add(pick(_USUAL, random, (3, 3, 1, 1, 1)), random.integers(-20, 21))
        colour = tuple((usual if random.random() < 0.7 else random.integers(0, 256, 3)).tolist())
        if unlike is None or abs(_luma(colour) - _luma(unlike)) > _LEAST_CONTRAST:
            return colour


def any_word(random: Random, length: int) -> str:
    """Picks letters and digits, without the H and the X that mark a pad."""
    return "".join(pick("ABCDEFGJLOPRSTUVZ02356789", random) for _ in range(length))


def pick[T](options: Sequence[T], random: Random, weights: Sequence[float] | None = None) -> T:
    bounds = np.cumsum(weights or [1] * len(options))
    return options[int(bounds.searchsorted(random.random() * bounds[-1], "right"))]


def spread(least: float, most: float, random: Random) -> float:
    """Picks a size, with each doubling as likely as the next."""
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def _luma(colour: Colour) -> float:
    red, green, blue = colour
    return 0.299 * red + 0.587 * green + 0.114 * blue
