"""Draws landing pads: an H in a ring, on a folding disc, on a square mat, or on bare ground."""

import numpy as np

from parkstill_core.media.images import Pixels
from parkstill_pads.training.drawn.canvas import (
    Canvas,
    Colour,
    Random,
    any_colour,
    any_word,
    pick,
    spokes,
    spread,
)


def draw_h_pad(random: Random) -> Pixels:
    """Draws a pad in RGBA. The outer edge of its ring is the canvas's `RING`."""
    canvas, cloth = Canvas(), any_colour(random)
    ink = any_colour(random, unlike=cloth)
    backing = pick(("mat", "disc", "none"), random, (5, 4, 1.5))
    if backing == "mat":
        draw_mat(canvas, cloth, random)
    elif backing == "disc":
        _folding_disc(canvas, cloth, ink, random)
    inside = 1 - spread(0.04, 0.24, random)
    canvas.disc(1, ink if random.random() < 0.8 else any_colour(random, unlike=cloth))
    canvas.disc(inside, cloth)
    if random.random() < 0.15:  # Lettering or gaps in the ring itself.
        _lettering(canvas, (1 + inside) / 2, 0.8 * (1 - inside), cloth, random)
    if random.random() < 0.2:
        pick((_lettering, _compass), random)(canvas, inside - 0.1, 0.13, ink, random)
        inside -= 0.15
    mark = pick((_capital_h, _small_h, _cross), random, (16, 1, 2))
    mark(canvas, inside * random.uniform(0.5, 0.92), ink, random)
    if random.random() < 0.1:  # Something lies on it.
        start = complex(*random.uniform(-0.9, 0.9, 2))
        end = start + complex(*random.uniform(-0.3, 0.3, 2))
        canvas.bar(start, end, random.uniform(0.05, 0.3), any_colour(random))
    return canvas.weathered(random)


def draw_mat(canvas: Canvas, cloth: Colour, random: Random) -> None:
    """Draws a square mat, perhaps with a border, and with weights on its corners."""
    corners = spokes(4) * (1 + 1j) * spread(1.04, 1.42, random)
    corners += random.uniform(-0.02, 0.02, 4)
    if random.random() < 0.25:
        canvas.polygon(corners * random.uniform(1.02, 1.12), any_colour(random))
    canvas.polygon(corners, cloth)
    for corner in corners[: random.integers(-3, 5).clip(0)]:
        start, end = corner * 0.88 + random.uniform(-0.17, 0.17, (2, 2)) @ (1, 1j)
        canvas.bar(start, end, random.uniform(0.08, 0.25), any_colour(random))


def _folding_disc(canvas: Canvas, cloth: Colour, ink: Colour, random: Random) -> None:
    radius = spread(1.05, 1.42, random)
    if random.random() < 0.6:  # The hem around its spring.
        canvas.disc(radius + 0.03, any_colour(random))
    canvas.disc(radius, cloth)
    if radius > 1.14 and random.random() < 0.7:
        rim = pick((_lettering, _compass), random)
        rim(canvas, (1 + radius) / 2, 0.6 * (radius - 1), ink, random)


def _lettering(canvas: Canvas, radius: float, height: float, ink: Colour, random: Random) -> None:
    places = spokes(min(round(5 * radius / height), 48))
    for place in places[np.sin(2 * np.angle(places)) > random.uniform(-1, 0.6)]:
        canvas.text(any_word(random, 1), radius * place, height, ink)


def _compass(canvas: Canvas, radius: float, height: float, ink: Colour, random: Random) -> None:
    for letter, point in zip("ESWN", spokes(4), strict=True):
        if random.random() < 0.5:
            canvas.text(letter, radius * point, height, ink)
        else:
            canvas.polygon(point * (radius + 0.6 * height * spokes(3)), ink)
    for point in spokes(pick((8, 12, 24, 36), random)):
        if min(abs(point.real), abs(point.imag)) > 0.1:
            canvas.bar(point * (radius - height / 3), point * (radius + height / 3), 0.02, ink)


def _capital_h(canvas: Canvas, reach: float, ink: Colour, random: Random) -> None:
    corner = reach * np.exp(1j * random.uniform(0.8, 1.05))
    stroke = corner.real * spread(0.18, 0.65, random)
    x, y = corner.real - stroke / 2, corner.imag * 1j
    has_serifs = random.random() < 0.06
    for side in (-x, x):
        canvas.bar(side - y, side + y, stroke, ink)
        for end in (side - y, side + y) if has_serifs else ():
            canvas.bar(end - 0.85 * stroke, end + 0.85 * stroke, stroke / 3, ink)
    canvas.bar(-x, x, stroke * random.uniform(0.7, 1.1), ink)


def _small_h(canvas: Canvas, reach: float, ink: Colour, random: Random) -> None:
    x, y, stroke = 0.4 * reach, 0.82j * reach, reach * random.uniform(0.14, 0.32)
    canvas.bar(-x - y, -x + y, stroke, ink)
    canvas.bar(-x - 0.1 * y, x - 0.1 * y, stroke, ink)
    canvas.disc(stroke / 2, ink, x - 0.1 * y)
    canvas.bar(x - 0.1 * y, x + y, stroke, ink)


def _cross(canvas: Canvas, reach: float, ink: Colour, random: Random) -> None:
    """Draws the filmed pads' mark, so that being drawn is no clue to what a mark is."""
    stroke = spread(0.04, 0.2, random)
    for arm in reach * np.exp(0.25j * np.pi * np.array([1, 3])):
        canvas.bar(-arm, arm, stroke, ink)
