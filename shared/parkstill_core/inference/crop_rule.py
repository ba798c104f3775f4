"""Which part of the frame a model looks at for a space."""

from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field


class CropRule(BaseModel):
    """How a space is cut out. A model's file holds it, so it sees what it was trained on."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int = Field(ge=8, le=512)
    shape: Literal["box", "rotated", "sheared"] = "box"
    margin: float = Field(default=0.0, ge=-0.4, le=2.0)
    """Added on each side, as a share of the window's width or height."""

    def window(self, polygon: NDArray[np.float64]) -> NDArray[np.float64]:
        """(3, 2): the window's top-left corner, then its top and left edges as vectors."""
        if self.shape == "box":
            low, high = polygon.min(axis=0), polygon.max(axis=0)
            centre, edges = (low + high) / 2, np.diag(high - low)
        elif self.shape == "sheared" and len(polygon) == 4:
            centre, edges = _parallelogram(polygon)
        else:
            centre, edges = _rotated_rectangle(polygon)
        edges = edges * (1 + 2 * self.margin)
        return np.vstack([centre - edges.sum(axis=0) / 2, edges])


def _rotated_rectangle(
    polygon: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The smallest rectangle round the polygon, turned by at most 45° so that cars stay upright."""
    centre, (width, height), degrees = cv2.minAreaRect(polygon.astype(np.float32))
    quarter_turns = round(degrees / 90)
    if quarter_turns % 2:
        width, height = height, width
    angle = np.radians(degrees - 90 * quarter_turns)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array(centre), np.array([[cos * width, sin * width], [-sin * height, cos * height]])


def _parallelogram(
    corners: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The closest parallelogram, which leaves out a slanted space's neighbours."""
    a, b, c, d = corners
    edges = np.array([b - a + c - d, d - a + c - b]) / 2
    # Whichever corner was drawn first, the flatter edge points right and the other down.
    edges = edges[np.argsort(np.abs(edges[:, 1]) / np.linalg.norm(edges, axis=1))]
    return corners.mean(axis=0), edges * np.where(np.diag(edges) < 0, -1, 1)[:, None]
