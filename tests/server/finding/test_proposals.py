"""A camera that nobody draws, with a stand-in finder and the real teacher."""

import shutil
from datetime import UTC, datetime

import numpy as np
import pytest

from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_core.privacy.stamps import stamp_of
from tests.server.conftest import on_one_database, refusal
from tests.server.finding.conftest import places

TWO_DAYS = ["2025-03-03T09:00", "2025-03-03T15:00", "2025-03-04T09:00"]
THIRD_DAY = "2025-03-05T09:00"
LEFT_OF_A3 = [(0, 0), (0.34, 0), (0.34, 1), (0, 1)]


@pytest.fixture
def adopted(api, finder, post):
    api.add_camera("cam")
    post(*TWO_DAYS, THIRD_DAY)


def proposal(api):
    return api.get("cameras/cam/proposal")


def layout(api):
    return places(api.get("cameras/cam/layout")["spaces"])


def standing(api):
    camera = api.camera("cam")
    return camera["state"], camera["layout_origin"]


def rub_out(api, *areas):
    return api.http.put("/v1/cameras/cam/proposal/ignored-areas", json={"areas": areas})


def test_the_first_frame_gives_a_proposal_that_one_call_accepts(api, finder, post, bays):
    api.add_camera("cam")
    finder.informal, finder.doubtful = [bays[20]], [bays[2]]
    assert refusal(api.http.post("/v1/cameras/cam/proposal/accept"))[0] == 409
    post(None)
    found = proposal(api)
    assert [space["doubtful"] for space in found["spaces"]] == [False, True, False, False]
    assert (len(found["informal"]), found["frames_seen"], found["looking"]) == (1, 1, False)
    assert api.http.get(f"/v1/cameras/cam/frames/{found['frame']['id']}/image").is_success
    assert standing(api) == ("needs_layout", None)

    assert api.call("POST", "cameras/cam/proposal/accept") == {"version": 1, "spaces": 4}
    assert standing(api) == ("onboarding", "accepted")
    assert layout(api) == places(found["spaces"])


@on_one_database
def test_the_spaces_are_shown_by_daylight(api, finder, post):
    api.add_camera("cam", timezone="Asia/Tokyo")
    post("2025-03-03T02:00", "2025-03-03T11:00", "2025-03-03T21:00")
    assert proposal(api)["frame"]["captured_at"] == "2025-03-03T02:00:00Z"  # 11:00 in Tokyo.


@on_one_database
def test_what_was_shown_is_what_is_accepted(api, finder, post, bays):
    api.add_camera("cam")
    finder.informal = [bays[20]]
    post(TWO_DAYS[0])
    shown = proposal(api)
    finder.spaces = bays[:9]
    post(TWO_DAYS[1])
    spaces = [{"id": s["id"], "points": s["points"]} for s in shown["spaces"] + shown["informal"]]
    chosen = {"image_size": shown["image_size"], "spaces": spaces}
    api.call("POST", "cameras/cam/proposal/accept", json={"layout": chosen})
    assert layout(api) == places(chosen["spaces"])


def test_it_is_adopted_after_the_second_day_and_no_day_is_lost(api, finder, post, work):
    api.add_camera("cam")
    post(*TWO_DAYS)
    assert standing(api) == ("needs_layout", None)
    post(THIRD_DAY)
    assert standing(api) == ("onboarding", "found")
    assert api.get("cameras")[0]["layout_origin"] == "found"
    assert api.get("cameras/cam/assignment")["state"] == "onboarding"
    work()
    progress = api.camera("cam")["progress"]
    assert (progress["days_labelled"], progress["frames_labelled"]) == (3, 4)
    assert finder.looks == 4


@on_one_database
def test_the_second_day_also_ends_by_the_clock(api, finder, post, work, skip_ahead):
    api.add_camera("cam")
    post(*TWO_DAYS)
    skip_ahead(minutes=3)
    work("training")
    assert standing(api) == ("onboarding", "found")


@on_one_database
def test_a_full_backlog_does_not_wait_for_a_day_that_cannot_come(api, backend, finder, post):
    backend.settings.max_backlog = 2
    api.add_camera("cam")
    post(*TWO_DAYS[:2])
    assert standing(api) == ("onboarding", "found")


@on_one_database
def test_a_view_with_no_parking_is_never_adopted(api, finder, post):
    finder.spaces, finder.cars = [], 0
    api.add_camera("cam")
    post(*TWO_DAYS, THIRD_DAY)
    assert (proposal(api)["spaces"], proposal(api)["frames_seen"]) == ([], 4)
    assert standing(api) == ("needs_layout", None)


