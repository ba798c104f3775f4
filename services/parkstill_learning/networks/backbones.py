"""Pretrained backbones, from Hugging Face or from a folder."""

import os
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from parkstill_core.errors import ModelError

_FILE = "model.safetensors"


class Normalise(nn.Module):
    """Crops from 0 to 1, to the range that the backbones were pretrained on."""

    mean: Tensor
    deviation: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, rgb in (("mean", (0.485, 0.456, 0.406)), ("deviation", (0.229, 0.224, 0.225))):
            self.register_buffer(name, torch.tensor(rgb)[:, None, None], persistent=False)

    def forward(self, crops: Tensor) -> Tensor:
        return (crops - self.mean) / self.deviation


def load_backbone(name: str, folder: Path | None, **options: Any) -> Any:
    """Loads timm's model from `folder` or PARKSTILL_BACKBONE_DIR, or else downloads it."""
    import timm  # Takes seconds, and the small students have no backbone.

    if folder is None and (from_environment := os.environ.get("PARKSTILL_BACKBONE_DIR")):
        folder = Path(from_environment)
    path = _find(name, folder) if folder else _download(name)
    try:
        return timm.create_model(
            name, pretrained=True, pretrained_cfg_overlay={"file": str(path)}, **options
        )
    except Exception as error:  # A damaged or different file fails in many ways.
        raise ModelError(f"{path} does not hold the weights of timm/{name}") from error


def _find(name: str, folder: Path) -> Path:
    for path in (folder / name / _FILE, folder / "timm" / name / _FILE, folder / _FILE):
        if path.is_file():
            return path
    raise ModelError(f"the backbone is not in {folder}: {_how_to_fetch(name, folder)}")


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(f"timm/{name}", _FILE), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(f"timm/{name}", _FILE))
    except Exception as error:  # The hub client passes on its HTTP library's errors.
        raise ModelError(
            f"cannot download timm/{name} from Hugging Face: check the connection, or "
            f"{_how_to_fetch(name, Path('DIR'))} elsewhere and set PARKSTILL_BACKBONE_DIR=DIR"
        ) from error


def _how_to_fetch(name: str, folder: Path) -> str:
    return f"run `hf download timm/{name} {_FILE} --local-dir {folder / name}`"
