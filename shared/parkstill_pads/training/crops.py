"""Makes endless training crops from a few flights: each pad at any size, slant, light and place."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.search import Heat, scale_to
from parkstill_pads.training.labels import Label, Outline, box_around, with_frames
from parkstill_pads.training.lighting import relight, scribble
from parkstill_pads.training.masks import refine

_KEPT_SIDE = 640
_SMALLEST_PAD = 11
_PAD_SHARE = 0.7
_BLANK_SHARE = 0.12
_GREY = 8  # The most that the channels of a grey frame differ, after compression.


@dataclass(frozen=True)
class _Scene:
    pyramid: list[Pixels]
    """The frame, then halved again and again, so that a far view does not alias."""
    outline: Outline | None


class CropMaker:
    """Makes batches of randomly varied crops and their masks from labelled frames.

    `in_colour` is False if every pad was filmed in grey. All crops are then grey too, or colour
    alone would tell the frames with no pad.
    """

    def __init__(self, labels: Sequence[Label], seed: int) -> None:
        self._random = np.random.default_rng(seed)
        kept = [(label, *_shrunk(label, frame)) for label, frame in with_frames(labels, "Reading")]
        has_pad = np.array([outline is not None for _, _, outline in kept])
        if not has_pad.any():
            raise InputError("no readable frame has a box, so there is no pad to learn")
        self.in_colour = any(_has_colour(frame) for label, frame, _ in kept if label.box)
        self._scenes = [_Scene(self._pyramid(frame), outline) for _, frame, outline in kept]
        # A long flight shows much the same thing again and again.
        lengths = Counter(label.flight for label, _, _ in kept)
        weights = np.array([lengths[label.flight] ** -0.5 for label, _, _ in kept])
        self._any = weights.cumsum()
        self._with_pad = (weights * has_pad).cumsum()

    def batch(self, count: int, side: int) -> tuple[Pixels, Heat]:
        """Makes RGB crops of (count, side, side, 3), and masks of (count, side / 2, side / 2)."""
        crops, masks = zip(*(self._crop(side) for _ in range(count)), strict=True)
        if not self.in_colour:
            crops = tuple(cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB) for crop in crops)
        return np.stack(crops), np.divide(np.stack(masks), 255, dtype=np.float32)

    def _crop(self, side: int) -> tuple[Pixels, Pixels]:
        random = self._random
        crop = np.zeros((side, side, 3) if self.in_colour else (side, side), np.uint8)
        mask = np.zeros((side, side), np.uint8)
        with_pad = random.random() < _PAD_SHARE
        if not with_pad or random.random() < 0.8:
            scene = self._draw(self._any)
            middle = np.array([side, side]) / 2
            view = self._view(self._busy_spot(scene), middle, self._spread(0.35, 4))
            _paint(crop, mask, scene, view)
            if random.random() < 0.3:
                scribble(crop, mask, random)
        if with_pad:
            self._add_pad(crop, mask)
        cut: tuple[slice, slice] = slice(0), slice(None)
        if random.random() < 0.2:  # The black that pads a frame, which may cut the pad.
            beyond = slice(round(side * random.uniform(0.5, 1)), None)
            cut = (beyond, slice(None)) if random.random() < 0.5 else (slice(None), beyond)
        crop = relight(crop, random)
        crop[cut] = mask[cut] = 0
        return crop, scale_to(mask, side // 2)

    def _busy_spot(self, scene: _Scene) -> Outline:
        """Picks, of a few places, the one with most contrast. Bare ground teaches little."""
        small = scene.pyramid[3]
        spots = self._random.integers(0, size_of(small), (4, 2))
        x, y = max(spots, key=lambda at: np.ptp(small[at[1] :, at[0] :][:5, :5]))
        return np.array([8 * (x + 2.5), 8 * (y + 2.5)])

    def _add_pad(self, crop: Pixels, mask: Pixels) -> None:
        random, side = self._random, len(crop)
        scene = self._draw(self._with_pad)
        assert scene.outline is not None
        box = box_around(scene.outline)
        # A third are like the detector's close-ups.
        close_up = random.random() < 0.33
        width = self._spread(45, 90) if close_up else self._spread(_SMALLEST_PAD, 1.1 * side)
        inset = 0.15 if random.random() < 0.6 else 0
        place = side * random.uniform(inset, 1 - inset, 2)
        slanted = min(box.size_wh) / max(box.size_wh)
        view = self._view(np.array(box.centre), place, width / max(box.size_wh), 0.4 / slanted)
        # Cut out, the pad has to be known without the vehicle that carries it.
        reach = random.uniform(1.1, 2) if random.random() < 0.35 else None
        _paint(crop, mask, scene, view, reach)
        if random.random() < _BLANK_SHARE:
            _paint_out(crop, mask)

    def _view(
        self, source: Outline, target: Outline, scale: float, flattest: float = 0.7
    ) -> NDArray[np.float64]:
        """A (3, 3) homography that turns, mirrors and slants, and takes `source` to `target`."""
        random = self._random
        squash = random.uniform(min(flattest, 0.85), 1) if random.random() < 0.6 else 1
        stretch = np.diag([scale * random.choice([-1, 1]), scale * squash, 1])
        tilt = np.eye(3)
        tilt[2, :2] = random.uniform(-0.0012, 0.0012, 2)
        first, second = (_turn(angle) for angle in random.uniform(0, 360, 2))
        return np.asarray(_shift(target) @ tilt @ second @ stretch @ first @ _shift(-source))

    def _spread(self, least: float, most: float) -> float:
        return float(np.exp(self._random.uniform(np.log(least), np.log(most))))

    def _draw(self, cumulative: NDArray[np.float64]) -> _Scene:
        at = cumulative.searchsorted(self._random.random() * cumulative[-1], "right")
        return self._scenes[int(at)]

    def _pyramid(self, frame: Pixels) -> list[Pixels]:
        if not self.in_colour:
            frame = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        return [scale_to(frame, max(size_of(frame)) >> halvings) for halvings in range(5)]


def _shrunk(label: Label, frame: Pixels) -> tuple[Pixels, Outline | None]:
    small = scale_to(frame, _KEPT_SIDE)
    if label.box is None:
        return small, None
    outline = refine(frame, label.box) if label.outline is None else label.outline
    return small, outline * size_of(small) / size_of(frame)


def _has_colour(frame: Pixels) -> bool:
    return bool(np.ptp(frame[::8, ::8], axis=2).max() > _GREY)


def _paint(
    crop: Pixels, mask: Pixels, scene: _Scene, view: NDArray[np.float64], reach: float | None = None
) -> None:
    """Lays the scene over the crop: all of it, or only to `reach` times the size of its pad."""
    scale = np.sqrt(abs(np.linalg.det(view)))
    level = scene.pyramid[int(np.clip(-np.log2(scale) + 0.3, 0, len(scene.pyramid) - 1))]
    enlarge = np.diag([*np.divide(size_of(scene.pyramid[0]), size_of(level)), 1])
    # OpenCV measures from the first pixel's centre, and an outline from its corner.
    warp = _shift((-0.5, -0.5)) @ view @ enlarge @ _shift((0.5, 0.5))
    covered = cv2.warpPerspective(
        np.ones(level.shape[:2], np.uint8), warp, size_of(crop), flags=cv2.INTER_NEAREST
    )
    pad = np.zeros_like(mask)
    if scene.outline is not None:
        points = np.c_[scene.outline, np.ones(len(scene.outline))] @ view.T
        if points[:, 2].min() > 0.2:  # Otherwise it is at the horizon, far outside the crop.
            outline = points[:, :2] / points[:, 2:]
            pad = _filled(outline, len(mask))
            if reach:
                # A rectangle, since a cut of the pad's own shape would give the pad away.
                around = box_around(outline)
                board = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * around.size_wh / 2
                covered = cv2.min(covered, _filled(board * reach + around.centre, len(mask)))
    picture = cv2.warpPerspective(level, warp, size_of(crop), borderMode=cv2.BORDER_REPLICATE)
    cv2.copyTo(picture, covered, crop)
    cv2.copyTo(pad, covered, mask)


def _paint_out(crop: Pixels, mask: Pixels) -> None:
    """Erases the pad's mark from the crop.

    It leaves the bare board, or any pale slab such as a car's roof would pass for a pad.
    """
    mark = cv2.dilate(mask, np.ones((5, 5), np.uint8))
    rim = cv2.dilate(mark, np.ones((3, 3), np.uint8)) > mark
    if rim.any():
        crop[mark > 0] = np.median(crop[rim], axis=0)
        mask[:] = 0


def _filled(outline: Outline, side: int) -> Pixels:
    # OpenCV also fills the pixels that the edge crosses, which would widen a pad by one pixel.
    spokes = outline - outline.mean(0)
    inner = outline - 0.5 * spokes / np.linalg.norm(spokes, axis=1, keepdims=True).clip(1)
    points = np.round((inner - 0.5) * 16).astype(np.int32)
    return np.asarray(cv2.fillPoly(np.zeros((side, side), np.uint8), [points], 255, shift=4))


def _shift(by: Outline | tuple[float, float]) -> NDArray[np.float64]:
    return np.array([[1, 0, by[0]], [0, 1, by[1]], [0, 0, 1]])


def _turn(degrees: float) -> NDArray[np.float64]:
    return np.vstack([cv2.getRotationMatrix2D((0, 0), degrees, 1), [0, 0, 1]])
