"""What the finder saw in one frame."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from parkstill_core.errors import InputError
from parkstill_learning.finding.shapes import Floats

MAX_DETECTIONS = 1500
# The score from which a car counts as seen.
PLAIN = 0.35


@dataclass(frozen=True, eq=False)
class Detections:
    """The bays of one frame, taken or free. It holds no picture, and under 100 kB as bytes."""

    image_size: tuple[int, int]
    shapes: Floats
    """(n, 7) in the frame's pixels. See `shapes`."""
    scores: Floats
    """(n, 2), from 0 to 1: how much each looks like a parked car, and like an empty bay."""
    colours: NDArray[np.uint8]
    """(n, 3): the mean colour of each, which tells a car that stayed from the next one."""

    @property
    def cars(self) -> int:
        """How many cars were plainly seen."""
        return int((self.scores[:, 0] >= PLAIN).sum())

    def to_bytes(self) -> bytes:
        return safetensors.numpy.save(
            {
                "image_size": np.array(self.image_size, np.int32),
                "shapes": np.ascontiguousarray(self.shapes, np.float32),
                "scores": np.ascontiguousarray(self.scores, np.float32),
                "colours": np.ascontiguousarray(self.colours),
            }
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Reads what `to_bytes` wrote. Anything else is an `InputError`."""
        try:
            stored = safetensors.numpy.load(data)
            width, height = stored["image_size"].tolist()
            shapes, scores = (stored[name].astype(float) for name in ("shapes", "scores"))
            return cls((width, height), shapes, scores, stored["colours"])
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise InputError("these are not a frame's stored detections") from error
