"""Draws things on the ground that are not pads, above all round ones and ones with bold marks."""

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
from parkstill_pads.training.drawn.pads import draw_mat


def draw_thing(random: Random) -> Pixels:
    """Draws one thing in RGBA, about as large as the canvas's `RING`."""
    canvas, body = Canvas(), any_colour(random)
    draw = pick((_manhole, _wheel, _sign, _box, _marking, _drone), random, (3, 3, 4, 4, 3, 1))
    draw(canvas, body, any_colour(random, unlike=body), random)
    return canvas.weathered(random)


def _manhole(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    if random.random() < 0.4:
        draw_mat(canvas, any_colour(random), random)
    for radius in np.linspace(1, 0, random.integers(1, 5), endpoint=False):
        canvas.disc(radius, detail)
        canvas.disc(radius - random.uniform(0.03, 0.12), body)
    width = random.uniform(0.03, 0.1)
    for turn in (1, 1j)[: random.integers(3)]:
        for along in np.linspace(-0.75, 0.75, random.integers(5, 11)):
            end = complex(along, np.sqrt(0.75 - along**2))
            canvas.bar(turn * end, turn * end.conjugate(), width, detail)


def _wheel(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    rim, width = random.uniform(0.55, 0.92), random.uniform(0.03, 0.2)
    canvas.disc(1, detail)
    canvas.disc(rim, body)
    for spoke in spokes(pick((3, 5, 5, 6, 7, 8, 10, 16), random)):
        canvas.bar(0, rim * spoke, width, detail)
    canvas.disc(random.uniform(0.1, 0.4), pick((body, detail), random))


def _sign(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    """Draws a disc or a ring that is empty, or holds some other mark than a pad's."""
    if random.random() < 0.35:
        draw_mat(canvas, body, random)
    if random.random() < 0.75:
        canvas.disc(1, detail)
    canvas.disc(random.uniform(0.72, 0.95), body)
    match random.integers(5):
        case 0 | 1:
            length = int(random.integers(1, 4))
            canvas.text(any_word(random, length), 0, random.uniform(0.7, 1) / length**0.7, detail)
        case 2:
            canvas.bar(-0.65, 0.65, random.uniform(0.1, 0.4), detail)
        case 3:
            canvas.polygon(spokes(pick((3, 4, 24), random)) * random.uniform(0.15, 0.6), detail)


def _box(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    """Draws a slab, a frame or a carton, with panels or things on it."""
    draw_mat(canvas, body, random)
    for _ in range(random.integers(5)):
        start, end = random.uniform(-1, 1, (2, 2)) @ (1, 1j)
        end = complex(start.real, end.imag) if random.random() < 0.6 else end
        canvas.bar(start, end, spread(0.05, 1.2, random), pick((body, detail, detail), random))


def _marking(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    """Draws a word, an arrow, or the lines of bays or of a crossing."""
    width = spread(0.04, 0.25, random)
    match random.integers(3):
        case 0:
            length = int(random.integers(1, 6))
            canvas.text(any_word(random, length), 0, 2 / (length + 0.5), body)
        case 1:
            canvas.bar(-1.3, 0.7, 2 * width, body)
            canvas.polygon(0.7 + 0.6 * spokes(3), body)
        case _:
            for x in np.linspace(-1.3, 1.3, random.integers(3, 7)):
                canvas.bar(x - 1.3j, x + 1.3j, width, body)
            y = 1j * pick((-1.3, 0, 2), random)
            canvas.bar(y - 1.4, y + 1.4, width, body)


def _drone(canvas: Canvas, body: Colour, detail: Colour, random: Random) -> None:
    rotor = random.uniform(0.08, 0.45)
    for arm in spokes(4):
        canvas.bar(0, arm, 0.12, body)
        canvas.disc(rotor, body, arm)
    canvas.bar(-0.3 - 0.3j, 0.3 + 0.3j, 0.4, pick((body, detail), random))
