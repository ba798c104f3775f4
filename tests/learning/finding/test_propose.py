"""Grouping, on detections that are made up so that the right answer is known."""

from datetime import datetime, timedelta

import numpy as np
import pytest

from parkstill_core.errors import InputError, LayoutError
from parkstill_learning.finding.detections import Detections
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.shapes import resized, shapes_of

BAY = np.array([(-20, -40), (20, -40), (20, 40), (-20, 40)], float)
START = datetime(2025, 3, 3, 8)


def row(y, places=range(10)):
    return [(100 + 40 * place, y) for place in places]


def frame(cars=(), bays=(), colour=90, seed=0):
    centres = np.array([*cars, *bays], float).reshape(-1, 1, 2)
    centres += np.random.default_rng(seed).normal(0, 1, centres.shape)
    scores = np.array([(0.8, 0.02)] * len(cars) + [(0.02, 0.6)] * len(bays)).reshape(-1, 2)
    colours = np.full((len(centres), 3), colour, np.uint8)
    return Detections((1000, 600), shapes_of(centres + BAY), scores, colours)


def watch(scene, frames=24, minutes=30):
    times = [START + timedelta(minutes=minutes * index) for index in range(frames)]
    return [(time, frame(**scene(index), seed=index)) for index, time in enumerate(times)]


def assert_at(spaces, centres):
    assert len(spaces) == len(centres)
    assert np.abs([s.polygon.mean(axis=0) for s in spaces] - np.array(centres)).max() < 5


def test_rows_nose_to_nose_are_numbered_in_reading_order():
    lot = row(100) + row(180) + row(400)
    proposal = propose(watch(lambda _: {"cars": lot[::-1]}))
    assert_at(proposal.spaces, lot)
    assert proposal.layout().space_ids == tuple(str(number) for number in range(1, 31))
    assert not any(space.doubtful for space in proposal.spaces)


def test_a_row_is_completed_across_unused_bays_but_not_across_an_aisle():
    used = row(100, [0, 1, 2, 3, 7, 8, 9]) + row(180) + row(340)
    spaces = propose(watch(lambda _: {"cars": used})).spaces
    assert_at(spaces, row(100) + row(180) + row(340))
    assert [space.id for space in spaces if space.doubtful] == ["5", "6", "7"]


def test_one_picture_gives_its_cars_and_its_empty_bays():
    seen = frame(cars=row(100, [0, 4]), bays=row(100, [1, 2, 3, 5]))
    assert_at(propose([(START, seen)]).spaces, row(100, range(6)))


@pytest.mark.parametrize("frames_there", [[5], [5, 6, 7]])
def test_a_one_off_car_makes_no_space(frames_there):
    proposal = propose(watch(lambda i: {"cars": row(100) + [(500, 100)] * (i in frames_there)}))
    assert_at(proposal.spaces + proposal.informal, row(100))


@pytest.mark.parametrize("minutes", [3, 60])
def test_a_queue_makes_no_space_and_a_kerb_does(minutes):
    kerb, lane = ([(x, y) for y in range(100, 520, 85)] for x in (100, 300))

    def scene(index):
        parked, queue = frame(kerb, seed=index), frame(lane, colour=index * 70 % 256, seed=index)
        parts = (
            [getattr(f, name) for f in (parked, queue)] for name in ("shapes", "scores", "colours")
        )
        return Detections(parked.image_size, *map(np.vstack, parts))

    seen = [(START + timedelta(minutes=minutes * index), scene(index)) for index in range(24)]
    assert_at(propose(seen).spaces, kerb)


def test_passing_cars_make_no_space_even_in_frames_a_day_apart():
    random = np.random.default_rng(0)

    def scene(index):
        passing = [(700, y) for y in random.uniform(50, 550, 1)]
        return {"cars": row(100) + passing, "colour": index * 70 % 256}

    assert_at(propose(watch(scene, frames=48, minutes=1440)).spaces, row(100))


def test_a_place_in_the_aisle_is_offered_and_counted_only_if_accepted():
    proposal = propose(watch(lambda i: {"cars": row(100) + [(700, 300)] * (i % 8 < 5)}))
    assert_at(proposal.informal, [(700, 300)])
    assert len(proposal.layout().spaces) == 10
    assert proposal.layout(["11"]).space_ids[-1] == "11"


def test_an_aisle_that_fills_only_at_the_peak_is_offered_not_counted():
    def scene(index):
        if index % 12 >= 10:
            return {"bays": row(100) + row(400)}
        return {"cars": row(100) + row(400) + row(250) * (index % 12 < 4)}

    proposal = propose(watch(scene))
    assert_at(proposal.spaces, row(100) + row(400))
    assert_at(proposal.informal, row(250))


def test_a_view_with_no_parking_says_so():
    proposal = propose(watch(lambda _: {}))
    assert proposal.spaces == proposal.informal == ()
    with pytest.raises(LayoutError, match="no parking spaces were found"):
        proposal.layout()


def test_frames_may_come_in_any_order_and_size_and_from_storage():
    seen = watch(lambda _: {"cars": row(100)}, frames=60)
    for index in range(0, 60, 2):
        time, whole = seen[index]
        squeezed = resized(whole.shapes, np.array([0.4, 2 / 3]))
        seen[index] = time, Detections((400, 400), squeezed, whole.scores, whole.colours)
    proposal = propose(
        [(time, Detections.from_bytes(each.to_bytes())) for time, each in seen[::-1]]
    )
    assert (proposal.image_size, proposal.frames) == ((1000, 600), 32)
    assert_at(proposal.spaces, row(100))


def test_what_is_not_detections_is_refused():
    with pytest.raises(InputError, match="stored detections"):
        Detections.from_bytes(frame(row(100)).to_bytes()[:-9])
    with pytest.raises(InputError, match="no frame"):
        propose([])


def test_black_nights_do_not_wash_out_the_bays_seen_by_day():
    lot = row(100)
    seen = watch(lambda index: {"cars": lot[:2], "bays": lot[2:]} if index % 4 == 0 else {})
    assert_at(propose(seen).spaces, lot)
