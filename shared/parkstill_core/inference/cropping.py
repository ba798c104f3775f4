"""The one cropper: every space of a frame, cut out in one pass."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels, size_of

REMAP_MAX_ROWS = 32766
# Bilinear sampling reads two pixels each way, so a longer stride skips pixels and aliases.
MAX_STRIDE = 2.0


@dataclass(frozen=True)
class _Pass:
    """One `cv2.remap` call, on the frame or on a part of it halved `halvings` times."""

    halvings: int
    spaces: NDArray[np.intp]
    maps: tuple[cv2.typing.MatLike, ...]
    """A row for each space, in OpenCV's fixed point, which samples nearly twice as fast."""


class Cropper:
    """Cuts out one layout's spaces. Keep it: its maps are computed once per frame size."""

    def __init__(self, layout: Layout, rule: CropRule, *, rough: bool = False) -> None:
        """A `rough` cropper skips the pixels between its samples, which is quick but aliases."""
        self._max_stride = np.inf if rough else MAX_STRIDE
        self.layout = layout
        self.rule = rule
        self._planned_wh = (0, 0)
        self._passes: list[_Pass] = []
        self._halved_part = np.s_[:, :]

    def crop(self, frame: Pixels, which: NDArray[np.bool_] | None = None) -> Pixels:
        """Gives (spaces, size, size, 3) crops in the layout's order: of all, or of `which`."""
        if size_of(frame) != self._planned_wh:
            self._planned_wh = size_of(frame)
            self._plan(self._planned_wh)
        size = self.rule.size
        crops_nhwc = np.empty((len(self.layout.spaces), size, size, 3), np.uint8)
        pyramid = [frame]
        row = size**2 if size**2 <= REMAP_MAX_ROWS else size  # Long rows are quicker.
        for step in self._passes:
            spaces, (whole_xy, fractions) = step.spaces, step.maps
            if which is not None:
                if not (chosen := which[spaces]).any():
                    continue
                spaces, whole_xy, fractions = spaces[chosen], whole_xy[chosen], fractions[chosen]
            while len(pyramid) <= step.halvings:
                larger = pyramid[-1] if len(pyramid) > 1 else frame[self._halved_part]
                pyramid.append(_halve(larger))
            strip = cv2.remap(
                pyramid[step.halvings],
                whole_xy.reshape(-1, row, 2),
                fractions.reshape(-1, row),
                cv2.INTER_LINEAR,
                borderMode=cv2.BORDER_REPLICATE,
            )
            crops_nhwc[spaces] = strip.reshape(-1, size, size, 3)
        return crops_nhwc if which is None else crops_nhwc[which]

    def _plan(self, size_wh: tuple[int, int]) -> None:
        size = self.rule.size
        # Windows are found in the layout's own picture, so a squeezed stream gives the same crops.
        windows = np.stack([self.rule.window(space.polygon) for space in self.layout.spaces])
        windows *= np.divide(size_wh, self.layout.image_size)
        strides = np.linalg.norm(windows[:, 1:], axis=2).max(axis=1) / size
        halvings = np.ceil(np.log2(np.maximum(strides / self._max_stride, 1))).clip(
            0, np.log2(min(size_wh)) - 1
        )
        halvings = halvings.astype(int)
        if halvings.any():
            (left, top), (right, bottom) = _bounds(
                windows[halvings > 0], int(halvings.max()), size_wh
            )
            self._halved_part = np.s_[top:bottom, left:right]
            windows[halvings > 0, 0] -= left, top
        along = (np.arange(size) + 0.5) / size
        grid = np.stack([np.ones((size, size)), *np.meshgrid(along, along)], axis=-1)
        per_pass = REMAP_MAX_ROWS // size
        self._passes = []
        for level in np.unique(halvings):
            members = np.flatnonzero(halvings == level)
            for first in range(0, len(members), per_pass):
                spaces = members[first : first + per_pass]
                points = grid @ windows[spaces, None] / 2**level - 0.5
                map_xy = points.reshape(len(spaces), -1, 2).astype(np.float32)
                maps = cv2.convertMaps(map_xy, np.empty(0, np.float32), cv2.CV_16SC2)
                self._passes.append(_Pass(int(level), spaces, maps))


def _bounds(
    windows: NDArray[np.float64], halvings: int, size_wh: tuple[int, int]
) -> NDArray[np.int_]:
    """(2, 2): the corners of the part that the windows need, on the coarsest level's grid.

    So halving that part alone gives the same pixels as halving the whole frame.
    """
    corners = (np.array([[1, 0, 0], [1, 1, 0], [1, 0, 1], [1, 1, 1]]) @ windows).reshape(-1, 2)
    cell = 2**halvings
    cells = corners.clip(0, size_wh).astype(int) // cell
    return np.stack([np.maximum(cells.min(axis=0) - 2, 0) * cell, (cells.max(axis=0) + 2) * cell])


def _halve(frame: Pixels) -> Pixels:
    height, width = frame.shape[0] // 2, frame.shape[1] // 2
    even = frame[: 2 * height, : 2 * width]
    return np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
