"""A camera's life, with the real teacher on a drawn lot."""

import hashlib
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import encode_jpeg
from parkstill_server.learning.releases import add_release, store_model
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.life_cycle import go_live
from tests.server.learning.test_uploads import files


@pytest.fixture
def few(simulated):
    """Four of the spaces: quick to label, and too few for the gate."""
    return Layout(image_size=simulated[0].image_size, spaces=simulated[0].spaces[:4])


@pytest.fixture
def post(api, simulated):
    def post_frames(*times):
        for at in times:
            assert api.post_frame("cam", simulated[1][2][1], at).status_code == 202

    return post_frames


def state(api):
    return api.camera("cam")["state"]


def release(backend, model, camera="cam"):
    with backend.database.write() as connection:
        pk = get_camera(connection, camera).pk
        sha256 = store_model(backend.store, pk, model)
        go_live(connection, pk, add_release(connection, pk, sha256, len(model)))


def test_frames_wait_for_the_layout_and_then_feed_occupancy(api, work, post, simulated, few):
    api.add_camera("cam")
    post(None)
    work()
    assert api.camera("cam")["progress"]["frames_waiting"] == 1
    api.set_layout("cam", few)
    work()
    occupied = sum(simulated[1][2][2][:4])
    assert api.counts() == (occupied, 4 - occupied, 0)


def test_a_black_frame_gives_unknown_a_reason_and_no_labels(api, work, post, few):
    api.add_camera("cam", few)
    post(None)
    api.post_frame("cam", encode_jpeg(np.zeros((540, 960, 3), np.uint8)))
    work()
    camera = api.camera("cam")
    assert api.counts() == (0, 0, 4)
    assert [fault["code"] for fault in camera["faults"]] == ["blind"]
    assert (camera["progress"]["frames_labelled"], camera["progress"]["frames_unusable"]) == (1, 1)
    api.post_report("cam", datetime.now(UTC).isoformat(), {"A1": "empty"})
    assert api.camera("cam")["faults"] == []


def test_days_are_local_and_end_with_a_later_days_frame(api, work, post, few):
    api.add_camera("cam", few, timezone="America/Sao_Paulo", days=2)
    # Four days in UTC, and two in São Paulo. The outage between them does not count.
    post("2025-03-03T12:00Z", "2025-03-04T01:00Z", "2025-03-20T12:00Z", "2025-03-21T01:00Z")
    work()
    assert (state(api), api.camera("cam")["progress"]["days_labelled"]) == ("onboarding", 2)
    post("2025-03-21T12:00Z")
    work()
    assert state(api) == "training"


def test_the_last_day_ends_after_midnight_once_uploads_are_quiet(api, work, post, few, skip_ahead):
    # A zone where it is about noon, so that today has hours left.
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    api.add_camera("cam", few, timezone=zone, days=2)
    post(datetime.now(UTC) - timedelta(days=1), None)
    skip_ahead(hours=3)
    work()
    assert state(api) == "onboarding"
    skip_ahead(hours=10)
    work()
    assert state(api) == "training"


def test_a_refusal_says_why_and_waits_for_another_day(api, work, post, few):
    api.add_camera("cam", few, days=2)
    post("2025-03-03T12:00", "2025-03-04T12:00", "2025-03-05T12:00")
    work()
    work("training")
    camera = api.camera("cam")
    assert (camera["state"], camera["release"]) == ("onboarding", None)
    assert camera["last_training"]["days"] == ["2025-03-03", "2025-03-04"]
    assert "Send frames more often" in camera["last_training"]["gate"]["reason"]
    assert "tried again in a day" in camera["last_training"]["gate"]["reason"]
    post("2025-03-05T13:00")
    work()
    assert state(api) == "onboarding"
    post("2025-03-06T12:00")
    work()
    assert state(api) == "training"
    assert 'parkstill_trainings_total{outcome="refused"} 1.0' in api.http.get("/metrics").text


def test_a_camera_where_nothing_changes_goes_live_after_twice_its_days(api, work, post, simulated):
    api.add_camera("cam", simulated[0], days=2)
    states = []
    for day in range(3, 8):
        post(f"2025-03-0{day}T12:00")
        work()
        work("training")
        states.append(state(api))
    assert states == ["onboarding"] * 4 + ["live"]
    assert api.camera("cam")["last_training"]["gate"]["unproven"] == "empty"


