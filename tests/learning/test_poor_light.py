"""The shipped models have seen this camera, but never these pictures spoilt in these ways."""

import cv2
import pytest

from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.images import decode_image
from parkstill_learning.datasets import read_datasets
from parkstill_learning.teacher import load_teacher

MODELS = {"teacher": load_teacher, "student": lambda: Student(BASE_STUDENT.read_bytes())}
CHANGES = {
    "mist": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 3) * 0.3 + 120,
    "dusk": lambda pixels: pixels * 0.15,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", MODELS)
def test_the_shipped_models_read_simulated_poor_light(data, name, change):
    (camera,) = read_datasets([data / "cnr-ext" / "camera5"])
    model, right = MODELS[name](), []
    for frame in camera.frames[::40]:
        pixels = CHANGES[change](decode_image(frame.read())).astype("uint8")
        right += list((model.judge(pixels, frame.layout) > 0.5) == frame.occupied)
    assert sum(right) / len(right) > 0.94
