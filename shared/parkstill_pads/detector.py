"""Finds the landing pad in a frame with a pad model."""

from pathlib import Path

import numpy as np
from pydantic import ValidationError

from parkstill_core.errors import ImageError, ModelError, first_problem
from parkstill_core.inference.runtime import open_session
from parkstill_core.inference.student import METADATA_KEY
from parkstill_core.media.images import MIN_SIDE, Pixels
from parkstill_pads.model_file import PAD_INPUT, PAD_MODEL, PAD_OUTPUT, PadCard
from parkstill_pads.search import Heat, Pad, PadSearch

_SURE = 0.9


class PadDetector:
    """Finds a landing pad in frames.

    Opening one makes a trial run, so a model that opens will also answer.
    """

    def __init__(
        self, model: Path | bytes = PAD_MODEL, min_confidence: float | None = None, threads: int = 1
    ) -> None:
        data = model if isinstance(model, bytes) else Path(model).read_bytes()
        self._session = open_session(data, threads)
        described = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY, "{}")
        try:
            card = self.card = PadCard.model_validate_json(described)
        except ValidationError as error:
            raise ModelError(
                f"not a pad model of this version of Parkstill ({first_problem(error)})"
            ) from error
        self._least = card.min_confidence if min_confidence is None else min_confidence
        enough = max(self._least, _SURE)
        self._search = PadSearch(self.heat_of, card.side, card.multiple, card.second_look, enough)
        try:
            self.detect(np.zeros((MIN_SIDE, MIN_SIDE), np.uint8))
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise ModelError("the pad model fails a trial run: it gives no heat map") from error

    def detect(self, frame: Pixels) -> Pad | None:
        """Finds the pad, if any, in a uint8 frame: grey (height, width) or RGB (..., 3)."""
        pad = self._search.find(_as_rgb(frame))
        return pad if pad and pad.confidence >= self._least else None

    def heat_of(self, pixels: Pixels) -> Heat:
        """Computes the heat map of RGB pixels whose sides the card's `multiple` divides."""
        heat: Heat = self._session.run([PAD_OUTPUT], {PAD_INPUT: pixels[None]})[0][0]
        return heat


def _as_rgb(frame: Pixels) -> Pixels:
    channels = frame.shape[2:]
    if frame.dtype != np.uint8 or frame.ndim < 2 or channels not in ((), (1,), (3,), (4,)):
        raise ImageError(f"a frame is uint8 grey or RGB, not {frame.dtype} of shape {frame.shape}")
    if min(frame.shape[:2]) < MIN_SIDE:
        raise ImageError(f"the frame is too small: {frame.shape[1]}x{frame.shape[0]} pixels")
    return frame[..., :3] if channels in ((3,), (4,)) else np.dstack([frame] * 3)
