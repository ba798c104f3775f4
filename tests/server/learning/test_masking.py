"""What is stored of a frame, with a stand-in teacher that sees red cars."""

from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from sqlalchemy import select, update

from parkstill_core.inference.student import Student
from parkstill_core.layouts.layout import shifted
from parkstill_core.media.images import decode_image
from parkstill_core.pipeline import view_state
from parkstill_core.privacy.masking import mask_frame
from parkstill_core.privacy.stamps import stamp_of
from parkstill_core.view.reference import Reference
from parkstill_server.base.errors import StorageError
from parkstill_server.jobs import finding, labelling
from parkstill_server.learning.tables import Masking, frames, view_monitors
from parkstill_server.sites.cameras import Origin
from parkstill_server.sites.layouts import set_layout
from parkstill_server.sites.tables import layouts
from tests.core.passers_by import (
    ENLARGED,
    OVER_A0,
    PAVEMENT_AREA,
    is_black,
    shows_passer_by,
    with_passer_by,
)
from tests.core.scenes import LAYOUT, red_car_student
from tests.server.conftest import ago, on_one_database, refusal
from tests.server.learning.test_onboarding import release
from tests.servers import bearer
from tests.stand_in_finder import StandInFinder

WHOLE = with_passer_by({0, 1})


@pytest.fixture(autouse=True)
def _stand_in_teacher(monkeypatch):
    teacher = SimpleNamespace(for_camera=lambda: Student(red_car_student()).judge)
    monkeypatch.setattr(labelling, "load_teacher", lambda *_, **__: teacher)


@pytest.fixture
def stored(backend):
    """Gives the store's frames in the order of capture."""
    folder = backend.settings.data_dir / "store"
    return lambda: [path.read_bytes() for path in sorted(folder.glob("cameras/*/frames/*/*"))]


def post(api, *hours, jpeg=WHOLE):
    for hour in hours:
        assert api.post_frame("cam", jpeg, f"2025-03-03T{hour:02}:00").status_code == 202


def labels(api):
    return {
        each["space_id"]: each["status"] for each in api.get("cameras/cam/labels/latest")["labels"]
    }


def privacy(api):
    return api.get("cameras/cam/privacy")


def black_out(api, *areas):
    return api.call("PUT", "cameras/cam/blackout", json={"areas": areas})


def test_waiting_frames_are_masked_once_there_is_a_layout(api, work, stored):
    api.add_camera("cam")
    post(api, 9)
    work()
    assert stored() == [WHOLE]
    api.set_layout("cam", LAYOUT)
    post(api, 10)
    assert list(map(shows_passer_by, stored())) == [True, False]
    work()
    assert list(map(shows_passer_by, stored())) == [False, False]
    assert (privacy(api)["whole_frames"], labels(api)["A1"]) == (0, "occupied")
    by_agent = mask_frame(WHOLE, decode_image(WHOLE), LAYOUT, [])
    assert api.post_frame("cam", by_agent, "2025-03-03T09:00").json()["repeat"]


@on_one_database
def test_a_frame_that_only_says_it_is_masked_is_masked(api, stored):
    api.add_camera("cam", LAYOUT)
    stamp = stamp_of(mask_frame(WHOLE, decode_image(WHOLE), LAYOUT, []))
    post(api, 9, jpeg=stamp.added_to(WHOLE))
    assert not shows_passer_by(*stored())


@on_one_database
def test_a_new_space_is_never_labelled_from_destroyed_pixels(api, work):
    api.add_camera("cam", LAYOUT)
    post(api, 9)
    api.set_layout("cam", ENLARGED)
    work()
    assert (labels(api)["new"], labels(api)["A1"]) == ("unknown", "occupied")
    post(api, 10, jpeg=mask_frame(WHOLE, decode_image(WHOLE), LAYOUT, []))  # From an outbox.
    work()
    assert labels(api)["new"] == "unknown"
    post(api, 11)
    work()
    assert labels(api)["new"] == "occupied"


