import numpy as np
import pytest

from parkstill_learning.labels.consensus import with_consensus
from parkstill_learning.labels.sampling import Samples
from tests.learning.lots import draw

BARE, CAR = draw([0])[:48, :32], draw([7])[:48, :32]


def agreed(crops, chances, spaces=None):
    zeros = np.zeros(len(crops), int)
    spaces = np.array(list(spaces or "A" * len(crops)))
    samples = Samples(np.array(crops), np.array(chances, "f"), zeros, zeros, spaces, zeros > 0)
    return with_consensus(samples).chances


def test_one_slip_is_outvoted_by_the_same_car_and_not_by_the_bare_bay():
    chances = agreed([CAR] * 6 + [BARE] * 20, [0.05] + [0.99] * 5 + [0.01] * 20)
    assert chances[:6].min() > 0.9
    assert chances[6:].max() < 0.05


def test_the_bare_bay_by_day_does_not_vote_on_a_black_night():
    assert agreed([BARE // 20] + [BARE] * 9, [0.5] + [0.01] * 9)[0] == pytest.approx(0.5, abs=0.02)


def test_a_correction_and_another_space_are_left_alone():
    chances = agreed([CAR] * 7, [0, 0.3] + [0.99] * 5, "ABAAAAA")
    assert chances[:2] == pytest.approx([0, 0.3])
