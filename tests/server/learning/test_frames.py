"""The routes behind the camera page, with a teacher whose answers the test chooses."""

from types import SimpleNamespace

import numpy as np
import pytest

from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.media.images import decode_image
from parkstill_learning.gate.report import GateReport
from parkstill_learning.labels.sampling import sample
from parkstill_learning.labels.table import LabelTable
from parkstill_server.jobs import labelling
from tests.core.scenes import LAYOUT, lot_jpeg
from tests.server.learning.test_onboarding import release
from tests.servers import bearer

SURE_EMPTY, SURE_OCCUPIED = 0.02, 0.98


@pytest.fixture
def label(api, work, monkeypatch):
    """Posts a frame with a car in A0, and has it labelled with the given chances."""
    chances = {}

    def judge(_frame, layout):
        return np.array([chances.get(space, SURE_EMPTY) for space in layout.space_ids], np.float32)

    teacher = SimpleNamespace(for_camera=lambda: judge)
    monkeypatch.setattr(labelling, "load_teacher", lambda *_, **__: teacher)
    api.add_camera("cam", LAYOUT)

    def post_and_label(day, hour=12, **given):
        chances.clear()
        chances.update({"A0": SURE_OCCUPIED} | given)
        assert api.post_frame("cam", lot_jpeg([0]), f"2025-03-{day:02}T{hour:02}:00Z").is_success
        work()
        return api.get("cameras/cam/frames/latest")["id"]

    return post_and_label


def correct(api, frame, space_id, status):
    body = {"space_id": space_id, "status": status}
    return api.http.put(f"/v1/cameras/cam/frames/{frame}/correction", json=body)


def doubts(api, limit):
    return api.get("cameras/cam/labels/least-certain", limit=limit)


def test_the_latest_frame_is_the_last_captured_and_has_the_teachers_labels(api, label):
    assert api.http.get("/v1/cameras/cam/frames/latest").status_code == 404
    newest = label(4, A1=0.75, A2=np.nan)
    assert label(3) == newest
    view = api.get("cameras/cam/labels/latest")
    assert [(x["status"], x["confidence"], x["confident"]) for x in view["labels"][:4]] == [
        ("occupied", 0.98, True),
        ("occupied", 0.75, False),
        ("unknown", None, False),
        ("empty", 0.98, True),
    ]
    image = api.http.get(f"/v1/cameras/cam/frames/{newest}/image")
    assert decode_image(image.content).shape == (360, 640, 3)
    assert image.headers["cache-control"] == "no-store"


def test_a_close_up_is_of_its_own_space(api, label):
    path = f"/v1/cameras/cam/frames/{label(3)}/close-up"

    def redness(space_id):
        picture = decode_image(api.http.get(path, params={"space_id": space_id}).content)
        red, _, blue = picture[96, 96].astype(int)
        return red - blue

    assert redness("A0") > 100 > 20 > redness("A1")


def test_the_least_certain_come_first_and_no_space_fills_the_list(api, label):
    for day, chance in ((3, 0.5), (4, 0.52), (5, 0.47)):
        label(day, A1=chance, A2=np.nan)
    label(6, A3=0.3)
    found = [(each["space_id"], each["frame"]["captured_at"][:10]) for each in doubts(api, 3)]
    assert found == [("A1", "2025-03-03"), ("A1", "2025-03-04"), ("A3", "2025-03-06")]
    assert len(doubts(api, 120)) == 4 * 12 - 3


def test_the_next_training_is_given_the_corrections(api, label, work, monkeypatch):
    from parkstill_learning import distill

    first, second = label(3, A1=0.5), label(4, A1=0.6)
    for frame, space_id, status in (
        (first, "A1", "occupied"),
        (first, "A0", "empty"),
        (second, "A1", "empty"),
        (second, "A1", None),
    ):
        assert correct(api, frame, space_id, status).status_code == 204
    assert [each["correction"] for each in doubts(api, 2)] == ["occupied", None]

    given, real = [], distill.distill
    monkeypatch.setattr(distill, "distill", lambda f, **rest: given.extend(f) or real(f, **rest))
    api.call("POST", "cameras/cam/retrain")
    work("training")
    expected = [[0, 1, SURE_EMPTY], [SURE_OCCUPIED, 0.6, SURE_EMPTY]]
    np.testing.assert_allclose([frame.occupied[:3] for frame in given], expected, atol=0.001)
    # A sample with room for next to nothing still holds them.
    drawn = sample(LabelTable(given), lambda frame: frame.occupied, limit=1)
    assert {("A0", False), ("A1", True)} <= set(zip(drawn.space_ids, drawn.occupied, strict=True))


