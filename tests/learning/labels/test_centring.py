import numpy as np
import pytest

from parkstill_learning.labels.centring import centred
from parkstill_learning.labels.sampling import Samples

FRAMES = 40
TAKEN = np.arange(FRAMES) % 2 == 0
PLAIN = np.where(TAKEN, 0.99, 0.02)
WHEEL_STOP = np.where(TAKEN, 0.995, 0.6)


def centre(spaces, level=120):
    """`spaces` holds each space's labels, a frame apiece."""
    chances = np.array(spaces, "f").T
    rows, columns = np.indices(chances.shape).reshape(2, -1)
    crops = np.broadcast_to(np.reshape(level, (-1, 1, 1, 1, 1)), (*chances.shape, 8, 8, 3))
    samples = Samples(
        crops.reshape(-1, 8, 8, 3), chances.ravel(), rows, rows, columns.astype(str), rows < 0
    )
    return centred(samples).chances.reshape(chances.shape).T


def test_a_bare_bay_that_looks_a_little_like_a_car_becomes_empty():
    *plain, wheel_stop = centre([PLAIN, PLAIN, WHEEL_STOP])
    assert wheel_stop[~TAKEN].max() < 0.2
    assert wheel_stop[TAKEN].min() > 0.9
    assert np.abs(plain - PLAIN).max() < 0.02


def test_a_faint_car_at_a_space_that_is_never_empty_stays_a_car():
    assert centre([PLAIN, PLAIN, np.where(TAKEN, 0.998, 0.9)])[2].min() > 0.85


def test_doubt_stays_in_the_dark():
    dark = np.arange(FRAMES) == 1
    wheel_stop = centre([PLAIN, PLAIN, WHEEL_STOP], np.where(dark, 20, 120))[2]
    assert wheel_stop[1] == pytest.approx(0.6)


def test_doubt_stays_in_a_frame_that_is_all_in_doubt():
    fog = np.arange(FRAMES) == 1
    found = centre([np.where(fog, 0.55, space) for space in (PLAIN, PLAIN, WHEEL_STOP)])
    assert found[:, 1] == pytest.approx(0.55)


def test_doubt_stays_at_a_space_behind_a_tree():
    assert centre([PLAIN, PLAIN, np.full(FRAMES, 0.45)])[2] == pytest.approx(0.45)


def test_a_persons_correction_stays():
    corrected = np.where(np.arange(FRAMES) == 1, 1, WHEEL_STOP)
    assert centre([PLAIN, PLAIN, corrected])[2, 1] == 1
