import numpy as np
import pytest

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_learning.reuse import MAX_REUSES, ReusingJudge
from tests.learning.lots import LAYOUT, SPACES, draw, row_of

CARS = [3, 0] * (SPACES // 2)


class Counted:
    """A judge whose model gives `answer` for every crop, and counts them."""

    def __init__(self):
        self.answer = 1.0
        self._judge = ReusingJudge(
            lambda frame, layout: Cropper(layout, CropRule(size=36)).crop(frame), self._predict
        )

    def _predict(self, crops, _boxed):
        self.judged = len(crops)
        return np.full(len(crops), self.answer, np.float32)

    def __call__(self, frame, layout=LAYOUT):
        return self._judge(frame, layout).tolist()


@pytest.fixture
def judge():
    counted = Counted()
    counted(draw(CARS))
    return counted


def test_only_the_spaces_that_changed_are_judged_again(judge):
    judge.answer = 0.0
    assert judge(draw([0, 5, *CARS[2:]])) == [0, 0] + [1] * (SPACES - 2)
    assert judge.judged == 2


def test_a_wrong_answer_does_not_stick(judge):
    judge.answer = 0.0
    answers = [judge(draw(CARS))[0] for _ in range(MAX_REUSES + 1)]
    assert answers == [1] * MAX_REUSES + [0]


def test_a_doubtful_answer_is_never_reused():
    judge = Counted()
    judge.answer = 0.8
    judge(draw(CARS))
    judge(draw(CARS))
    assert judge.judged == SPACES


def test_nightfall_is_a_change(judge):
    judge(draw(CARS) // 8)
    assert judge.judged == SPACES


def test_a_new_layout_starts_afresh_but_an_equal_one_does_not(judge):
    judge(draw(CARS), row_of())
    assert judge.judged == 0
    assert len(judge(draw(CARS), row_of(4))) == judge.judged == 4
