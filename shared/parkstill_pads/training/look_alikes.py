"""Keeps the places that a network in training takes for pads, to show it them again."""

from collections import deque

import numpy as np

from parkstill_core.media.images import Pixels
from parkstill_pads.search import Box, HeatOf, pad_to, regions_of
from parkstill_pads.training.scenes import Scene, any_view, paint

_KEPT = 400
_WARM = 0.2
_CELL = 4  # In a scene's pixels: it is searched at half size, and the heat map halves that.


class LookAlikes:
    """The latest hard negatives. Random crops seldom frame a car just as a close-up does."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._found: deque[tuple[Scene, Box]] = deque(maxlen=_KEPT)

    def __len__(self) -> int:
        return len(self._found)

    def search(self, scene: Scene, heat_of: HeatOf) -> None:
        """Keeps the warmest places of a scene that has no pad."""
        regions = regions_of(heat_of(pad_to(scene.pyramid[1], 32)), _WARM)
        regions.sort(key=lambda region: -region.confidence)
        self._found.extend((scene, region.box) for region in regions[:3])

    def paint(self, crop: Pixels, mask: Pixels) -> None:
        """Paints a close-up of one of them."""
        random = self._random
        scene, box = self._found[int(random.integers(len(self)))]
        place = len(crop) * random.uniform(0.35, 0.65, 2)
        scale = random.uniform(40, 80) / max(_CELL * max(box.size_wh), 20)
        view = any_view(_CELL * np.array(box.centre), place, scale, random, flattest=0.85)
        paint(crop, mask, scene, view)