@on_one_database
def test_the_mask_follows_a_shift_and_keeps_nothing_after_a_move(api, work, stored):
    api.add_camera("cam", LAYOUT)
    post(api, 9)
    work()
    post(api, 10, jpeg=with_passer_by({0, 1}, shift=40))
    work()
    assert "unknown" not in labels(api).values()
    for hour in (11, 12):
        post(api, hour, jpeg=with_passer_by({0, 1}, shift=200))
        work()
    assert not stamp_of(stored()[-1]).intact.any()


def test_a_blackout_holds_from_the_first_frame_and_reaches_stored_ones(api, backend, work, stored):
    api.add_camera("cam")
    black_out(api, PAVEMENT_AREA)
    post(api, 9)
    assert is_black(*stored())
    api.set_layout("cam", LAYOUT)
    work()
    frame = api.get("cameras/cam/frames/latest")["id"]
    correction = {"space_id": "A0", "status": "empty"}
    api.call("PUT", f"cameras/cam/frames/{frame}/correction", json=correction)
    now = black_out(api, PAVEMENT_AREA, OVER_A0)
    assert (now["covered_spaces"], now["frames_to_black_out"]) == (["A0"], 1)
    shown = api.http.get(f"/v1/cameras/cam/frames/{frame}/image").content
    assert decode_image(shown)[100, 110].max() < 8 < decode_image(*stored())[100, 110].max()
    work()
    assert decode_image(*stored())[100, 110].max() < 8
    assert (labels(api)["A0"], labels(api)["A1"]) == ("unknown", "occupied")
    with backend.database.read() as connection:
        assert connection.scalar(select(frames.c.corrections)) is None
    assert len(api.get("cameras/cam/assignment")["privacy"]["blackout"]) == 2
    assert refusal(api.http.put("/v1/cameras/cam/blackout", json={"areas": [[[0, 2]]]}))[0] == 422


@on_one_database
@pytest.mark.parametrize("end", ["accepted", "live", "looked at"])
def test_found_spaces_keep_one_frame_in_three_hours_until_finding_ends(
    api, backend, work, stored, monkeypatch, end
):
    finder = StandInFinder(monkeypatch, LAYOUT.spaces)
    api.add_camera("cam")
    with backend.database.write() as connection:
        set_layout(connection, 1, LAYOUT, False, Origin.FOUND)
    post(api, 9, 10, 11, 12)
    work()
    assert list(map(shows_passer_by, stored())) == [True, False, False, True]
    assert api.get("cameras/cam/assignment")["privacy"]["wants_samples"]
    if end == "accepted":
        api.set_layout("cam", LAYOUT)
    elif end == "live":
        release(backend, red_car_student())
    else:
        monkeypatch.setattr(finding, "MAX_FRAMES", 2)
        work("training")
        assert finder.looks == 2
    work()
    assert not any(map(shows_passer_by, stored()))
    assert not api.get("cameras/cam/assignment")["privacy"]["wants_samples"]


@on_one_database
def test_frames_from_before_the_upgrade_stay_whole_until_an_operator_acts(
    api, backend, work, stored
):
    api.add_camera("cam")
    post(api, 9)
    assert refusal(api.http.post("/v1/cameras/cam/frames/mask"))[0] == 409
    api.set_layout("cam", LAYOUT)
    with backend.database.write() as connection:
        connection.execute(update(frames).values(masking=Masking.LEFT_WHOLE))
    work()
    assert stored() == [WHOLE]
    api.call("POST", "cameras/cam/frames/mask")
    work()
    assert not shows_passer_by(*stored())


