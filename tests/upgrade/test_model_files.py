"""Weights and students in the first release's formats, as its `train` commands wrote them."""

from pathlib import Path

import numpy as np
import pytest

from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image
from parkstill_core.pipeline import Pipeline
from parkstill_learning.catalogue import network_of
from parkstill_learning.export import export_student
from parkstill_learning.training.loops import predict
from parkstill_learning.weights import read_weights


@pytest.fixture
def models(first_release):
    shared = Path(first_release.variables["PYTHONPATH"].split(":")[0])
    return {path.name: path for path in shared.parent.glob("*/*/models/*")}


def test_a_students_weights_give_the_answers_that_they_gave(models, simulated):
    layout, frames = simulated
    then = Student(models["base-student.onnx"].read_bytes())
    now = Student(export_student(read_weights(models["student-default.safetensors"])))
    for frame in (decode_image(frames[2][1]) // dimming for dimming in (1, 12)):
        assert now.judge(frame, layout) == pytest.approx(then.judge(frame, layout), abs=1e-3)


def test_a_teachers_weights_still_judge(models, simulated):
    layout, frames = simulated
    teacher = network_of(read_weights(models["teacher-default.safetensors"]))
    crops = Cropper(layout, teacher.crop).crop(decode_image(frames[2][1]))
    as_outlines = predict(teacher, crops)[:, 0]
    assert np.mean((as_outlines > 0.5) == frames[2][2]) > 0.95


def test_a_released_student_gets_the_band_of_doubt(models, simulated):
    layout, frames = simulated
    student = Student(models["base-student.onnx"].read_bytes())
    seen = Pipeline(layout, student.judge).observe_alone(decode_image(frames[2][1]) // 5)
    doubted = abs(seen.occupied - 0.5) < 0.3
    assert doubted.any()
    assert [status == "unknown" for status in seen.statuses] == doubted.tolist()
