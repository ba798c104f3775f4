import os
import subprocess
import sys

import numpy as np
import pytest

from parkstill_core.errors import InputError, ModelError
from parkstill_core.media.images import decode_image
from parkstill_learning.labels.frames import is_confident
from parkstill_learning.names import TEACHERS
from parkstill_learning.networks.adapted_vit import BACKBONE
from parkstill_learning.networks.backbones import _download
from parkstill_learning.teacher import load_teacher
from parkstill_learning.weights import shipped_path


@pytest.fixture(scope="module")
def teacher():
    return load_teacher(threads=1)


def run_python(code, **variables):
    command = [sys.executable, "-c", f"from parkstill_learning.teacher import *; {code}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)


def test_it_labels_a_lot_that_it_has_never_seen_with_and_without_reuse(teacher, simulated):
    layout, frames = simulated
    for judge in (teacher.judge, teacher.for_camera()):
        right = [
            (judge(decode_image(jpeg), layout) > 0.5) == truth for _, jpeg, truth in frames[:6]
        ]
        assert np.mean(right) > 0.97


@pytest.mark.parametrize(("gain", "noise"), [(0, 0), (0.01, 2), (0.02, 6)])
def test_it_is_not_sure_of_anything_in_the_dark(teacher, simulated, gain, noise):
    layout, frames = simulated
    day = decode_image(frames[2][1])
    night = day * gain + np.random.default_rng(0).normal(noise, noise, day.shape)
    assert is_confident(teacher.judge(night.clip(0, 255).astype(np.uint8), layout)).mean() < 0.1


@pytest.mark.parametrize("name", TEACHERS)
def test_once_exported_it_needs_neither_torch_nor_the_hub(name):
    load_teacher(name)
    code = f"""import sys; teacher = load_teacher({name!r}); side = teacher.card.crop.size
occupied = teacher.predict(np.zeros((2, side, side, 3), np.uint8), np.array([True, False]))
print(occupied.shape, "torch" in sys.modules)"""
    assert run_python(code, HF_HUB_OFFLINE="1").stdout == "(2,) False\n"


def test_with_no_hub_it_says_what_to_do(tmp_path):
    empty = {name: str(tmp_path) for name in ("PARKSTILL_CACHE_DIR", "HF_HOME", "HF_HUB_CACHE")}
    last_line = run_python("load_teacher()", HF_HUB_OFFLINE="1", **empty).stderr.splitlines()[-1]
    assert "ModelError: cannot download" in last_line
    assert "PARKSTILL_BACKBONE_DIR" in last_line


def test_the_backbone_can_come_from_a_folder(teacher, tmp_path):
    with pytest.raises(ModelError, match="the backbone is not in"):
        load_teacher(backbone_dir=tmp_path, cache_dir=tmp_path)
    file = tmp_path / BACKBONE / "model.safetensors"
    file.parent.mkdir()
    file.write_text("half a download")
    with pytest.raises(ModelError, match="does not hold the weights"):
        load_teacher(backbone_dir=tmp_path, cache_dir=tmp_path)
    file.unlink()
    file.symlink_to(_download(BACKBONE))
    crops = np.random.default_rng(0).integers(256, size=(2, *[teacher.card.crop.size] * 2, 3))
    local = load_teacher(backbone_dir=tmp_path, cache_dir=tmp_path)
    crops, boxed = crops.astype(np.uint8), np.array([True, False])
    assert local.predict(crops, boxed) == pytest.approx(teacher.predict(crops, boxed), abs=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("wise", "no teacher called 'wise'"),
        (__file__, "not a weights file"),
        (str(shipped_path("student", "default")), "holds a student"),
    ],
    ids=["name", "file", "kind"],
)
def test_what_is_not_a_teacher_is_named(name, cause):
    with pytest.raises(InputError, match=cause):
        load_teacher(name)