@on_one_database
def test_the_first_car_is_looked_at_at_once_and_mere_light_is_not(api, finder, post, simulated):
    finder.cars = 0
    api.add_camera("cam")
    post("2025-03-03T06:00")
    dimmer = (decode_image(simulated[1][2][1]) * 0.7).astype(np.uint8)
    post("2025-03-03T06:05", jpeg=encode_jpeg(dimmer))
    assert finder.looks == 1
    post("2025-03-03T06:10", jpeg=simulated[1][3][1])
    assert finder.looks == 2


def test_ids_keep_their_places_as_an_unchecked_layout_improves(
    api, adopted, finder, post, work, bays
):
    def improve(spaces, day):
        finder.spaces = list(spaces)
        post(f"2025-03-{day}T09:00")
        work()
        post(f"2025-03-{day}T09:01")
        assert places(proposal(api)["spaces"]) == layout(api)
        return layout(api)

    first = layout(api)
    assert improve(bays[1:5], "06") == first
    assert api.camera("cam")["layout_version"] == 1
    second = improve(bays[0:4], "07")  # The finder's own numbers are now all one out.
    assert {name: second[name] for name in "123"} == {name: first[name] for name in "123"}
    assert len(second) == 4
    assert "4" not in second
    assert "4" not in improve([*bays[0:4], bays[9]], "08")
    assert improve(bays[0:5], "09") == second | first
    assert standing(api) == ("onboarding", "found")
    assert api.get("cameras/cam/layout/view")["since"] == 1


@on_one_database
@pytest.mark.parametrize("changed", [True, False])
def test_found_spaces_never_replace_saved_ones(api, adopted, finder, post, work, bays, changed):
    saved = api.get("cameras/cam/layout")
    api.set_layout("cam", Layout(image_size=saved["image_size"], spaces=saved["spaces"][changed:]))
    before, looks = layout(api), finder.looks
    finder.spaces = bays[:9]
    work()
    post("2025-03-06T09:00")
    assert rub_out(api, LEFT_OF_A3).is_success
    status, reason = refusal(api.http.post("/v1/cameras/cam/proposal/accept"))
    assert (status, "an operator saved" in reason) == (409, True)
    assert (layout(api), finder.looks, standing(api)[1]) == (before, looks, "drawn")


def test_a_rubbed_out_area_stays_out_until_it_is_brought_back(api, finder, post, bays):
    api.add_camera("cam")
    post(TWO_DAYS[0])
    assert rub_out(api, LEFT_OF_A3).is_success
    wanted = {bay.points[0] for bay in bays[3:5]}
    assert set(places(proposal(api)["spaces"]).values()) == wanted
    finder.spaces = list(bays[:5])
    post(*TWO_DAYS[1:], THIRD_DAY)
    before = layout(api)
    assert set(before.values()) == wanted
    assert refusal(rub_out(api, [(0, 0), (1, 0), (1, 1), (0, 1)]))[0] == 409
    assert refusal(rub_out(api, [(0, 0), (960, 0), (960, 540)]))[0] == 422
    assert rub_out(api).is_success
    assert len(layout(api)) == 5
    assert layout(api).items() > before.items()


def test_publishing_unchecked_spaces_takes_the_operators_word(api, adopted):
    status, reason = refusal(api.http.put("/v1/lots/lot/published", json={"published": True}))
    assert (status, "camera cam were found" in reason) == (409, True)
    assert not api.get("lots/lot")["published"]
    assert api.get("lots/lot/unchecked-cameras") == ["cam"]
    api.call("PUT", "lots/lot/published", json={"published": True, "allow_unchecked": True})
    assert api.get("lots/lot")["published"]


def test_adoption_in_a_published_lot_raises_an_alert(api, finder, post, work, skip_ahead):
    def events():
        skip_ahead(minutes=2)
        work()
        return [alert["event"] for alert in api.get("alerts") if alert["code"] == "unchecked"]

    api.add_camera("cam")
    api.call("PUT", "lots/lot/published", json={"published": True})
    post(*TWO_DAYS, THIRD_DAY)
    assert events() == ["raised"]
    api.call("POST", "cameras/cam/proposal/accept")
    assert events() == ["recovered", "raised"]
    assert api.camera("cam")["layout_version"] == 1


