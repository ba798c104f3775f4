"""Draws a parking lot, by day and by night. No shipped model is trained on it."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.images import Pixels

SIZE_WH = (960, 540)
# The lot is drawn from above on a larger plan, then tilted as a camera on a roof would see it.
_PLAN_WH = (1440, 1000)
_BAY_WH = (104, 196)
_ROW_TOPS = (90, 470, 680)
_FIRST_LEFT, _PER_ROW = 200, 10
_TILT = cv2.getPerspectiveTransform(
    np.array([(0, 0), (1440, 0), (1300, 1000), (140, 1000)], np.float32),
    np.array([(0, 0), (960, 0), (960, 540), (0, 540)], np.float32),
)
_PAINTS = (
    (232, 232, 228), (188, 191, 196), (150, 154, 160), (34, 35, 40),
    (168, 28, 32), (30, 62, 132), (220, 218, 205), (44, 96, 76), (214, 170, 50),
)  # fmt: skip
# Half a car's outline from nose to tail, as shares of its half width and half length.
_BODY = ((0.5, -1), (0.86, -0.92), (1, -0.66), (1, 0.7), (0.9, 0.93), (0.58, 1))
_CABIN = ((0.45, -0.5), (0.84, -0.42), (0.86, 0.5), (0.74, 0.76), (0.4, 0.8))
_ROOF = ((0.4, -0.18), (0.62, -0.14), (0.62, 0.48), (0.4, 0.52))

# Lamps light the lot from dusk to dawn, but for the small hours, when it is unlit.
_DAWN, _DUSK = 6, 20
UNLIT_HOURS = range(1, 5)
_LAMPS_XY = ((150, 110), (810, 110), (260, 430), (700, 430))
_LAMP_RGB = (0.5, 0.38, 0.22)

_Colour = tuple[float, float, float]


class SimulatedLot:
    def __init__(self, seed: int = 0) -> None:
        self._random = np.random.default_rng(seed)
        width, height = _BAY_WH
        corners = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
        self._bays = {
            f"{'ABC'[row]}{place + 1}": corners + np.array((_FIRST_LEFT + place * width, top))
            for row, top in enumerate(_ROW_TOPS)
            for place in range(_PER_ROW)
        }
        spaces = [
            Space(id=name, points=cv2.perspectiveTransform(bay[None], _TILT)[0].round(1).tolist())
            for name, bay in self._bays.items()
        ]
        self.layout = Layout(image_size=SIZE_WH, spaces=tuple(spaces))
        self._ground = self._draw_ground()

    def frames(self, times: Sequence[datetime]) -> Iterator[tuple[Pixels, list[bool]]]:
        """Yields each moment's picture, and which spaces are truly occupied."""
        random = self._random
        cars: list[int | None] = [None] * len(self._bays)  # A car is the seed of its appearance.
        for moment in times:
            hour = moment.hour + moment.minute / 60
            daytime = max(0.0, np.sin((hour - 6) / 14 * np.pi))
            for place in np.flatnonzero(random.random(len(cars)) < 0.55):
                arrives = random.random() < 0.25 + 0.5 * daytime
                cars[place] = int(random.integers(2**31)) if arrives else None
            sun = float(np.random.default_rng(moment.toordinal()).random()) * daytime
            plan = self._ground.copy()
            shadow = np.array([(hour - 13) * 2.5, 7.0])
            for bay, car in zip(self._bays.values(), cars, strict=True):
                if car is not None:
                    _draw_car(plan, bay.mean(axis=0), np.random.default_rng(car), shadow)
            yield (
                self._photograph(plan, moment.hour, daytime, sun),
                [car is not None for car in cars],
            )

    def _draw_ground(self) -> Pixels:
        grain = sum(self._noise(cells) * weight for cells, weight in ((12, 4), (90, 2), (600, 4)))
        ground = grain + np.full((*_PLAN_WH[::-1], 3), (112.0, 112, 114))
        grass = 3 * grain + np.full_like(ground, (74.0, 108, 58))
        ground[:60], ground[930:] = grass[:60], grass[930:]
        plan: Pixels = ground.clip(0, 255).astype(np.uint8)
        for y in (60, 930):
            cv2.line(plan, (0, y), (_PLAN_WH[0], y), (176, 174, 166), 12)
        for bay in self._bays.values():
            for top, bottom in (bay[[0, 3]], bay[[1, 2]]):
                ends = top.astype(int).tolist(), bottom.astype(int).tolist()
                cv2.line(plan, *ends, (214, 214, 206), 4, cv2.LINE_AA)
        for x in range(20, _PLAN_WH[0], 150):
            cv2.line(plan, (x, 378), (x + 70, 378), (212, 186, 90), 5)
        return plan

    def _noise(self, cells: int) -> NDArray[np.float32]:
        coarse = self._random.standard_normal((cells * 2 // 3, cells), np.float32)
        smooth = cv2.resize(coarse, _PLAN_WH, interpolation=cv2.INTER_CUBIC)
        return np.expand_dims(np.asarray(smooth, np.float32), -1)

    def _photograph(self, plan: Pixels, hour: int, daytime: float, sun: float) -> Pixels:
        view = cv2.warpPerspective(cv2.blur(plan, (2, 2)), _TILT, SIZE_WH)
        warmth = 0.14 * (1 - daytime) * self._random.uniform(-0.6, 1)
        light = (0.62 + 0.3 * daytime + 0.25 * sun) * np.array([1 + warmth, 1, 1 - warmth])
        black, noise = 0, 2.5
        if hour in UNLIT_HOURS:
            light, black, noise = np.full(3, 0.01), 10, 7  # The camera's gain is all the way up.
        elif not _DAWN <= hour < _DUSK:
            light = self._lamplight
        speckle = self._random.standard_normal((*view.shape[:2], 1), np.float32) * noise + black
        return np.asarray((view * light.astype(np.float32) + speckle).clip(0, 255), np.uint8)

    @cached_property
    def _lamplight(self) -> NDArray[np.float64]:
        y, x = np.ogrid[: SIZE_WH[1], : SIZE_WH[0]]
        pools = [1 / (1 + ((x - a) ** 2 + (y - b) ** 2) / 130**2) for a, b in _LAMPS_XY]
        return np.asarray(np.sum(pools, axis=0)[..., None] * _LAMP_RGB, np.float64)


def _draw_car(
    plan: Pixels,
    middle: NDArray[np.float32],
    random: np.random.Generator,
    shadow: NDArray[np.float64],
) -> None:
    paint = np.array(_PAINTS[random.integers(len(_PAINTS))]) * random.uniform(0.9, 1.05)
    half_size = np.array([random.uniform(37, 42), random.uniform(78, 90)])
    angle = random.normal(0, 0.035) + np.pi * random.integers(2)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    centre = middle + random.normal(0, 3, 2)

    def part(
        outline: Sequence[tuple[float, float]], colour: _Colour | NDArray[np.float64], lift: float
    ) -> None:
        """Draws a shape and its mirror image. A higher part leans away from the camera."""
        half = np.array(outline)
        mirrored = half[::-1] * (-1, 1)
        spans_middle = outline in (_BODY, _CABIN, _ROOF)
        for shape in [np.vstack([half, mirrored])] if spans_middle else [half, mirrored]:
            offset = shadow if lift < 0 else (0, -lift)
            points = ((shape * half_size) @ turn + centre + offset).round().astype(np.int32)
            cv2.fillPoly(plan, [points], np.asarray(colour).tolist(), cv2.LINE_AA)

    part(_BODY, (52, 53, 58), -1)
    for axle in (-0.72, 0.42):
        part(((0.8, axle), (1.08, axle), (1.08, axle + 0.3), (0.8, axle + 0.3)), (16, 16, 18), 0)
    for lift, shade in ((0, 0.4), (5, 0.7), (11, 1)):
        part(_BODY, paint * shade, lift)
    part(((0.95, -0.36), (1.22, -0.33), (1.22, -0.25), (0.95, -0.26)), paint * 0.85, 13)
    part(((0.5, -0.99), (0.85, -0.91), (0.9, -0.8), (0.52, -0.88)), (236, 238, 230), 9)
    part(((0.5, 0.99), (0.88, 0.92), (0.93, 0.82), (0.52, 0.9)), (170, 22, 22), 8)
    part(((0, -0.88), (0.36, -0.86), (0.56, -0.54), (0, -0.56)), paint * 1.06 + 10, 12)
    part(_CABIN, (24, 30, 38), 12)
    part(((0, -0.44), (0.5, -0.42), (0.36, -0.3), (0, -0.3)), (66, 82, 100), 14)
    part(_ROOF, paint * 1.04 + 8, 17)
