from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from parkstill_core.crop_sheets import draw_places, draw_sheets
from parkstill_core.inference.close_ups import close_ups
from parkstill_core.media.images import decode_image
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.crops import CropRequest, Purpose
from parkstill_core.wire.protocol import Fault
from tests.core.scenes import LAYOUT, draw_lot

START = datetime(2026, 3, 1, tzinfo=UTC)
REQUEST = CropRequest(seed="a", checks_per_day=12, for_training=False)


def drawn(times, purpose=Purpose.CHECK):
    return [
        (at, place)
        for before, at in pairwise(times)
        for place in draw_places(REQUEST, purpose, before, at, 10)
    ]


@pytest.mark.parametrize("seconds", [20, 300, 5400])
def test_a_day_gives_its_number_of_checks_at_any_frame_rate(seconds):
    times = [START + timedelta(seconds=passed) for passed in range(0, 86_401, seconds)]
    assert len(drawn(times)) == 12
    assert drawn(times, Purpose.TRAINING) == []


def test_spaces_and_hours_are_drawn_evenly():
    checks = drawn([START + timedelta(hours=hours) for hours in range(200 * 24 + 1)])
    for counts in (Counter(place for _, place in checks), Counter(at.hour for at, _ in checks)):
        even = len(checks) / len(counts)
        assert len(counts) in (10, 24)
        assert all(abs(count - even) < 4 * even**0.5 for count in counts.values())


def test_an_outage_does_not_heap_its_checks_on_the_next_frame():
    assert len(drawn([START, START + timedelta(days=3)])) <= 1


def crops_of(frame, blackout=(), **changes):
    """Every space that gives a crop, with that crop."""
    request = CropRequest(seed="a", checks_per_day=1, for_training=True)
    view = replace(ViewMonitor(LAYOUT).inspect(frame, START), **changes)
    when = {"previous_at": START, "at": START + timedelta(minutes=30), "model_sha256": "0" * 64}
    return {
        space_id: crop.astype(int)
        for sheet in draw_sheets(request, frame, view, ["empty"] * 12, blackout=blackout, **when)
        for space_id, crop in zip(
            sheet.layout.space_ids,
            np.hsplit(decode_image(sheet.image), len(sheet.statuses)),
            strict=True,
        )
    }


def test_hidden_spaces_and_a_moved_camera_give_no_crop():
    assert crops_of(draw_lot()).keys() == set(LAYOUT.space_ids)
    assert crops_of(draw_lot(), hidden=np.arange(12) > 1).keys() == {"A0", "A1"}
    assert crops_of(draw_lot(), fault=Fault(code="moved", detail="")) == {}


def test_a_crop_shows_nothing_that_is_blacked_out_or_beside_the_spaces():
    frame = draw_lot(cars={1})
    frame[60:140, 42:54] = (0, 0, 255)  # A passer-by, left of A0.
    over_a1 = [(x / 640, y / 360) for x, y in ((154, 50), (234, 50), (234, 150), (154, 150))]

    def most(crop, channel):
        return (crop[..., channel] - crop[..., 1]).max()

    assert most(close_ups(frame, LAYOUT, [0], 160)[0].astype(int), 2) > 200
    assert most(crops_of(frame)["A0"], 2) < 20
    assert most(crops_of(frame)["A0"], 0) > 100  # The neighbour's red car.
    crops = crops_of(frame, [over_a1])
    assert "A1" not in crops
    assert most(crops["A0"], 0) < 20
