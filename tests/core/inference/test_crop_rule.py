import numpy as np
import pytest

from parkstill_core.inference.crop_rule import CropRule

SLANTED = np.array([(30, 10), (50, 10), (40, 60), (20, 60)], float)


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize("first", range(4))
def test_a_sheared_window_is_upright_however_its_corners_were_listed(first, direction):
    window = CropRule(size=32, shape="sheared").window(np.roll(SLANTED, first, 0)[::direction])
    assert window.tolist() == [[30, 10], [20, 0], [-10, 50]]


def test_other_polygons_get_their_rotated_rectangle():
    sheared, rotated = (CropRule(size=32, shape=shape) for shape in ("sheared", "rotated"))
    assert np.array_equal(sheared.window(SLANTED[:3]), rotated.window(SLANTED[:3]))
