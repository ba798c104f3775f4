from itertools import count

import numpy as np
import pytest

from parkstill_core.layouts.layout import shifted
from parkstill_core.media.images import encode_jpeg
from tests.core.scenes import LAYOUT, draw_lot, red_car_student
from tests.core.spoiling import UNREADABLE
from tests.server.conftest import ago, on_one_database, report
from tests.server.learning.test_onboarding import release

LOT = draw_lot({1, 4})
MOVED = np.roll(LOT, 45, axis=0)
MOVED_AGAIN = np.rot90(LOT).copy()
COVERED = UNREADABLE["black cover"](LOT, np.random.default_rng(0))
TRIMMED = LAYOUT.model_copy(update={"spaces": LAYOUT.spaces[1:]})
REDRAWN = shifted(LAYOUT, (0, 45))


@pytest.fixture
def show(api, backend, work):
    """Posts a frame to a live camera that has seen `LOT`, and gives the camera's faults."""
    api.add_camera("cam", LAYOUT)
    release(backend, red_car_student())
    seconds = count(600, -10)

    def post(frame):
        assert api.post_frame("cam", encode_jpeg(frame), ago(seconds=next(seconds))).is_success
        work()
        return [fault["code"] for fault in api.camera("cam")["faults"]]

    assert post(LOT) == []
    return post


def save(api, layout, **params):
    api.call("PUT", "cameras/cam/layout", json=layout.model_dump(), params=params)


def newest(api):
    return api.get("cameras/cam/frames/latest")["id"]


@on_one_database
def test_a_lightly_edited_layout_keeps_its_view_until_it_is_said_to_fit(api, show):
    assert show(MOVED) == ["moved"]
    save(api, TRIMMED, frame=newest(api))
    assert show(MOVED) == ["moved"]
    save(api, TRIMMED, new_view=True)
    assert show(MOVED) == []


def test_a_redrawn_layout_takes_the_picture_that_it_was_drawn_on(api, show):
    show(MOVED)
    save(api, REDRAWN, frame=newest(api))
    assert show(MOVED_AGAIN) == ["moved"]
    assert show(MOVED) == []
    assert api.get("cameras/cam/layout/view")["since"] == 2


@on_one_database
@pytest.mark.parametrize("with_frame", [True, False])
def test_saving_under_a_cover_adopts_nothing(api, show, with_frame):
    assert show(COVERED) == ["blind"]
    save(api, LAYOUT, new_view=True, **{"frame": newest(api)} if with_frame else {})
    assert [show(frame) for frame in (COVERED, MOVED, LOT)] == [["blind"], ["moved"], []]


def test_a_dark_frame_does_not_return_as_a_fault_in_a_later_outage(api, show):
    assert show(COVERED) == ["blind"]
    report(api, "cam", ago(minutes=2), A0="empty")
    report(api, "cam", ago(minutes=1), **dict.fromkeys(LAYOUT.space_ids, "unknown"))
    assert api.camera("cam")["faults"] == api.get("lots/lot/problems") == []


@on_one_database
def test_a_late_frame_says_nothing_of_the_present(api, show, work):
    api.post_frame("cam", encode_jpeg(COVERED), ago(hours=5))
    work()
    assert api.camera("cam")["faults"] == []


@on_one_database
def test_spaces_traced_again_on_the_old_view_do_not_vouch_for_a_moved_one(api, show):
    assert show(MOVED) == ["moved"]
    traced = shifted(LAYOUT, (2, 2)).model_dump()
    assert api.http.put("/v1/cameras/cam/layout", json=traced).status_code == 409
    assert show(MOVED) == ["moved"]
    save(api, REDRAWN)
    assert show(MOVED) == []


@on_one_database
@pytest.mark.parametrize(("hours_silent", "since"), [(0, 2), (2, 1)])
def test_spaces_traced_again_take_the_next_frame_only_from_a_camera_that_is_seen_in_place(
    api, show, skip_ahead, hours_silent, since
):
    skip_ahead(hours=hours_silent)
    save(api, shifted(LAYOUT, (2, 2)))
    assert api.get("cameras/cam/layout/view")["since"] == since
    if hours_silent:
        assert show(MOVED) == ["moved"]
