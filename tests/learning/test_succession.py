"""Comparing a new student with the serving one."""

from datetime import datetime

import numpy as np
import pytest

from parkstill_learning.gate.report import GateReport
from parkstill_learning.gate.succession import check_succession
from parkstill_learning.labels.frames import LabelledFrame
from tests.core.scenes import LAYOUT, lot_jpeg, red_car_student

NOON = datetime(2026, 3, 2, 12)
FRAME = LabelledFrame(NOON, LAYOUT, np.float32(np.arange(12) < 6), lambda: lot_jpeg(range(6)))
PASSED = GateReport(passed=True, reason="", validation_days=[NOON.date()])
RIGHT, DOUBTING, WRONG = 0.3, 0.001, -0.3


@pytest.mark.parametrize(
    ("new", "serving", "passes"),
    [
        (RIGHT, DOUBTING, True),
        (DOUBTING, WRONG, True),
        (RIGHT, RIGHT, False),
        (DOUBTING, RIGHT, False),  # Made to choose, it would agree as well.
        (WRONG, DOUBTING, False),
    ],
)
def test_only_a_better_student_succeeds(new, serving, passes):
    report = check_succession(PASSED, red_car_student(new), red_car_student(serving), [FRAME], [])
    assert report.passed is passes


def test_a_student_with_an_unproven_class_does_not():
    report, students = PASSED.model_copy(update={"unproven": "empty"}), (RIGHT, WRONG)
    assert not check_succession(report, *map(red_car_student, students), [FRAME], []).passed
