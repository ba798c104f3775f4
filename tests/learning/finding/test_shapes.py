import numpy as np
import pytest

from parkstill_learning.finding.examples import targets
from parkstill_learning.finding.finder import decode
from parkstill_learning.finding.shapes import corners_of, shapes_of

SLANTED = np.array([(100, 100), (140, 110), (170, 190), (130, 180)], float)


@pytest.mark.parametrize("first", range(4))
@pytest.mark.parametrize("way", [1, -1])
def test_a_shape_is_the_same_whichever_corner_comes_first(first, way):
    shape = shapes_of(np.roll(SLANTED[::way], first, axis=0)[None])
    assert shape == pytest.approx(shapes_of(SLANTED[None]))
    assert np.sort(corners_of(shape)[0], axis=0) == pytest.approx(np.sort(SLANTED, axis=0))


def test_a_network_that_met_its_targets_would_give_back_the_spaces():
    shapes = shapes_of(np.array([SLANTED, SLANTED + np.array((40, 10))]))
    answers = targets(shapes, np.array([1, 0], np.float32))[:9].transpose(1, 2, 0).copy()
    chances = answers[..., :2].clip(1e-4, 0.999)
    answers[..., :2] = np.log(chances / (1 - chances))
    found, scores = decode(answers)
    assert found == pytest.approx(shapes, abs=1e-3)
    assert scores.argmax(axis=1).tolist() == [0, 1]
