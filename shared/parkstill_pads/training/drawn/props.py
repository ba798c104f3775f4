"""Lays drawn pads and clutter on the real ground of a training crop."""

from collections import deque
from collections.abc import Callable

import numpy as np

from parkstill_core.media.images import Pixels
from parkstill_pads.training.drawn.canvas import RING, Random, spread
from parkstill_pads.training.drawn.pads import draw_h_pad
from parkstill_pads.training.drawn.paving import draw_paving
from parkstill_pads.training.drawn.things import draw_thing
from parkstill_pads.training.labels import Outline, box_around
from parkstill_pads.training.scenes import Scene, any_view, lay, paint

_DRAWN_WIDTH = box_around(RING).size_wh[0]
_STOCK = 200


class Props:
    """An endless supply of drawn pads, paving and look-alikes."""

    def __init__(self, random: Random, in_colour: bool) -> None:
        self._random = random
        self._pads = _Stock(lambda: Scene.of(draw_h_pad(random), in_colour, RING), 8, random)
        self._things = _Stock(lambda: Scene.of(draw_thing(random), in_colour), 12, random)
        self._paving = _Stock(lambda: Scene.of(draw_paving(random), in_colour), 40, random)

    def paving(self) -> Scene:
        return self._paving.take()

    def add_pad(self, crop: Pixels, mask: Pixels, place: Outline, width: float) -> None:
        self._lay(crop, mask, self._pads.take(), place, width)

    def add_clutter(self, crop: Pixels, mask: Pixels, is_subject: bool) -> None:
        """Clutters a crop that has no pad yet.

        With `is_subject` none will follow, so a thing may take its place, as in a close-up.
        """
        random, side = self._random, len(crop)
        if random.random() < 0.15:  # Pads are light on dark too, so look-alikes must be.
            np.invert(crop, out=crop)
        if random.random() < 0.35:
            paving, place = self.paving(), random.uniform(0, side, 2)
            paint(
                crop, mask, paving, any_view(paving.centre, place, spread(0.25, 3, random), random)
            )
        if random.random() < 0.2:
            place = random.uniform(0, side, 2)
            self._lay(crop, mask, self._things.take(), place, spread(10, 40, random))
        if is_subject and random.random() < 0.5:
            # Kept mostly inside: a ring of which only the edge shows may well be a pad's.
            place = side * random.uniform(0.25, 0.75, 2)
            self._lay(crop, mask, self._things.take(), place, spread(30, 0.75 * side, random))

    def _lay(self, crop: Pixels, mask: Pixels, thing: Scene, place: Outline, width: float) -> None:
        view = any_view(thing.centre, place, width / _DRAWN_WIDTH, self._random, flattest=0.45)
        lay(crop, mask, thing, view)


class _Stock:
    """Hands out recent drawings, each about `uses` times: drawing costs more than laying."""

    def __init__(self, draw: Callable[[], Scene], uses: int, random: Random) -> None:
        self._draw, self._uses, self._random = draw, uses, random
        self._recent: deque[Scene] = deque(maxlen=_STOCK)

    def take(self) -> Scene:
        if len(self._recent) < _STOCK or self._random.random() * self._uses < 1:
            self._recent.append(self._draw())
            return self._recent[-1]
        return self._recent[int(self._random.integers(_STOCK))]
