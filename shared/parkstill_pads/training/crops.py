"""Makes endless training crops from a few flights: each pad at any size, slant, light and place."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.search import Heat, HeatOf, scale_to
from parkstill_pads.training.drawn.canvas import spread
from parkstill_pads.training.drawn.props import Props
from parkstill_pads.training.labels import Label, Outline, box_around, with_frames
from parkstill_pads.training.lighting import relight, scribble, smear
from parkstill_pads.training.look_alikes import LookAlikes
from parkstill_pads.training.masks import refine
from parkstill_pads.training.scenes import Scene, any_view, paint, paint_out

_KEPT_SIDE = 640
_SMALLEST_PAD = 11
_FAR_AREA = 1000
_PAD_SHARE = 0.7
_DRAWN_SHARE = 0.5
_LOOK_ALIKE_SHARE = 0.4
_BLANK_SHARE = 0.12
_GREY = 8  # The most that the channels of a grey frame differ, after compression.


class CropMaker:
    """Makes batches of randomly varied crops and their masks from labelled frames.

    `in_colour` is False if every pad was filmed in grey. All crops are then grey too, or colour
    alone would tell the frames with no pad.

    With `h_pads`, half of the pads are drawn ring-and-H pads, and the ground gets drawn clutter.
    """

    def __init__(self, labels: Sequence[Label], seed: int, h_pads: bool = False) -> None:
        self._random = np.random.default_rng(seed)
        kept = [(label, *_shrunk(label, frame)) for label, frame in with_frames(labels, "Reading")]
        has_pad = np.array([outline is not None for _, _, outline in kept])
        if not has_pad.any():
            raise InputError("no readable frame has a box, so there is no pad to learn")
        self.in_colour = any(_has_colour(frame) for label, frame, _ in kept if label.box)
        self._scenes = [Scene.of(frame, self.in_colour, outline) for _, frame, outline in kept]
        self._props = Props(self._random, self.in_colour) if h_pads else None
        # A long flight shows much the same thing again and again.
        lengths = Counter(label.flight for label, _, _ in kept)
        weights = np.array([lengths[label.flight] ** -0.5 for label, _, _ in kept])
        self._any = weights.cumsum()
        self._with_pad = (weights * has_pad).cumsum()
        # In a flight, a frame with no box may still show a sliver of the pad.
        flights = {label.flight for label, _, _ in kept if label.box}
        self._elsewhere = (weights * [label.flight not in flights for label, _, _ in kept]).cumsum()
        self._look_alikes = LookAlikes(self._random)

    def batch(self, count: int, side: int) -> tuple[Pixels, Heat]:
        """Makes RGB crops of (count, side, side, 3), and masks of (count, side / 2, side / 2)."""
        crops, masks = zip(*(self._crop(side) for _ in range(count)), strict=True)
        if not self.in_colour:
            crops = tuple(cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB) for crop in crops)
        return np.stack(crops), np.divide(np.stack(masks), 255, dtype=np.float32)

    def find_look_alikes(self, heat_of: HeatOf) -> None:
        """Searches one scene with no pad. Later batches show what `heat_of` took for one."""
        if self._props and self._random.random() < 0.3:
            self._look_alikes.search(self._props.paving(), heat_of)
        elif self._elsewhere[-1]:
            self._look_alikes.search(self._draw(self._elsewhere), heat_of)

    def _crop(self, side: int) -> tuple[Pixels, Pixels]:
        random = self._random
        crop = np.zeros((side, side, 3) if self.in_colour else (side, side), np.uint8)
        mask = np.zeros((side, side), np.uint8)
        with_pad = random.random() < _PAD_SHARE
        is_drawn = with_pad and self._props is not None and random.random() < _DRAWN_SHARE
        if not with_pad and self._look_alikes and random.random() < _LOOK_ALIKE_SHARE:
            self._look_alikes.paint(crop, mask)
        elif not with_pad or is_drawn or random.random() < 0.8:
            scene = self._draw(self._any)
            middle = np.array([side, side]) / 2
            view = any_view(self._busy_spot(scene), middle, spread(0.35, 4, random), random)
            paint(crop, mask, scene, view)
            if random.random() < 0.3:
                scribble(crop, mask, random)
            if self._props and (is_drawn or not with_pad) and not mask.any():
                self._props.add_clutter(crop, mask, is_subject=not with_pad)
        if self._props and is_drawn:
            self._props.add_pad(crop, mask, *self._pad_placing(side))
        elif with_pad:
            self._add_pad(crop, mask)
        # Smeared, a far pad is only a blob, and would teach that blobs are pads.
        if self._props and not 0 < np.count_nonzero(mask) < _FAR_AREA:
            crop = smear(crop, random)
        cut: tuple[slice, slice] = slice(0), slice(None)
        if random.random() < 0.2:  # The black that pads a frame, which may cut the pad.
            beyond = slice(round(side * random.uniform(0.5, 1)), None)
            cut = (beyond, slice(None)) if random.random() < 0.5 else (slice(None), beyond)
        crop = relight(crop, random)
        crop[cut] = mask[cut] = 0
        return crop, scale_to(mask, side // 2)

    def _busy_spot(self, scene: Scene) -> Outline:
        """Picks, of a few places, the one with most contrast. Bare ground teaches little."""
        small = scene.pyramid[3]
        spots = self._random.integers(0, size_of(small), (4, 2))
        x, y = max(spots, key=lambda at: np.ptp(small[at[1] :, at[0] :][:5, :5]))
        return np.array([8 * (x + 2.5), 8 * (y + 2.5)])

    def _add_pad(self, crop: Pixels, mask: Pixels) -> None:
        random = self._random
        scene = self._draw(self._with_pad)
        assert scene.outline is not None
        box = box_around(scene.outline)
        place, width = self._pad_placing(len(crop))
        slanted = min(box.size_wh) / max(box.size_wh)
        view = any_view(
            np.array(box.centre), place, width / max(box.size_wh), random, 0.4 / slanted
        )
        # Cut out, the pad has to be known without the vehicle that carries it.
        reach = random.uniform(1.1, 2) if random.random() < 0.35 else None
        paint(crop, mask, scene, view, reach)
        if random.random() < _BLANK_SHARE:
            paint_out(crop, mask)

    def _pad_placing(self, side: int) -> tuple[Outline, float]:
        """Picks a pad's centre and width in a crop."""
        random = self._random
        # A third are like the detector's close-ups.
        close_up = random.random() < 0.33
        width = spread(45, 90, random) if close_up else spread(_SMALLEST_PAD, 1.1 * side, random)
        inset = 0.15 if random.random() < 0.6 else 0
        return side * random.uniform(inset, 1 - inset, 2), width

    def _draw(self, cumulative: NDArray[np.float64]) -> Scene:
        at = cumulative.searchsorted(self._random.random() * cumulative[-1], "right")
        return self._scenes[int(at)]


def _shrunk(label: Label, frame: Pixels) -> tuple[Pixels, Outline | None]:
    small = scale_to(frame, _KEPT_SIDE)
    if label.box is None:
        return small, None
    outline = refine(frame, label.box) if label.outline is None else label.outline
    return small, outline * size_of(small) / size_of(frame)


def _has_colour(frame: Pixels) -> bool:
    return bool(np.ptp(frame[::8, ::8], axis=2).max() > _GREY)