@pytest.mark.parametrize("state", ["onboarding", "live"])
def test_a_refused_retraining_leaves_the_camera_as_it_was(api, backend, label, work, state):
    label(3)
    refused = api.http.post("/v1/cameras/cam/retrain")
    assert (refused.status_code, "2 days" in refused.text) == (409, True)
    label(4)
    if state == "live":
        release(backend, BASE_STUDENT.read_bytes())
    before = api.camera("cam")
    api.call("POST", "cameras/cam/retrain")
    assert api.http.post("/v1/cameras/cam/retrain").status_code == 409
    label(4, hour=13)  # Labelling reviews the camera, and must not call the training off.
    assert api.camera("cam")["state"] == "training"
    work("training")
    after = api.camera("cam")
    assert not after["last_training"]["gate"]["passed"]
    assert (after["state"], after["release"]) == (state, before["release"])


def test_only_the_admin_sees_frames_and_only_under_their_camera(api, label):
    frame = label(3)
    api.add_camera("other")
    own = api.call("POST", "cameras/cam/token")["token"]
    reader = api.call("POST", "readers", json={"id": "planner"})["token"]
    pictures = [f"frames/{frame}/image", f"frames/{frame}/close-up?space_id=A0"]
    for path in (*pictures, "frames/latest", "labels/latest"):
        answers = [
            api.http.get(f"/v1/cameras/cam/{path}"),
            api.http.get(f"/v1/cameras/cam/{path}", headers=bearer(reader)),
            api.http.get(f"/v1/cameras/cam/{path}", headers=bearer(own)),
            api.http.get(f"/v1/cameras/other/{path}"),
        ]
        assert [answer.status_code for answer in answers] == [200, 403, 403, 404]


def test_a_bad_correction_is_refused_with_its_cause(api, label):
    frame = label(3)
    for arguments, status, cause in (
        ((frame, "Z9", "empty"), 404, "no space 'Z9'"),
        ((frame, "A\0", "empty"), 422, "space_id"),
        ((frame, "A0", "unknown"), 422, "status"),
        ((2**52, "A0", "empty"), 404, "no frame"),
        ((10**30, "A0", "empty"), 422, "frame_id"),
    ):
        answer = correct(api, *arguments)
        assert (answer.status_code, cause in answer.json()["detail"]) == (status, True)


def test_learning_afresh_keeps_corrections_and_going_back_restores_the_labels(
    api, backend, label, work, skip_ahead, monkeypatch
):
    correct(api, label(3, A1=0.6), "A1", "empty")
    correct(api, label(4, A2=0.6), "A2", "occupied")
    release(backend, b"model")
    before = doubts(api, 2)
    skip_ahead(minutes=1)
    api.call("POST", "cameras/cam/reopen")
    assert doubts(api, 2) == []
    api.call("PUT", "cameras/cam/release", json={"number": 1})
    assert (doubts(api, 2), api.camera("cam")["progress"]["days_labelled"]) == (before, 2)

    taught = []

    def distill(frames, untrained, **_):
        assert untrained
        taught.extend(frames)
        return SimpleNamespace(model=None, gate=GateReport(passed=False, reason="Only looked."))

    monkeypatch.setattr("parkstill_learning.distill.distill", distill)
    backend.settings = backend.settings.model_copy(update={"untrained_student": True})
    api.call("POST", "cameras/cam/reopen")
    label(4)  # The same frame, sent again.
    label(5)
    api.call("POST", "cameras/cam/retrain")
    work("training")
    assert [(f.local_time.day, f.corrected) for f in taught] == [
        (4, ("A2",)),
        (5, ()),
        (4, ("A1",)),
    ]
    assert (taught[2].layout.space_ids, taught[2].occupied.tolist()) == (("A1",), [0])
