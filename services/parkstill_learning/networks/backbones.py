"""Pretrained backbones, from Hugging Face or from a folder, checked against known hashes."""

import hashlib
import os
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from parkstill_core.errors import ModelError

_FILE = "model.safetensors"


class Pin(NamedTuple):
    revision: str
    sha256: str


# Our weights were trained on top of these very files. On any other they would load, and be wrong.
PINS = {
    "vit_small_patch14_dinov2.lvd142m": Pin(
        "4610ca143709d58a633b6397a74412c2c3842454",
        "04d27f3400d059fc0cfd7d17dd1909a75bf3ea8fb3eeb48b97cb99e57ee20081",
    ),
    "mobilenetv3_large_100.ra_in1k": Pin(
        "96f46a1c52932f27492dff66c72378eb99b443a7",
        "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    ),
    "mobilenetv3_small_100.lamb_in1k": Pin(
        "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
        "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    ),
}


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
    if folder is None and (from_environment := os.environ.get("PARKSTILL_BACKBONE_DIR")):
        folder = Path(from_environment)
    path = _find(name, folder) if folder else _download(name)
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if sha256 != PINS[name].sha256:
        raise ModelError(
            f"{path} does not hold the weights of timm/{name}: its SHA-256 is {sha256}, not "
            f"{PINS[name].sha256}. Delete it"
            + (f" and {_how_to_fetch(name, folder)}" if folder else " to download it again")
        )

    import timm  # Takes seconds, and the small students have no backbone.

    return timm.create_model(
        name, pretrained=True, pretrained_cfg_overlay={"file": str(path)}, **options
    )


def _find(name: str, folder: Path) -> Path:
    for path in (folder / name / _FILE, folder / "timm" / name / _FILE, folder / _FILE):
        if path.is_file():
            return path
    raise ModelError(f"the backbone is not in {folder}: {_how_to_fetch(name, folder)}")


def _download(name: str) -> Path:
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    repository, revision = f"timm/{name}", PINS[name].revision
    if isinstance(cached := try_to_load_from_cache(repository, _FILE, revision=revision), str):
        return Path(cached)
    # Users of a mirror set this to decades, and over 24 days it overflows a socket's timeout.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    try:
        return Path(hf_hub_download(repository, _FILE, revision=revision))
    except Exception as error:  # The hub client passes on its HTTP library's errors.
        raise ModelError(
            f"cannot download timm/{name} from Hugging Face: check the connection, or "
            f"{_how_to_fetch(name, Path('DIR'))} elsewhere and set PARKSTILL_BACKBONE_DIR=DIR"
        ) from error


def _how_to_fetch(name: str, folder: Path) -> str:
    options = f"--revision {PINS[name].revision} --local-dir {folder / name}"
    return f"run `hf download timm/{name} {_FILE} {options}`"
