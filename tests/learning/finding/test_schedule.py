from datetime import datetime, timedelta

from parkstill_learning.finding.schedule import MAX_FRAMES, is_due, spread

START = datetime(2025, 3, 3)


def test_a_burst_counts_only_for_the_time_it_covers():
    burst = [START + timedelta(seconds=second) for second in range(500)]
    hourly = [START + timedelta(hours=hour) for hour in range(1, 48)]
    assert spread(burst + hourly) == [0, *range(500, 547)]


def test_frames_with_one_time_are_spread_by_their_order():
    assert spread([START] * 9, 3) == [0, 4, 8]
    assert spread([]) == []


def test_arriving_frames_are_looked_at_soon_and_then_over_two_days():
    looked = []
    for minute in range(4 * 1440):
        if is_due(looked, time := START + timedelta(minutes=minute)):
            looked.append(time)
    assert len(looked) == MAX_FRAMES
    assert looked[3] - START < timedelta(minutes=10)
    assert timedelta(hours=44) < looked[-1] - START < timedelta(hours=49)
