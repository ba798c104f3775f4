"""Which crops the server takes, and for how long it keeps them."""

from base64 import urlsafe_b64encode
from datetime import timedelta

from parkstill_core.media.images import encode_jpeg
from tests.core.scenes import draw_lot, lot_jpeg
from tests.server.conftest import on_one_database, refusal
from tests.server.spot_checks.conftest import AUTUMN_STUDENT, START, crop_files
from tests.servers import bearer

pytestmark = on_one_database


def test_crops_are_asked_for_and_taken_only_while_an_operator_allows_it(api, backend, camera):
    def is_shut():
        return camera.request is None and camera.post(number=1).status_code == 422

    assert is_shut()
    own = api.http.put("/v1/cameras/cam/spot-checks", json={}, headers=bearer(camera.token))
    assert own.status_code == 403
    assert "768 such crops a day" in camera.turn_on()["terms"]["retraining"]
    assert camera.request | {"seed": ""} == {
        "seed": "",
        "checks_per_day": 12,
        "for_training": False,
    }
    entry = api.get("audit", kind="change")[0]
    assert (entry["what"], entry["camera"]) == ("Turn spot checks on", "cam")
    assert entry["details"] == {"per_day": 12, "retrain": True, "training_crops_per_day": 768}

    assert "not gathering" in refusal(camera.post(purpose="training"))[1]
    assert [camera.post().json()["stored"] for _ in range(2)] == [True, False]
    api.call("POST", "cameras/cam/reopen")
    assert is_shut()
    api.call("PUT", "cameras/cam/release", json={"number": 1})
    api.call("DELETE", "cameras/cam/spot-checks")
    assert is_shut()
    assert (len(crop_files(backend)), camera.state["waiting"]) == (1, 12)


def test_what_is_no_sheet_of_this_camera_is_refused_by_its_cause(backend, camera):
    camera.turn_on(per_day=1)
    whole_frame = urlsafe_b64encode(encode_jpeg(draw_lot())).decode()
    for changes, cause in (
        ({"image": whole_frame}, "a JPEG of 1920x160"),
        ({"image": "AAAA"}, "a JPEG of 1920x160"),
        ({"statuses": ["empty"]}, "one status"),
        ({"model": AUTUMN_STUDENT}, "not one of camera cam's releases"),
        ({"taken_at": (START + timedelta(days=9000)).isoformat()}, "in the future"),
        ({"taken_at": "0001-01-01T00:00:00+14:00"}, "taken_at"),
    ):
        status, detail = refusal(camera.post(**changes))
        assert (status, cause in detail) == (422, True), detail
    assert crop_files(backend) == []
    assert [camera.post(number=number).status_code for number in range(4)] == [202, 202, 202, 422]


def test_crops_expire_and_go_with_their_camera_and_the_figures_stay(
    api, backend, camera, work, skip_ahead
):
    camera.turn_on()
    camera.post()
    [check] = api.get("spot-checks", limit=1)["checks"]
    camera.mark_all()
    skip_ahead(days=29)
    camera.post(day=1)
    skip_ahead(days=2)
    assert api.http.get(f"/v1/cameras/cam/spot-checks/{check['id']}/image").status_code == 404
    work()
    assert (len(crop_files(backend)), camera.state["waiting"]) == (1, 12)
    assert camera.post().json() == {"stored": False}

    api.call("DELETE", "cameras/cam")
    assert (crop_files(backend), api.get("spot-checks")["waiting"]) == ([], 0)
    assert api.get("lots/lot/accuracy")["rows"][0]["marked"] == 12


def test_erasing_a_period_or_blacking_out_an_area_takes_the_crops_too(api, backend, camera, work):
    camera.turn_on()
    for day in range(3):
        camera.post(day)
    period = {"start": "2026-03-03", "end": "2026-03-04"}
    assert api.call("DELETE", "cameras/cam/frames", params=period)["crop_sheets"] == 1
    assert (len(crop_files(backend)), camera.state["waiting"]) == (2, 24)

    window = [[[0, 0], [0.1, 0], [0.1, 0.1]]]
    api.call("PUT", "cameras/cam/blackout", json={"areas": window})
    assert camera.state["waiting"] == 0
    work()
    assert crop_files(backend) == []
    assert "blackout areas" in refusal(camera.post(3))[1]
    assert camera.post(3, blackout=window).json() == {"stored": True}


def test_a_camera_with_no_agent_is_checked_on_the_frames_that_it_posts(api, camera, work):
    def post(*hours):
        for hour in hours:
            api.post_frame("cam", lot_jpeg({1, 2}, hour), START + timedelta(hours=hour))
        work()
        return camera.state["waiting"]

    assert post(0, 1) == 0
    camera.turn_on(per_day=48)
    assert post(2, 3) == 4
    camera.mark_all()
    whole = api.get("cameras/cam/accuracy")["rows"][0]
    assert (whole["marked"], whole["accuracy"], whole["teacher_agreement"]) == (4, 1, 1)
