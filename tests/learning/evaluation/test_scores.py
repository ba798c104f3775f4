from dataclasses import astuple

import numpy as np
import pytest

from parkstill_learning.evaluation.scores import score


def test_scores_by_hand():
    scores = score(np.array([0.99, 0.99, 0.62, 0.38, 0.5]), np.array([1, 0, 1, 0, np.nan]))
    assert astuple(scores)[:7] == pytest.approx((4, 0.75, 0.5, 1, (0.98 + 0.76) / 4, 0.5, 0.5))
    assert (scores.wrong, scores.unknown, scores.empty_found, scores.occupied_found) == (
        0.25,
        0.5,
        0,
        0.5,
    )


def test_a_class_that_is_absent_has_no_recall():
    assert score(np.array([0.2]), np.array([0.0])).occupied_recall is None
