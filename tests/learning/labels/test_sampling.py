from datetime import timedelta

import numpy as np

from parkstill_core.inference.crop_rule import CropRule
from parkstill_learning.labels.sampling import crop_reader, sample
from parkstill_learning.labels.table import LabelTable
from tests.learning.lots import MONDAY, SPACES, frame_at


def test_a_week_of_frames_is_sampled_across_its_hours_and_keeps_the_rare_class():
    frames = [
        frame_at(MONDAY + timedelta(seconds=30 * at), [at % 500 < 2] + [0] * (SPACES - 1))
        for at in range(20_160)
    ]
    read = []
    samples = sample(LabelTable(frames), lambda frame: read.append(frame) or frame.occupied, 2000)
    assert len(read) <= 600
    assert 1700 < len(samples) < 2200
    assert samples.occupied.sum() == sum(frame.occupied.sum() for frame in frames)
    assert set(samples.hours) == set(range(24))
    assert (samples.inputs == samples.occupied).all()


def test_doubtful_labels_are_left_out():
    frame = frame_at(MONDAY, [0] * SPACES)
    frame.occupied[:5] = [0.95, 0.89, 0.11, np.nan, 0.05]
    samples = sample(LabelTable([frame]), crop_reader(CropRule(size=8)), 100)
    assert samples.space_ids[:2].tolist() == ["S0", "S4"]
    assert samples.occupied.tolist() == [True] + [False] * 6
