"""Paints a picture into a training crop from any point of view, and its pad into the mask."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.search import scale_to
from parkstill_pads.training.labels import Outline, box_around

type View = NDArray[np.float64]
"""A (3, 3) homography from a scene to a crop."""


@dataclass(frozen=True)
class Scene:
    pyramid: list[Pixels]
    """The picture, then halved again and again, so that a far view does not alias."""
    outline: Outline | None

    @classmethod
    def of(cls, picture: Pixels, in_colour: bool, outline: Outline | None = None) -> Self:
        """Makes a scene of an RGB or RGBA picture."""
        if not in_colour:
            grey: Pixels = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
            picture = np.dstack([grey, picture[..., 3]]) if picture.shape[2] == 4 else grey
        side = max(size_of(picture))
        return cls([scale_to(picture, side >> halvings) for halvings in range(5)], outline)

    @property
    def centre(self) -> Outline:
        return np.divide(size_of(self.pyramid[0]), 2)


def any_view(
    source: Outline,
    target: Outline,
    scale: float,
    random: np.random.Generator,
    flattest: float = 0.7,
) -> View:
    """Picks a view that turns, mirrors and slants, and takes `source` to `target`."""
    squash = random.uniform(min(flattest, 0.85), 1) if random.random() < 0.6 else 1
    stretch = np.diag([scale * random.choice([-1, 1]), scale * squash, 1])
    tilt = np.eye(3)
    tilt[2, :2] = random.uniform(-0.0012, 0.0012, 2)
    first, second = (_turn(angle) for angle in random.uniform(0, 360, 2))
    return np.asarray(_shift(target) @ tilt @ second @ stretch @ first @ _shift(-source))


def paint(crop: Pixels, mask: Pixels, scene: Scene, view: View, reach: float | None = None) -> None:
    """Lays the scene over the crop: all of it, or only to `reach` times the size of its pad."""
    level, warp = _level(scene, view)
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


def lay(crop: Pixels, mask: Pixels, thing: Scene, view: View) -> None:
    """Blends in a drawing whose last channel is its opacity. What it hides leaves the mask."""
    level, warp = _level(thing, view)
    *channels, alpha = cv2.split(cv2.warpPerspective(level, warp, size_of(crop)))
    share = np.multiply(alpha, 1 / 255, dtype=np.float32)
    crop[:] = cv2.blendLinear(cv2.merge(channels), crop, share, 1 - share)
    mask[alpha > 127] = 0
    if thing.outline is not None:
        mask |= _filled(cv2.perspectiveTransform(thing.outline[None], view)[0], len(mask))


def paint_out(crop: Pixels, mask: Pixels) -> None:
    """Erases the pad's mark from the crop.

    It leaves the bare board, or any pale slab such as a car's roof would pass for a pad.
    """
    mark = cv2.dilate(mask, np.ones((5, 5), np.uint8))
    rim = cv2.dilate(mark, np.ones((3, 3), np.uint8)) > mark
    if rim.any():
        crop[mark > 0] = np.median(crop[rim], axis=0)
        mask[:] = 0


def _level(scene: Scene, view: View) -> tuple[Pixels, View]:
    """Picks the level of the pyramid that suits the view, and the warp from that level."""
    scale = np.sqrt(abs(np.linalg.det(view)))
    level = scene.pyramid[int(np.clip(-np.log2(scale) + 0.3, 0, len(scene.pyramid) - 1))]
    enlarge = np.diag([*np.divide(size_of(scene.pyramid[0]), size_of(level)), 1])
    # OpenCV measures from the first pixel's centre, and an outline from its corner.
    warp = _shift((-0.5, -0.5)) @ view @ enlarge @ _shift((0.5, 0.5))
    return level, warp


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