@on_one_database
def test_a_lost_frame_costs_one_look_and_jams_nothing(api, backend, finder, post, simulated):
    api.add_camera("cam")
    api.post_frame("cam", simulated[1][0][1], datetime(2025, 3, 3, 9, tzinfo=UTC))
    shutil.rmtree(backend.settings.data_dir / "store/cameras/1/frames")
    post(TWO_DAYS[1])
    assert (len(proposal(api)["spaces"]), api.camera("cam")["failing_jobs"]) == (4, [])
    api.call("DELETE", "cameras/cam")


@pytest.mark.parametrize(("columns", "old_view_fits"), [(40, True), (300, False)])
def test_a_camera_that_was_aimed_elsewhere_is_adopted_from_its_new_view_and_loses_no_frame(
    api, backend, finder, post, work, simulated, columns, old_view_fits
):
    elsewhere = encode_jpeg(np.roll(decode_image(simulated[1][2][1]), columns, axis=1))
    api.add_camera("cam")
    post(*TWO_DAYS[:2])
    post(TWO_DAYS[2], THIRD_DAY, jpeg=elsewhere)
    assert (standing(api), proposal(api)["frames_seen"]) == (("needs_layout", None), 2)
    post("2025-03-06T09:00", jpeg=elsewhere)
    work()
    progress = api.camera("cam")["progress"]
    assert (progress["frames_labelled"], progress["frames_unusable"]) == (3, 0)

    api.call("POST", "cameras/cam/proposal/accept")
    work()
    files = sorted(backend.settings.data_dir.glob("store/cameras/1/frames/*/*"))
    stamps = [stamp_of(path.read_bytes()) for path in files]
    assert not any(stamp.is_whole for stamp in stamps)
    assert [stamp.intact.any() for stamp in stamps] == [old_view_fits] * 2 + [True] * 3


@on_one_database
def test_a_covered_lens_is_neither_a_new_view_nor_the_picture_on_show(api, finder, post):
    api.add_camera("cam")
    post(*TWO_DAYS)
    finder.cars = 0
    post("2025-03-04T12:00", THIRD_DAY, jpeg=encode_jpeg(np.full((540, 960, 3), 90, np.uint8)))
    assert (standing(api), proposal(api)["frames_seen"]) == (("onboarding", "found"), 3)
    assert not proposal(api)["frame"]["captured_at"].endswith("T12:00:00Z")


def test_a_lens_that_is_covered_from_the_start_is_told_of_and_uses_up_nothing(
    api, backend, finder, post, work, skip_ahead
):
    def told():
        skip_ahead(days=1)
        work()
        return [f"{alert['code']} {alert['event']}" for alert in api.get("alerts")]

    backend.settings.max_backlog = 2
    black = encode_jpeg(np.full((540, 960, 3), 9, np.uint8))
    api.add_camera("cam")
    post("2025-03-03T02:00", jpeg=black)
    assert told() == []  # It may be night.
    post("2025-03-03T12:00", jpeg=black)
    assert (told(), finder.looks) == (["blind raised"], 0)
    post("2025-03-04T12:00")
    assert (told(), finder.looks) == (["blind recovered", "blind raised"], 1)


def test_an_operator_starts_finding_again_until_there_are_spaces(api, finder, post, bays):
    api.add_camera("cam")
    post(*TWO_DAYS[:2])
    rub_out(api, LEFT_OF_A3)
    api.call("POST", "cameras/cam/proposal/restart")
    assert (proposal(api)["spaces"], api.camera("cam")["progress"]["frames_waiting"]) == ([], 0)
    post(TWO_DAYS[2])
    assert (len(proposal(api)["spaces"]), proposal(api)["frames_seen"]) == (4, 1)
    api.call("POST", "cameras/cam/proposal/accept")
    assert refusal(api.http.post("/v1/cameras/cam/proposal/restart"))[0] == 409


@on_one_database
@pytest.mark.parametrize(("at", "code"), [(None, "silent"), (TWO_DAYS[0], "no_reports")])
def test_a_camera_that_dies_before_it_has_spaces_is_silent_and_a_replay_is_not(
    api, finder, post, work, skip_ahead, at, code
):
    def codes():
        return [problem["code"] for problem in api.get("lots/lot/problems")]

    api.add_camera("cam")
    skip_ahead(seconds=1)
    post(at)
    skip_ahead(hours=2)
    assert codes() == ["needs_layout", code]
    api.call("POST", "cameras/cam/proposal/accept")
    work()
    assert codes() == [code]
