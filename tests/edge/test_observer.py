from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from parkstill_core.layouts.layout import shifted
from parkstill_core.view.monitor import ViewMonitor
from parkstill_core.wire.privacy import Privacy
from parkstill_core.wire.protocol import LayoutView, VersionedLayout
from parkstill_edge.active_config import ActiveConfig
from parkstill_edge.observer import Observer
from parkstill_edge.store import AgentStore
from tests.core.scenes import LAYOUT, draw_lot

AT = datetime(2026, 3, 1, 8, tzinfo=UTC)
LOT = draw_lot({1, 4})
MOVED = np.roll(LOT, 45, axis=0)
TRIMMED = LAYOUT.model_copy(update={"spaces": LAYOUT.spaces[1:]})
REDRAWN = shifted(LAYOUT, (0, 45))


def config(layout, version, since=None, drawn_on=None):
    monitor = ViewMonitor(layout)
    reference = drawn_on is not None and monitor.inspect(drawn_on, AT) and monitor.save()
    view = since and LayoutView(since=since, reference=reference or None)
    layout = VersionedLayout(image_size=layout.image_size, spaces=layout.spaces, version=version)
    return ActiveConfig(layout=layout, view=view)


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize(
    ("second", "fault"),
    [
        (config(TRIMMED, 2, since=1), "moved"),
        (config(TRIMMED, 3, since=2), None),
        (config(REDRAWN, 2, since=2, drawn_on=MOVED), None),
        (config(REDRAWN, 2, since=2, drawn_on=LOT), "moved"),
        (config(TRIMMED, 2), "moved"),
        (config(REDRAWN, 2), None),
        (config(LAYOUT, 2), None),
    ],
)
def test_which_view_a_new_layout_is_checked_against(tmp_path, restart, second, fault):
    with closing(AgentStore(tmp_path / "agent.db")) as store:
        observer = Observer(store)
        observer.observe(LOT, AT, config(LAYOUT, 1, since=1))
        if restart:
            observer.save()
            observer = Observer(store)
        observer.observe(MOVED, AT, second)
    assert (observer.view_fault and observer.view_fault.code) == fault


@pytest.mark.parametrize(("erased", "fault"), [([(0, 1)], "moved"), ([(0, 2**42)], None)])
def test_it_forgets_a_view_that_it_learnt_in_an_erased_period(tmp_path, erased, fault):
    with closing(AgentStore(tmp_path / "agent.db")) as store:
        observer, first = Observer(store), config(LAYOUT, 1, since=1)
        observer.observe(LOT, AT, first)
        observer.observe(MOVED, AT, replace(first, privacy=Privacy(erased=erased)))
    assert (observer.view_fault and observer.view_fault.code) == fault
