"""Draws paved ground: setts, bricks, tiles and planks, in straight or curved courses."""

import cv2
import numpy as np

from parkstill_core.media.images import Pixels
from parkstill_pads.training.drawn.canvas import Random, blotches, pick, spread

_SIDE = 384
_TABLE = 64  # The stones' shades repeat after this many.


def draw_paving(random: Random) -> Pixels:
    """Draws RGB ground of one kind of stone, crossed by bands of others."""
    ground = _courses(random)
    for _ in range(random.integers(3)):
        bands, width = np.zeros_like(ground), spread(5, 150, random)
        for turn in range(random.integers(1, 3)):
            step = round(width * random.uniform(3, 9))
            for start in range(random.integers(min(step, _SIDE)), _SIDE, step):
                (bands.T if turn else bands)[start : start + round(width)] = 1
        cv2.copyTo(_courses(random), bands, ground)
    for across in (int(random.integers(3, 30)), _SIDE // 2):  # Stains, then grain.
        noise = blotches(_SIDE, across, random.uniform(0, 30), random)
        ground = np.asarray(cv2.addWeighted(ground, 1, noise, 1, -128))
    ground = np.asarray(cv2.GaussianBlur(ground, (3, 3), 0.6))
    tints = random.uniform(0.8, 1.2, 3)
    return np.asarray(cv2.merge([cv2.convertScaleAbs(ground, alpha=tint) for tint in tints]))


def _courses(random: Random) -> Pixels:
    height = spread(5, 40, random)
    length = height * pick((1, 1.3, 2, 3, 20), random, (4, 2, 2, 1, 2))
    steps = np.arange(_SIDE, dtype=np.float32)
    x, y = steps[None], steps[:, None]
    match random.integers(5):
        case 0 | 1:  # Fans.
            span = height * random.uniform(6, 30)
            y = y + span * random.uniform(0.1, 0.4) * np.abs(np.sin(x * np.pi / span))
        case 2:  # Circles.
            x, y = x - random.uniform(0, _SIDE), y - random.uniform(0, _SIDE)
            x, y = np.arctan2(y, x) * (np.hypot(x, y) // height + 0.5) * height, np.hypot(x, y)
    down = y / height
    row = down.astype(np.int32)
    shifts = pick((np.zeros(_TABLE), np.arange(_TABLE) / 2, random.random(_TABLE)), random)
    along = x / length + shifts.astype(np.float32).take(row, mode="wrap") + _SIDE
    column = along.astype(np.int32)
    shade = random.uniform(35, 220)
    shades = random.normal(shade, spread(2, 35, random), _TABLE**2).clip(0, 255).astype(np.uint8)
    stones = shades.take(row * _TABLE + column, mode="wrap")
    joint = max(height * spread(0.04, 0.3, random), 1)
    is_joint = (down - np.floor(down) < joint / height) | (along - np.floor(along) < joint / length)
    is_dark = random.random() < 0.75
    stones[is_joint] = shade * random.uniform(0.15, 0.8) if is_dark else random.uniform(shade, 255)
    return np.asarray(stones)
