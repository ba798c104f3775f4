"""Simulates on a crop the effects of weather, a camera and ground markings."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels, size_of
from parkstill_pads.search import scale_to

_LEVELS = np.linspace(0, 1, 256)


def relight(crop: Pixels, random: np.random.Generator) -> Pixels:
    """Returns the crop with its strokes, shadows, glare, focus, exposure and noise changed."""
    side = len(crop)
    if random.random() < 0.25:  # Thinner or bolder strokes. Both edges move, so by little.
        change = cv2.dilate if random.random() < 0.6 else cv2.erode
        changed = change(crop, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        share = random.uniform(0.3, 0.9)
        crop = np.asarray(cv2.addWeighted(changed, share, crop, 1 - share, 0))
    if random.random() < 0.25:
        shadow = np.zeros((side, side), np.uint8)
        cv2.fillPoly(shadow, [random.integers(-side // 4, side * 5 // 4, (4, 2), np.int32)], 1)
        darker = cv2.convertScaleAbs(crop, alpha=random.uniform(0.3, 0.8))
        crop = np.asarray(cv2.copyTo(darker, shadow, crop.copy()))
    picture: NDArray[Any] = crop.astype(np.float32).reshape(side, side, -1)
    if random.random() < 0.3:
        spots = random.random((4, 4), np.float32) ** 2 * random.uniform(0.3, 0.9)
        picture += (255 - picture) * cv2.resize(spots, size_of(crop))[..., None]
    if random.random() < 0.3:
        wide, tall = random.uniform(0.3, 1.4, 2)
        picture = cv2.GaussianBlur(picture, (5, 5), wide, sigmaY=tall).reshape(picture.shape)
    curve = _LEVELS ** np.exp(random.uniform(-0.6, 0.6))
    # Brightening a bright crop would burn the pad out, and leave nothing to learn from.
    most = np.clip(270 / (1 + int(crop.max())), 1.1, 2.5)
    gain = np.exp(random.uniform(-1.2, np.log(most))) if random.random() < 0.6 else 1
    haze = random.uniform(0, max(1 - gain, 0.1)) * random.random()
    table = np.float32(255) * (curve * gain + haze).astype("f")
    picture = np.asarray(cv2.LUT(picture.astype(np.uint8), table), np.float32)
    picture = picture.reshape(side, side, -1)
    if picture.shape[2] == 3:
        picture *= random.uniform(0.85, 1.15, 3).astype(np.float32)
    picture += (random.random(picture.shape, np.float32) - 0.5) * (20 * random.random() ** 3)
    return np.asarray(picture.clip(0, 255).astype(np.uint8).reshape(crop.shape))


def smear(crop: Pixels, random: np.random.Generator) -> Pixels:
    """Returns the crop, now and then as a moving camera or an enlarged far view would show it."""
    chance = random.random()
    if chance < 0.12:
        small = scale_to(crop, round(len(crop) / random.uniform(1.3, 3)))
        return scale_to(small, len(crop))
    if chance < 0.18:
        streak, end = np.zeros((7, 7), np.float32), random.integers(0, 7, 2)
        cv2.line(streak, end.tolist(), (6 - end).tolist(), 1)
        return np.asarray(cv2.filter2D(crop, -1, streak / streak.sum()))
    return crop


def scribble(crop: Pixels, mask: Pixels, random: np.random.Generator) -> None:
    """Draws road markings, boards and arcs, so that not every bold shape is taken for a pad."""
    if mask.any():
        return
    side = len(crop)
    for _ in range(random.integers(1, 6)):
        shade = random.choice([20, 235]) + random.integers(-20, 21, 3)
        colour, thickness = shade.tolist(), int(random.integers(1, 7))
        centre, reach = random.integers(0, side, 2), int(random.integers(6, side // 2))
        corners = (centre + random.integers(-reach, reach, (4, 2))).astype(np.int32)
        match random.integers(3):
            case 0:
                cv2.polylines(crop, [corners], False, colour, thickness, cv2.LINE_AA)
            case 1:
                cv2.fillConvexPoly(crop, cv2.convexHull(corners), colour, cv2.LINE_AA)
            case _:
                axes = reach, round(reach * random.uniform(0.4, 1))
                turn, sweep = random.uniform(90, 450, 2)
                cv2.ellipse(
                    crop, centre.tolist(), axes, turn, 0, sweep, colour, thickness, cv2.LINE_AA
                )
