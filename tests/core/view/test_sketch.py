"""Which frames the view check may pass over."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from parkstill_core.view import monitor as view_monitor
from parkstill_core.view.monitor import ViewMonitor
from tests.core.scenes import LAYOUT, draw_lot
from tests.core.spoiling import UNREADABLE

START = datetime(2026, 3, 1, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


@pytest.mark.parametrize(("apart", "checked"), [(5, [0, 1, 13]), (60, list(range(15)))])
def test_a_still_scene_is_checked_once_a_minute(monkeypatch, apart, checked):
    monitor, thumbnail, seen = ViewMonitor(LAYOUT), view_monitor.thumbnail, []
    for number in range(15):
        monkeypatch.setattr(
            view_monitor, "thumbnail", lambda frame, n=number: seen.append(n) or thumbnail(frame)
        )
        monitor.inspect(draw_lot({1}, number), at(number * apart))
    assert seen == checked


@pytest.mark.parametrize(
    "spoil",
    [
        *(UNREADABLE[name] for name in ("noisy dark", "blur", "mist over 44%", "leaf over 30%")),
        lambda frame, _: np.roll(frame, 3, axis=1),
        lambda frame, _: np.roll(frame, 90, axis=0),
    ],
)
def test_a_fault_or_shift_is_found_in_its_first_frame(spoil):
    monitor = ViewMonitor(LAYOUT)
    for number in range(3):
        clear = monitor.inspect(draw_lot({1}, number), at(5 * number))
    spoilt = spoil(draw_lot({1}, 3), np.random.default_rng(0))
    expected = ViewMonitor(LAYOUT, monitor.save()).inspect(spoilt, at(15))
    found = monitor.inspect(spoilt, at(15))
    assert found is not clear
    assert (found.fault, found.hidden.tolist()) == (expected.fault, expected.hidden.tolist())
