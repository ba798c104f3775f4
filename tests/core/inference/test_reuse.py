import numpy as np
import pytest

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.reuse import MAX_REUSES, ReusingJudge
from parkstill_core.inference.student import Student
from parkstill_core.wire.status import statuses_of
from tests.core.scenes import LAYOUT as SCENE
from tests.core.scenes import draw_lot, red_car_student
from tests.learning.lots import LAYOUT, SPACES, draw, row_of

CARS = [3, 0] * (SPACES // 2)


class Counted:
    """A judge whose model gives `answer` for every crop, and counts them."""

    def __init__(self):
        self.answer = 1.0
        self._judge = ReusingJudge(
            lambda frame, layout: Cropper(layout, CropRule(size=36)).crop(frame), self._predict
        )

    def _predict(self, _frame, _layout, which):
        self.judged = which.sum()
        return np.full(self.judged, self.answer, np.float32)

    def __call__(self, frame, layout=LAYOUT):
        self.judged = 0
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


@pytest.mark.parametrize(("answer", "frames"), [(1.0, 24), (0.8, 4)])
def test_at_a_frame_every_five_seconds_age_counts_and_not_frames(answer, frames):
    judge = Counted()
    judge.answer, judge._judge.seconds_apart = answer, 5
    counts = [judge(draw(CARS)) and judge.judged for _ in range(2 * frames)]
    assert counts == 2 * [SPACES, *[0] * (frames - 1)]


def test_a_student_that_skips_gives_the_answers_of_one_that_does_not():
    every, skipping = Student(red_car_student()), Student(red_car_student()).for_camera()
    for seed, cars in enumerate([{1}, {1}, {1, 7}, {7}, set()]):
        frame = draw_lot(cars, seed)
        assert statuses_of(skipping(frame, SCENE)) == statuses_of(every.judge(frame, SCENE))
