"""What a pipeline remembers of a view, once an area is blacked out or a period is erased."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from parkstill_core.media.images import decode_image
from parkstill_core.pipeline import Pipeline, view_state
from parkstill_core.view.reference import Reference
from parkstill_core.wire.privacy import Privacy
from tests.core.passers_by import PAVEMENT_AREA, with_passer_by
from tests.core.scenes import LAYOUT

AT = datetime(2026, 3, 1, 8, tzinfo=UTC)
FRAME = decode_image(with_passer_by({1, 4}))
MOVED = np.roll(FRAME, 200, axis=1)
FIRST_HOUR = Privacy(erased=[(int(AT.timestamp()) * 1000, int(AT.timestamp() + 3600) * 1000)])


def faults(pipeline, *frames, hour=0):
    seen = (pipeline.observe(each, AT + timedelta(hours=n)) for n, each in enumerate(frames, hour))
    return [each.view.fault and each.view.fault.code for each in seen]


def edges(pipeline):
    return Reference.load(view_state(pipeline.save())).edge_field


def test_a_blackout_area_is_not_learnt_again_from_whole_frames():
    pipeline, pavement = Pipeline(LAYOUT, None), np.s_[126:, 77:110]
    faults(pipeline, FRAME)
    assert edges(pipeline)[pavement].any()
    pipeline.forget(Privacy(blackout=[PAVEMENT_AREA]))
    assert faults(pipeline, FRAME, FRAME, MOVED, hour=1) == [None, None, "moved"]
    assert not edges(pipeline)[pavement].any()


@pytest.mark.parametrize(("last", "fault"), [(FRAME, None), (MOVED, "moved")])
def test_erasing_the_view_does_not_hide_a_move(last, fault):
    pipeline = Pipeline(LAYOUT, None)
    faults(pipeline, FRAME, last)
    pipeline.forget(FIRST_HOUR)
    assert not edges(pipeline).any()
    pipeline = Pipeline(LAYOUT, None, saved=pipeline.save())
    assert faults(pipeline, last, hour=2) == [fault]
    pipeline.forget(FIRST_HOUR)
    assert faults(pipeline, MOVED, hour=3) == ["moved"]
