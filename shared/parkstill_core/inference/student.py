"""The one student runner, and the contract of a student's file.

The graph takes `crops`, uint8 RGB of (spaces, size, size, 3), and gives `occupied`, a float32
probability per space. Scaling and normalising are inside it. The metadata entry `parkstill`
holds a `StudentCard` as JSON.
"""

from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError

from parkstill_core.errors import ModelError, first_problem
from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.reuse import ReusingJudge
from parkstill_core.inference.runtime import open_session
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import Pixels
from parkstill_core.wire.status import Probabilities

BASE_STUDENT = Path(__file__).parents[1] / "models" / "base-student.onnx"
METADATA_KEY = "parkstill"
INPUT_NAME = "crops"
OUTPUT_NAME = "occupied"
# A larger batch falls out of the processor's cache, and ONNX Runtime keeps the memory it took.
_BATCH = 20
# Samples along each side of a space, to tell whether it has changed.
_GLANCE_SIDE = 8
# Under the teacher's: over minutes, more would keep a few wrong answers that had become doubts.
_MAX_SLOW_CHANGE = 0.3


class StudentCard(BaseModel):
    format: Literal[1] = 1
    kind: Literal["student"] = "student"
    architecture: str
    crop: CropRule
    trained_on: tuple[str, ...] = ()


class Student:
    """Runs a student. Opening one makes a trial run, so a model that opens will also answer."""

    def __init__(self, model: bytes, threads: int = 1) -> None:
        self._session = open_session(model, threads)
        metadata = self._session.get_modelmeta().custom_metadata_map
        if METADATA_KEY not in metadata:
            raise ModelError("the ONNX model is not a Parkstill student: it has no crop rule")
        try:
            self.card = StudentCard.model_validate_json(metadata[METADATA_KEY])
        except ValidationError as error:
            raise ModelError(
                f"this version of Parkstill cannot run the model ({first_problem(error)})"
            ) from error
        self._cropper: Cropper | None = None
        self._rough_cropper: Cropper | None = None
        self._try_out()

    def predict(self, crops_nhwc: Pixels) -> Probabilities:
        batches = (crops_nhwc[at : at + _BATCH] for at in range(0, len(crops_nhwc) or 1, _BATCH))
        return np.concatenate(
            [self._session.run([OUTPUT_NAME], {INPUT_NAME: batch})[0] for batch in batches]
        )

    def judge(
        self, frame: Pixels, layout: Layout, which: NDArray[np.bool_] | None = None
    ) -> Probabilities:
        """Judges the frame on its own: every space, or only `which`."""
        if self._cropper is None or self._cropper.layout is not layout:
            self._cropper = Cropper(layout, self.card.crop)
        return self.predict(self._cropper.crop(frame, which))

    def for_camera(self) -> ReusingJudge:
        """A judge for one camera's frames, roughly in order, that skips unchanged spaces."""
        return ReusingJudge(self._glance, self.judge, _MAX_SLOW_CHANGE)

    def _glance(self, frame: Pixels, layout: Layout) -> Pixels:
        if self._rough_cropper is None or self._rough_cropper.layout is not layout:
            rule = self.card.crop.model_copy(update={"size": _GLANCE_SIDE})
            self._rough_cropper = Cropper(layout, rule, rough=True)
        return self._rough_cropper.crop(frame)

    def _try_out(self) -> None:
        size = self.card.crop.size
        crops_nhwc = np.random.default_rng(0).integers(0, 256, (3, size, size, 3), np.uint8)
        crops_nhwc[0] = 0  # A flat crop finds a division by zero.
        for batch in (crops_nhwc, crops_nhwc[:1]):
            try:
                occupied = self.predict(batch)
            except Exception as error:  # ONNX Runtime's errors share no base class.
                reason = " ".join(str(error).split())[:200]
                raise ModelError(f"the model fails a trial run: {reason}") from error
            if (
                occupied.shape != (len(batch),)
                or occupied.dtype != np.float32
                or not (np.abs(occupied - 0.5) <= 0.501).all()
            ):
                raise ModelError("the model fails a trial run: it gives no probability per space")
