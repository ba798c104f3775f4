from datetime import datetime, timedelta

from parkstill_learning.finding.schedule import spread

START = datetime(2025, 3, 3)


def test_a_burst_counts_only_for_the_time_it_covers():
    burst = [START + timedelta(seconds=second) for second in range(500)]
    hourly = [START + timedelta(hours=hour) for hour in range(1, 48)]
    assert spread(burst + hourly, 48) == [0, *range(500, 547)]


def test_frames_with_one_time_are_spread_by_their_order():
    assert spread([START] * 9, 3) == [0, 4, 8]
    assert spread([]) == []
