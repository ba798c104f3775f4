from pathlib import Path

import huggingface_hub
import pytest

from parkstill_core.errors import ModelError
from parkstill_learning.networks.backbones import PINS, load_backbone


@pytest.mark.parametrize("name", PINS)
def test_a_backbone_with_one_changed_weight_is_refused(name, tmp_path, monkeypatch):
    monkeypatch.delenv("PARKSTILL_BACKBONE_DIR", raising=False)
    file = tmp_path / "model.safetensors"
    real = huggingface_hub.hf_hub_download(f"timm/{name}", file.name, revision=PINS[name].revision)
    data = bytearray(Path(real).read_bytes())
    data[-1] ^= 1
    file.write_bytes(data)
    cause = f"SHA-256 is .*, not {PINS[name].sha256}"
    with pytest.raises(ModelError, match=cause):
        load_backbone(name, tmp_path)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(file))
    with pytest.raises(ModelError, match=cause):
        load_backbone(name, None)