def test_a_period_is_erased_even_if_the_store_is_away(api, backend, work, stored, monkeypatch):
    def erase(start, end):
        period = {"start": f"2025-03-03T{start}:00", "end": f"2025-03-03T{end}:00"}
        return api.http.delete("/v1/cameras/cam/frames", params=period)

    def away(keys):
        raise StorageError("away")

    api.add_camera("cam", LAYOUT, timezone="Europe/Rome")
    post(api, 10, 11, 12, 13)
    assert refusal(erase(12, 11)) == (422, "start must be before end")
    assert (erase(11, 13).json(), len(stored())) == (
        {"frames": 2, "crop_sheets": 0, "files_left": 0},
        2,
    )
    last = api.get("cameras/cam/frames/latest")["id"]
    with monkeypatch.context() as patch:
        patch.setattr(backend.store, "delete", away)
        assert erase(13, 14).status_code == 507
    assert api.http.get(f"/v1/cameras/cam/frames/{last}/image").status_code == 404
    work()
    assert (len(stored()), api.camera("cam")["progress"]["frames_labelled"]) == (1, 1)
    assert "Erase frames" in [entry["what"] for entry in api.get("audit")]
    late = api.post_frame("cam", WHOLE, "2025-03-03T11:30")  # As from an outbox.
    assert refusal(late) == (422, "an operator has erased camera cam's pictures of that time")


def test_a_blackout_and_erasing_reach_the_stored_views(api, backend, work):
    def edges(part):
        with backend.database.read() as connection:
            saved = map(connection.scalar, (select(layouts.c.view), select(view_monitors.c.memory)))
            return [Reference.load(view_state(each)).edge_field[part].any() for each in saved]

    def erase(start, end):
        api.call("DELETE", "cameras/cam/frames", params={"start": start, "end": end})

    pavement, everywhere = np.s_[126:, 77:110], np.s_[:]
    api.add_camera("cam")
    post(api, 9)
    api.set_layout("cam", LAYOUT)
    post(api, 10, jpeg=with_passer_by({0, 1}, shift=40))
    work()
    assert edges(pavement) == [True, True]
    black_out(api, PAVEMENT_AREA)
    erase("2025-03-03T08:00", "2025-03-03T09:00")
    assert (edges(pavement), edges(everywhere)) == ([False, False], [True, True])
    erase("2025-03-03T09:00", "2025-03-03T09:01")
    assert edges(everywhere) == [False, False]

    post(api, 11, 12, jpeg=with_passer_by({0, 1}, shift=40))
    work()
    assert edges(everywhere) == [False, True]
    assert api.get("cameras/cam/labels/latest")["labels"][0]["points"][0][0] == pytest.approx(
        LAYOUT.spaces[0].points[0][0] + 40, abs=2
    )


def test_a_fresh_picture_is_on_record_and_is_the_view_of_a_redrawn_layout(
    api, backend, work, stored
):
    def answer():
        return api.http.put("/v1/cameras/cam/picture", content=moved, headers=bearer(token))

    token, moved = api.add_camera("cam", LAYOUT), with_passer_by(shift=8)
    release(backend, red_car_student())
    assert (answer().status_code, stored()) == (409, [])
    api.call("POST", "cameras/cam/picture-request")
    assert api.get("audit")[0]["what"] == "Ask for a fresh picture"
    assert api.get("cameras/cam/assignment")["privacy"]["picture_request"]
    assert [answer().status_code, answer().status_code] == [204, 409]
    work()
    assert (stored(), api.get("lots/lot/occupancy")["updated_at"]) == ([moved], None)
    api.set_layout("cam", shifted(LAYOUT, (8, 0)))
    assert api.get("cameras/cam/layout/view")["reference"]
    work()
    assert (privacy(api)["picture"], shows_passer_by(*stored())) == (None, False)
    api.call("DELETE", "cameras/cam")
    with backend.database.read() as connection:
        assert connection.scalars(select(layouts.c.view)).all() == [None, None]


@on_one_database
def test_a_camera_with_no_agent_answers_with_its_next_frame(api, work, stored, skip_ahead):
    api.add_camera("cam", LAYOUT)
    api.call("POST", "cameras/cam/picture-request")
    api.post_frame("cam", WHOLE, ago(hours=1))
    assert privacy(api)["picture"] is None
    for _ in range(2):
        api.post_frame("cam", WHOLE, datetime.now(UTC).isoformat())
    assert sum(map(shows_passer_by, stored())) == 1
    skip_ahead(hours=4, minutes=1)
    work()
    assert list(map(shows_passer_by, stored())) == [False] * 3
    api.call("POST", "cameras/cam/picture-request")
    skip_ahead(minutes=61)
    assert privacy(api)["picture_asked_at"] is None
