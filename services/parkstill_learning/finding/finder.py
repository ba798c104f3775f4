"""Detects parked cars and empty bays in a frame. Only its first use on a machine needs torch."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from parkstill_core.errors import ModelError
from parkstill_core.media.images import Pixels, size_of
from parkstill_core.view.alignment import thumbnail
from parkstill_core.view.blindness import CELLS_WH, clarity_of
from parkstill_learning.finding.detections import MAX_DETECTIONS, Detections
from parkstill_learning.finding.shapes import COLUMNS, Floats, corners_of, distinct, resized
from parkstill_learning.finding.tiles import CELL, CLASSES, OVERLAP, TILE, USUAL_SIZE
from parkstill_learning.graph_cache import open_graph
from parkstill_learning.weights import read_weights, shipped_path

# Every frame is scaled to fill this many tiles, for far cars, and again for near ones. So the
# cost is the same for any frame.
_FINE_TILES, _COARSE_TILES = 9, 2
_MAX_ENLARGEMENT = 3
# The sizes, in a tile's pixels, above which the fine pass gives way and the coarse one takes over.
_FINE_UP_TO, _COARSE_FROM = 130, 45
_FAINTEST = 0.12
_SAME_BAY = 0.55


class Finder:
    def __init__(self, session: InferenceSession) -> None:
        self._session = session

    def detect(self, frame: Pixels) -> Detections:
        """Looks at an RGB frame of any size, on its own, in about two seconds of one core.

        Nothing is detected where the view check finds the picture covered, misted or black, since
        noise there can look like cars.
        """
        obscured = clarity_of(thumbnail(frame)).obscured
        shapes, scores = np.empty((0, COLUMNS)), np.empty((0, CLASSES))
        if not obscured.all():
            fine, fine_scores = self._scan(frame, _FINE_TILES, 0, _FINE_UP_TO)
            coarse, coarse_scores = self._scan(frame, _COARSE_TILES, _COARSE_FROM, math.inf)
            shapes, scores = np.vstack([fine, coarse]), np.vstack([fine_scores, coarse_scores])
        cells = (shapes[:, :2] / size_of(frame)).clip(0, 0.999) * CELLS_WH
        seen = ~obscured[*cells.astype(int).T[::-1]]
        shapes, scores = shapes[seen], scores[seen]
        kept = distinct(shapes, scores.sum(axis=1), _SAME_BAY, MAX_DETECTIONS)
        return Detections(size_of(frame), shapes[kept], scores[kept], _colours(frame, shapes[kept]))

    def _scan(
        self, frame: Pixels, tiles: int, smallest: float, largest: float
    ) -> tuple[Floats, Floats]:
        """The shapes, in the frame's pixels, and the scores of one pass."""
        size = np.array(size_of(frame))
        scale = min(_MAX_ENLARGEMENT, _scale_to_fill(size_of(frame), tiles))
        width, height = (np.maximum(1, (size * scale / CELL + 1e-6).astype(int)) * CELL).tolist()
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        picture = np.asarray(cv2.resize(frame, (width, height), interpolation=how), np.uint8)
        shapes, scores = decode(self._answers(picture))
        fits = (np.exp(shapes[:, 2]) >= smallest) & (np.exp(shapes[:, 2]) <= largest)
        return resized(shapes[fits], size / (width, height)), scores[fits]

    def _answers(self, picture: Pixels) -> NDArray[np.float32]:
        """Every cell's answer. Where tiles overlap, each counts for less towards its edge."""
        height, width = picture.shape[:2]
        padding = ((0, max(0, TILE - height)), (0, max(0, TILE - width)), (0, 0))
        picture = np.pad(picture, padding, constant_values=114)
        side = TILE // CELL
        ramp = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
        weight = np.outer(ramp, ramp)[..., None].astype(np.float32) ** 2
        total = weights = np.zeros((), np.float32)
        for top in _starts(picture.shape[0]):
            for left in _starts(picture.shape[1]):
                tile = picture[None, top : top + TILE, left : left + TILE]
                answer = self._session.run(None, {"tile": np.ascontiguousarray(tile)})[0][0]
                below, right = picture.shape[0] - top - TILE, picture.shape[1] - left - TILE
                place = ((top // CELL, below // CELL), (left // CELL, right // CELL), (0, 0))
                total = total + np.pad(answer * weight, place)
                weights = weights + np.pad(weight, place)
        return (total / weights)[: height // CELL, : width // CELL]


def load_finder(
    path: Path | None = None,
    *,
    backbone_dir: Path | None = None,
    threads: int = 0,
    cache_dir: Path | None = None,
) -> Finder:
    """Opens the shipped finder, or a file from `parkstill finder train`. Keep it between frames."""
    weights = read_weights(path or shipped_path("finder", "default"))
    if weights.card.kind != "finder":
        raise ModelError(f"{path} holds a {weights.card.kind}, not a finder")

    def export() -> bytes:
        from parkstill_learning.finding.network import export_finder

        return export_finder(weights, backbone_dir)

    return Finder(open_graph(f"finder-{weights.digest}-v1", export, threads, cache_dir))


def decode(answers: NDArray[np.float32]) -> tuple[Floats, Floats]:
    """The shapes and scores at the peaks of a (rows, columns, answers) grid."""
    chances = 1 / (1 + np.exp(-answers[..., :CLASSES].clip(-30, 30)))
    heat = chances.sum(axis=2)
    peaks = (heat >= _FAINTEST) & (heat == cv2.dilate(heat, np.ones((3, 3), np.uint8)))
    shapes = answers[peaks][:, CLASSES:].astype(float).clip(-2, 2)
    shapes[:, 2] += math.log(USUAL_SIZE)
    cells = (np.argwhere(peaks)[:, ::-1] + 0.5) * CELL
    shapes[:, :2] = cells + shapes[:, :2] * np.exp(shapes[:, 2:3])
    return shapes, chances[peaks].astype(float)


def _scale_to_fill(size_wh: tuple[int, int], tiles: int) -> float:
    """The largest scale at which some grid of that many tiles covers the frame."""

    def span(count: int) -> int:
        return count * (TILE - OVERLAP) + OVERLAP

    width, height = size_wh
    return max(
        min(span(across) / width, span(tiles // across) / height) for across in range(1, tiles + 1)
    )


def _starts(length: int) -> Iterator[int]:
    count = math.ceil((length - OVERLAP) / (TILE - OVERLAP))
    return (round(start) * CELL for start in np.linspace(0, (length - TILE) // CELL, count))


def _colours(frame: Pixels, shapes: Floats) -> Pixels:
    corners = corners_of(shapes)
    steps = np.linspace(0.25, 0.75, 6)
    first, second = corners[:, 1] - corners[:, 0], corners[:, 3] - corners[:, 0]
    points = (
        corners[:, None, None, 0]
        + steps[:, None, None] * first[:, None, None]
        + steps[:, None] * second[:, None, None]
    )
    x, y = np.moveaxis(points.clip(0, np.subtract(size_of(frame), 1)).astype(int), 3, 0)
    return np.asarray(frame[y, x].mean(axis=(1, 2)), np.uint8)