def test_a_live_camera_with_no_agent_is_judged_by_its_student(api, backend, work, post, few):
    api.add_camera("cam", few)
    release(backend, BASE_STUDENT.read_bytes())
    backend.settings.teacher = "no teacher is loaded"
    post(None)
    work()
    assert api.counts()[2] == 0
    api.set_layout("cam", Layout(image_size=few.image_size, spaces=few.spaces[:3]))
    assert (state(api), api.camera("cam")["progress"]["frames_labelled"]) == ("live", 0)


def test_a_live_camera_is_not_asked_for_images_while_it_retrains(api, backend, work, post, few):
    api.add_camera("cam", few)
    post("2025-03-03T12:00", "2025-03-04T12:00")
    work()
    release(backend, b"model")
    api.call("POST", "cameras/cam/retrain")
    assert (state(api), api.get("cameras/cam/assignment")["state"]) == ("training", "live")


def test_rolling_back_and_reopening(api, backend, work, post, few):
    api.add_camera("cam", few)
    post("2025-03-03T12:00")
    work()
    release(backend, b"first")
    release(backend, b"second")
    known = {"If-None-Match": api.http.get("/v1/cameras/cam/model").headers["ETag"]}
    assert known["If-None-Match"] == f'"{hashlib.sha256(b"second").hexdigest()}"'
    assert api.http.get("/v1/cameras/cam/model", headers=known).status_code == 304
    api.call("PUT", "cameras/cam/release", json={"number": 1})
    assert api.http.get("/v1/cameras/cam/model", headers=known).content == b"first"
    api.call("POST", "cameras/cam/reopen")
    camera = api.camera("cam")
    assert (camera["state"], camera["release"]) == ("onboarding", 1)
    assert camera["progress"]["days_labelled"] == 0


def test_frames_go_thirty_days_after_going_live(api, backend, work, post, few, skip_ahead):
    api.add_camera("cam", few)
    post("2025-03-03T12:00")
    work()
    release(backend, b"model")
    skip_ahead(days=29)
    work()
    assert len(files(backend)) == 2
    skip_ahead(days=2)
    work()
    assert [path.suffix for path in files(backend)] == [".onnx"]


def test_a_lost_file_does_not_jam_the_camera(api, backend, work, post, few):
    api.add_camera("cam", few)
    post("2025-03-03T12:00", "2025-03-03T13:00")
    files(backend)[0].unlink()
    work()
    progress = api.camera("cam")["progress"]
    assert [progress[f"frames_{kind}"] for kind in ("waiting", "labelled", "unusable")] == [0, 1, 1]


def test_reopening_does_not_keep_the_old_frames_longer(api, backend, work, post, few, skip_ahead):
    api.add_camera("cam", few)
    post("2025-03-03T12:00")
    work()
    release(backend, b"model")
    skip_ahead(days=1)
    api.call("POST", "cameras/cam/reopen")
    post("2025-03-04T12:00")
    skip_ahead(days=30)
    work()
    assert len(files(backend)) == 2
    assert api.camera("cam")["progress"]["frames_labelled"] == 1


def test_rolling_back_ends_a_retraining_and_keeps_frames_no_longer(
    api, backend, work, post, few, skip_ahead
):
    api.add_camera("cam", few)
    post("2025-03-03T12:00", "2025-03-04T12:00")
    work()
    release(backend, b"model")
    skip_ahead(days=29)
    api.call("POST", "cameras/cam/retrain")
    api.call("PUT", "cameras/cam/release", json={"number": 1})
    skip_ahead(days=2)
    work()
    assert (state(api), len(files(backend))) == ("live", 1)


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
@pytest.mark.parametrize("size_hw", [(1, 1), (960, 540), (8, 4000)])
def test_a_frame_of_another_shape_does_not_jam_the_camera(api, work, post, few, size_hw):
    api.add_camera("cam", few)
    noise = np.random.default_rng(0).integers(0, 256, (*size_hw, 3), np.uint8)
    api.post_frame("cam", encode_jpeg(noise), "2025-03-03T11:00")
    post("2025-03-03T12:00")
    work()
    camera = api.camera("cam")
    assert (camera["failing_jobs"], camera["progress"]["frames_waiting"]) == ([], 0)


def test_footage_sent_again_after_reopening_is_labelled_again(api, work, post, few, skip_ahead):
    api.add_camera("cam", few)
    post("2025-03-03T12:00")
    work()
    skip_ahead(minutes=1)
    api.set_layout("cam", Layout(image_size=few.image_size, spaces=few.spaces[:2]))
    api.call("POST", "cameras/cam/reopen")
    post("2025-03-03T12:00", "2025-03-03T12:00")
    work()
    assert api.camera("cam")["progress"]["frames_labelled"] == 1
    assert len(api.get("cameras/cam/labels/latest")["labels"]) == 2
