"""A space as a parallelogram, in seven numbers that can be regressed and averaged.

Corners cannot be: which of them comes first changes as a space turns. So a shape is a unit square
that is turned, then stretched, then moved. The columns are the centre's x and y, the logarithm of
the square root of the area, the two parts of the stretch's matrix logarithm, and the cosine and
sine of four times the turn.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

COLUMNS = 7
SQUARE = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])


def shapes_of(corners: Floats) -> Floats:
    """The (n, 7) shapes nearest to (n, 4, 2) corners, which may run either way round."""
    left, lengths, right = np.linalg.svd(corners.transpose(0, 2, 1) @ SQUARE)
    log = left * np.log(lengths.clip(1e-3))[:, None] @ left.transpose(0, 2, 1)
    turn = left @ right
    angle = 4 * np.arctan2(turn[:, 1, 0], turn[:, 0, 0])
    size, stretch = (log[:, 0, 0] + log[:, 1, 1]) / 2, (log[:, 0, 0] - log[:, 1, 1]) / 2
    centres = corners.mean(axis=1)
    return np.column_stack([centres, size, stretch, log[:, 0, 1], np.cos(angle), np.sin(angle)])


def edges_of(shapes: Floats) -> Floats:
    """(n, 2, 2) matrices whose columns are each shape's two edges."""
    size, across, skew, cosine, sine = shapes[:, 2:].T
    amount = np.hypot(across, skew).clip(1e-9)
    even, odd = np.cosh(amount), np.sinh(amount) / amount
    stretch = np.array([[even + odd * across, odd * skew], [odd * skew, even - odd * across]])
    angle = np.arctan2(sine, cosine) / 4
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return np.asarray((stretch * np.exp(size)).transpose(2, 0, 1) @ turn.transpose(2, 0, 1))


def corners_of(shapes: Floats) -> Floats:
    """(n, 4, 2), clockwise in the picture."""
    return np.asarray(shapes[:, None, :2] + SQUARE @ edges_of(shapes).transpose(0, 2, 1))


def offsets(shapes: Floats, points: Floats) -> Floats:
    """(shapes, points, 2): where each point lies in each shape, whose sides are at 0.5 and -0.5."""
    to_unit = np.linalg.inv(edges_of(shapes)).transpose(0, 2, 1)
    return np.asarray((points[None] - shapes[:, None, :2]) @ to_unit)


def distances(shapes: Floats, points: Floats) -> Floats:
    """(shapes, points), in spaces: the centre of the next bay, beside or ahead, is 1 away."""
    return np.asarray(np.linalg.norm(offsets(shapes, points), axis=2))


def resized(shapes: Floats, scale_xy: Floats) -> Floats:
    """The same shapes on a picture whose sides are `scale_xy` times as long."""
    return shapes_of(corners_of(shapes) * scale_xy)


def shared_area(first: Floats, second: Floats) -> float:
    """The area that two convex outlines have in common."""
    return float(cv2.intersectConvexConvex(first.astype(np.float32), second.astype(np.float32))[0])


def overlap(outline: Floats, others: Floats) -> float:
    """The largest share, of the smaller of the two, that an outline has in common with another."""
    boxes_meet = (others.min(axis=1) < outline.max(axis=0)) & (
        others.max(axis=1) > outline.min(axis=0)
    )
    shares = (
        shared_area(outline, other) / min(area(outline), area(other))
        for other in others[boxes_meet.all(axis=1)]
    )
    return max(shares, default=0)


def area(outline: Floats) -> float:
    return float(cv2.contourArea(outline.astype(np.float32)))


def distinct(shapes: Floats, scores: Floats, apart: float, most: int | None = None) -> list[int]:
    """The indices, best first, of the shapes that no better one comes within `apart` of."""
    edges = np.linalg.inv(edges_of(shapes))
    x, y = shapes[:, :2].T.copy()
    free = np.ones(len(shapes), bool)
    kept: list[int] = []
    for index in np.argsort(-scores, kind="stable"):
        if free[index] and len(kept) != most:
            kept.append(int(index))
            reach = 4 * np.exp(shapes[index, 2])
            near = np.flatnonzero((np.abs(x - x[index]) < reach) & (np.abs(y - y[index]) < reach))
            gaps = shapes[near, :2] - shapes[index, :2]
            from_it = np.linalg.norm(gaps @ edges[index].T, axis=1)
            to_it = np.linalg.norm(np.einsum("nij,nj->ni", edges[near], gaps), axis=1)
            free[near] &= np.minimum(from_it, to_it) >= apart
    return kept
