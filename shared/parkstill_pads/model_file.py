"""The format of a pad model's ONNX file, and the shipped model.

The graph takes `frames`, uint8 RGB of (1, height, width, 3), and gives `heat`, float32 of
(1, height / 2, width / 2): the chance that each cell is on the pad. The metadata entry `parkstill`
holds a `PadCard` as JSON.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

PAD_MODEL = Path(__file__).parent / "models" / "landing-pad.onnx"
PAD_INPUT = "frames"
PAD_OUTPUT = "heat"


class PadCard(BaseModel):
    """The description that a pad model's file carries of itself."""

    format: Literal[1] = 1
    kind: Literal["pad"]
    architecture: str
    side: int = Field(ge=32, le=2048)
    multiple: int = Field(ge=2, le=2048)
    second_look: bool
    min_confidence: float = Field(ge=0, le=1)
    trained_on: tuple[str, ...] = ()
