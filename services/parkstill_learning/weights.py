"""What we trained of a network, as a safetensors file. A pretrained backbone is not in it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from parkstill_core.errors import ModelError
from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.student import METADATA_KEY

SHIPPED = Path(__file__).parent / "models"
# Matrices this large are stored as a byte a weight, which keeps the paper's teacher shippable.
_LARGE = 100_000
_SCALE = ":scale"


type Kind = Literal["teacher", "student"]


class WeightsCard(BaseModel):
    format: Literal[1, 2] = 2
    kind: Kind | Literal["finder"]
    architecture: str
    crop: CropRule
    members: int = Field(default=1, ge=1, le=64)
    trained_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Weights:
    card: WeightsCard
    arrays: dict[str, NDArray[Any]]

    @property
    def digest(self) -> str:
        content = hashlib.sha256(self.card.model_dump_json().encode())
        for name in sorted(self.arrays):
            content.update(self.arrays[name].tobytes())
        return content.hexdigest()[:16]

    def to_bytes(self) -> bytes:
        stored = {}
        for name, array in self.arrays.items():
            if array.size >= _LARGE:
                peaks = np.abs(array).max(axis=tuple(range(1, array.ndim)), keepdims=True)
                scale = stored[name + _SCALE] = peaks.clip(1e-12) / 127
                array = (array / scale).round().astype(np.int8)
            elif array.ndim > 1:
                array = array.astype(np.float16)
            stored[name] = np.array(array, order="C")
        return safetensors.numpy.save(stored, {METADATA_KEY: self.card.model_dump_json()})


def shipped_path(kind: str, architecture: str) -> Path:
    return SHIPPED / f"{kind}-{architecture}.safetensors"


def read_weights(path: Path) -> Weights:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            card = WeightsCard.model_validate_json((file.metadata() or {})[METADATA_KEY])
            stored = {name: file.get_tensor(name) for name in list(file.keys())}
    except (safetensors.SafetensorError, KeyError, OSError, ValidationError) as error:
        raise ModelError(f"{path} is not a weights file of this version of Parkstill") from error
    arrays = {
        name: array.astype(np.float32) * stored.get(name + _SCALE, np.float32(1))
        for name, array in stored.items()
        if not name.endswith(_SCALE)
    }
    return Weights(card, arrays)
