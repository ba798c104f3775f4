from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import numpy as np
import pytest

from parkstill_core.crop_sheets import draw_places, draw_sheets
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


def test_hidden_spaces_and_a_moved_camera_give_no_crop():
    frame, request = draw_lot(), CropRequest(seed="a", checks_per_day=1, for_training=True)
    view = ViewMonitor(LAYOUT).inspect(frame, START)
    when = {"previous_at": START, "at": START + timedelta(minutes=30), "model_sha256": "0" * 64}

    def spaces_of(**changes):
        sheets = draw_sheets(request, frame, replace(view, **changes), ["empty"] * 12, **when)
        return {space for sheet in sheets for space in sheet.layout.space_ids}

    assert spaces_of() == set(LAYOUT.space_ids)
    assert spaces_of(hidden=np.arange(12) > 1) == {"A0", "A1"}
    assert spaces_of(fault=Fault(code="moved", detail="")) == set()
