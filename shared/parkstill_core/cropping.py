"""The one cropper: every space of a frame, cut out in one pass."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.crop_rule import CropRule
from parkstill_core.images import Pixels, size_of
from parkstill_core.layout import Layout

REMAP_MAX_ROWS = 32766
# Bilinear sampling reads two pixels each way, so a longer stride skips pixels and aliases.
MAX_STRIDE = 2.0


@dataclass(frozen=True)
class _Pass:
    """One `cv2.remap` call, on the frame halved `halvings` times."""

    halvings: int
    spaces: NDArray[np.intp]
    map_xy: NDArray[np.float32]


class Cropper:
    """Build one per layout and keep it: the sampling maps are computed once per frame size."""

    def __init__(self, layout: Layout, rule: CropRule) -> None:
        self.layout = layout
        self.rule = rule
        self._planned_wh = (0, 0)
        self._passes: list[_Pass] = []

    def crop(self, frame: Pixels) -> Pixels:
        """(spaces, size, size, 3), in the layout's order."""
        if size_of(frame) != self._planned_wh:
            self._planned_wh = size_of(frame)
            self._passes = self._plan(self._planned_wh)
        size = self.rule.size
        crops_nhwc = np.empty((len(self.layout.spaces), size, size, 3), np.uint8)
        pyramid = [frame]
        for step in self._passes:
            while len(pyramid) <= step.halvings:
                pyramid.append(_halve(pyramid[-1]))
            strip = cv2.remap(
                pyramid[step.halvings],
                step.map_xy,
                None,
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            crops_nhwc[step.spaces] = strip.reshape(-1, size, size, 3)
        return crops_nhwc

    def _plan(self, size_wh: tuple[int, int]) -> list[_Pass]:
        size = self.rule.size
        # Windows are found in the layout's own picture, so a squeezed stream gives the same crops.
        windows = np.stack([self.rule.window(space.polygon) for space in self.layout.spaces])
        windows *= np.divide(size_wh, self.layout.image_size)
        strides = np.linalg.norm(windows[:, 1:], axis=2).max(axis=1) / size
        halvings = np.ceil(np.log2(strides / MAX_STRIDE)).clip(0, np.log2(min(size_wh)) - 1)
        halvings = halvings.astype(int)
        along = (np.arange(size) + 0.5) / size
        grid = np.stack([np.ones((size, size)), *np.meshgrid(along, along)], axis=-1)
        per_pass = REMAP_MAX_ROWS // size
        passes = []
        for level in np.unique(halvings):
            members = np.flatnonzero(halvings == level)
            for first in range(0, len(members), per_pass):
                spaces = members[first : first + per_pass]
                points = grid @ windows[spaces, None] / 2**level - 0.5
                map_xy = points.reshape(-1, size, 2).astype(np.float32)
                passes.append(_Pass(int(level), spaces, map_xy))
        return passes


def _halve(frame: Pixels) -> Pixels:
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    even = frame[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
