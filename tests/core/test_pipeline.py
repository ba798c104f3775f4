from datetime import datetime, timedelta

import numpy as np
import pytest

from parkstill_core.classify import print_statuses
from parkstill_core.media.annotation import save_picture
from parkstill_core.media.images import decode_image
from parkstill_core.pipeline import Pipeline
from parkstill_core.view.monitor import ViewMonitor

NOON = datetime(2026, 3, 1, 12)


@pytest.fixture
def lot(simulated):
    layout, frames = simulated
    return layout, decode_image(frames[2][1])


def answering(chance):
    return lambda _, layout: np.full(len(layout.spaces), chance, np.float32)


def test_a_covered_space_is_unknown_in_classify_as_on_the_agent(lot, tmp_path, capsys):
    layout, frame = lot
    corners = layout.spaces[0].polygon
    (left, top), (right, bottom) = corners.min(0).astype(int), corners.max(0).astype(int)
    frame = frame.copy()
    frame[max(0, top - 25) : bottom + 25, max(0, left - 25) : right + 25] = 90
    save_picture(tmp_path / "frame.png", frame)
    print_statuses(tmp_path / "frame.png", layout, answering(0.01))
    printed = [row.split(",")[2] for row in capsys.readouterr().out.splitlines()[1:]]
    assert printed == Pipeline(layout, answering(0.01), smooth=True).observe(frame, NOON).statuses
    assert (printed[0], printed[-1]) == ("unknown", "empty")


def test_a_saved_pipeline_goes_on_smoothing(lot):
    layout, frame = lot
    first = Pipeline(layout, answering(0.01), smooth=True)
    first.observe(frame, NOON)
    resumed = Pipeline(layout, answering(0.99), smooth=True, saved=first.save())
    passing_car = resumed.observe(frame, NOON + timedelta(seconds=1))
    assert set(passing_car.statuses) == {"empty"}
    assert passing_car.occupied.min() > 0.9


def test_a_view_that_was_saved_alone_is_taken_up(lot):
    layout, frame = lot
    monitor = ViewMonitor(layout)
    monitor.inspect(frame, NOON)
    pipeline = Pipeline(layout, answering(0.01), smooth=True, saved=monitor.save())
    assert pipeline.observe(np.roll(frame, 10, axis=1), NOON).view.shift[0] == pytest.approx(
        10, 0.2
    )


def test_with_no_model_every_space_is_unknown(lot):
    layout, frame = lot
    assert set(Pipeline(layout, None).observe(frame, NOON).statuses) == {"unknown"}


@pytest.mark.parametrize("black", [0, 10, 25])
def test_an_unlit_lot_is_not_read_as_empty_whatever_the_black_level(lot, black):
    layout, frame = lot
    seen = Pipeline(layout, answering(0.01)).observe_alone(frame // 22 + black)
    assert set(seen.statuses) == {"unknown"}
    assert "too dark" in seen.view.fault.detail
