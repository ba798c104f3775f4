"""Training examples: tiles cut from labelled pictures, and what each cell should answer."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.media.images import Pixels, decode_image, size_of
from parkstill_learning.finding.shapes import COLUMNS, Floats, offsets, shapes_of
from parkstill_learning.finding.tiles import CELL, CLASSES, PATCH, USUAL_SIZE
from parkstill_learning.labels.frames import LabelledFrame

# Smaller than the tiles that are read in use, which gives more views for the same work.
SIDE = 22 * PATCH
# A target holds a cell's answer, then whether it is far from any drawn space, and how much its
# classes and its shape count.
TARGETS = CLASSES + COLUMNS + 3
_SIZES = (27, 100)
_SIZES_TAUGHT = (15, 190)
_SPREAD = 0.21
# Publishers leave many cars and bays undrawn, so ground far from any space is a weak "no".
_UNDRAWN = 0.3
_BACKGROUND_SHARE = 0.12


def examples(
    frames: Sequence[LabelledFrame], count: int, random: np.random.Generator
) -> Iterator[tuple[Pixels, NDArray[np.float32]]]:
    """`count` tiles, each with its (TARGETS, cells, cells) targets."""
    worth = np.sqrt([np.nansum(frame.occupied) + len(frame.occupied) / 4 for frame in frames])
    for frame, tiles in zip(frames, random.multinomial(count, worth / worth.sum()), strict=True):
        if not tiles:
            continue
        picture = decode_image(frame.read())
        corners = np.array([_four_corners(p) for p in frame.layout.polygons(size_of(picture))])
        for _ in range(tiles):
            view = _view(shapes_of(corners), frame.occupied, size_of(picture), random)
            shapes = shapes_of(corners @ view[:, :2].T + view[:, 2])
            yield _degrade(_cut(picture, view), random), targets(shapes, frame.occupied)


def targets(shapes: Floats, occupied: NDArray[np.float32]) -> NDArray[np.float32]:
    """What a tile's cells should answer: a bump on each space, and its shape all over it."""
    side = SIDE // CELL
    cells = (np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) * CELL
    places = offsets(shapes, cells)
    reach = np.abs(places).max(axis=2)
    nearest, each = reach.argmin(axis=0), np.arange(len(cells))
    reach, squared = reach[nearest, each], (places[nearest, each] ** 2).sum(axis=1)
    own, taken = shapes[nearest], occupied[nearest]
    size = np.exp(own[:, 2])
    taught = (size > _SIZES_TAUGHT[0]) & (size < _SIZES_TAUGHT[1]) & ~np.isnan(taken)
    taken = np.nan_to_num(taken)
    bump = np.exp(-squared / (2 * _SPREAD**2))
    # A small space has few cells, and must not count for less.
    rarity = (USUAL_SIZE / size).clip(0.4, 2)
    columns = [
        bump * taken,
        bump * (1 - taken),
        *((own[:, :2] - cells) / size[:, None]).clip(-2, 2).T,
        own[:, 2] - math.log(USUAL_SIZE),
        *own[:, 3:].T,
        reach >= 0.8,
        np.where(reach < 0.8, taught * rarity * (1 + 2 * bump), _UNDRAWN),
        taught * rarity**1.5 * np.sqrt(bump) * (reach < 0.5) * (0.6 + 0.4 * taken),
    ]
    return np.array(columns, np.float32).reshape(TARGETS, side, side)


def _four_corners(polygon: Floats) -> Floats:
    if len(polygon) == 4:
        return polygon
    return cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32))).astype(float)


def _view(
    shapes: Floats,
    occupied: NDArray[np.float32],
    size_wh: tuple[int, int],
    random: np.random.Generator,
) -> Floats:
    """A random (2, 3) map from the picture to a tile, most often round one of its spaces."""
    # Near spaces are seen from above, as most cameras see theirs, and bear scaling.
    worth = (1 + np.nan_to_num(occupied)) * np.exp(shapes[:, 2] / 2)
    chosen = shapes[random.choice(len(shapes), p=worth / worth.sum())]
    scale = min(1.7, math.exp(random.uniform(*np.log(_SIZES)) - chosen[2]))
    centre = chosen[:2] + random.uniform(-0.3, 0.3, 2) * SIDE / scale
    if random.random() < _BACKGROUND_SHARE:
        scale, centre = random.uniform(0.6, 1.5), random.random(2) * size_wh
    margin = np.minimum(0.42 * SIDE / scale, np.divide(size_wh, 2))
    centre = centre.clip(margin, size_wh - margin)
    angle = random.uniform(-np.pi, np.pi) if random.random() < 0.1 else random.normal(0, 0.3)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    stretch = math.exp(random.normal(0, 0.12))
    linear = scale * np.diag([random.choice([-1, 1]) * stretch, 1 / stretch]) @ turn
    return np.column_stack([linear, SIDE / 2 - linear @ centre])


def _cut(picture: Pixels, view: Floats) -> Pixels:
    # Warping at a larger size first keeps a shrunken picture from aliasing.
    times = math.ceil(0.8 / math.sqrt(abs(np.linalg.det(view[:, :2]))))
    view = view * times
    view[:, 2] += view[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from a pixel's middle.
    large = cv2.warpAffine(picture, view, (SIDE * times,) * 2, borderValue=(114, 114, 114))
    return np.asarray(cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA), np.uint8)


def _degrade(tile: Pixels, random: np.random.Generator) -> Pixels:
    """The tile as a cheaper camera might give it, in other light."""
    side = SIDE if random.random() < 0.55 else round(SIDE * random.uniform(0.4, 0.9))
    light = cv2.resize(tile, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    grey = light.mean(axis=2, keepdims=True)
    light = grey + (light - grey) * (0 if random.random() < 0.06 else random.uniform(0.5, 1.3))
    light = light.clip(0, 1) ** math.exp(random.normal(0.05, 0.25))
    light = light * random.uniform(0.6, 1.15) * random.normal(1, 0.04, 3) + random.uniform(0, 0.1)
    light += random.normal(0, random.uniform(0, 0.02), (side, side, 1))
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(35, 96))]
    stored = cv2.imencode(".jpg", (light.clip(0, 1) * 255).astype(np.uint8), quality)[1]
    small = np.asarray(cv2.imdecode(stored, cv2.IMREAD_COLOR))
    return np.asarray(cv2.resize(small, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), np.uint8)
