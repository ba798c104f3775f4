"""A live camera whose look changes for good. Only the fitting of a student is a stand-in."""

from itertools import count

import pytest

from parkstill_learning import distill
from parkstill_learning.gate.labels import check_labels
from parkstill_learning.labels.table import LabelTable
from tests.core.scenes import lot_jpeg, red_car_student
from tests.server.conftest import ago, on_one_database, refusal
from tests.server.spot_checks.conftest import (
    AUTUMN,
    AUTUMN_STUDENT,
    SUMMER,
    SUMMER_STUDENT,
    crop_files,
)


@pytest.fixture
def trainer(monkeypatch):
    """Puts its `model` to the real gate, and notes the frames that it was to learn from."""

    def train(frames, previous, **_):
        train.frames = frames
        table = LabelTable(sorted(frames, key=lambda frame: frame.local_time))
        if (report := check_labels(table)).passed:
            report = distill.run_gate(train.model, table, report, previous)
        return distill.Distilled(train.model if report.passed else None, report)

    train.model = AUTUMN_STUDENT
    monkeypatch.setattr(distill, "distill", train)
    return train


@pytest.fixture
def autumn(camera, work):
    """Lets autumn days pass, in which the camera sends what it is asked for."""

    def live_through(*days):
        for day in days:
            is_gathering = camera.request["for_training"]
            assert camera.post(day, 7, AUTUMN).is_success
            for number in range(5 * is_gathering):
                assert camera.post(day, number, AUTUMN, purpose="training").is_success
            work()
            work("training")

    return live_through


def problems(api):
    found = {each["code"]: each["detail"] for each in api.get("lots/lot/problems")}
    return {code: detail for code, detail in found.items() if code != "no_reports"}


@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
def test_it_recovers_with_no_operator(api, backend, camera, autumn, trainer, work, skip_ahead):
    camera.turn_on()
    autumn(0, 1)
    assert (problems(api), camera.request["for_training"]) == ({}, False)
    autumn(2)
    assert "on 0% of 36 spot checks" in problems(api)["agreement_fell"]
    overview = api.camera("cam")
    assert [overview[key] for key in ("state", "serving", "learning")] == [
        "live",
        "release",
        "collecting",
    ]
    skip_ahead(minutes=2)
    autumn(3, 4, 5, 6)
    assert api.camera("cam")["release"] == 1
    autumn(7)

    assert api.http.get("/v1/cameras/cam/model").content == AUTUMN_STUDENT
    assert camera.request["for_training"] is False
    # None of the checks, which were all taken at 15:30.
    assert {frame.local_time.hour for frame in trainer.frames} == {12, 13, 14}
    assert "release 2 replaced release 1" in problems(api)["retrained"]
    skip_ahead(minutes=2)
    work()
    told = [(alert["code"], alert["event"]) for alert in api.get("alerts")]
    assert set(told) == {
        ("agreement_fell", "raised"),
        ("agreement_fell", "recovered"),
        ("withheld", "raised"),
        ("withheld", "recovered"),
        ("retrained", "raised"),
    }
    assert {path.name.partition("-")[0] for path in crop_files(backend)} == {"check"}

    # A day that it learnt from, played again, does not measure it.
    stored = [camera.post(day, 1, AUTUMN, AUTUMN_STUDENT).json()["stored"] for day in (4, 8)]
    assert stored == [False, True]
    work()
    scores = ("automatic", "gate_agreement", "teacher_sure", "teacher_agreement")
    listed = [[each[name] for name in scores] for each in api.get("cameras/cam/releases")]
    assert listed == [[False, None, 96, 0], [True, 1, 12, 1]]
    assert "learnt a newer look" in refusal(api.http.post("/v1/cameras/cam/retrain"))[1]
    assert api.camera("cam")["release_training"]["release"] == 2
    api.call("PUT", "cameras/cam/release", json={"number": 1})
    assert api.camera("cam")["release_training"] is None


@on_one_database
def test_refusals_end_the_gathering_and_it_pauses_before_the_next(api, camera, autumn, trainer):
    trainer.model = red_car_student(0.2)
    camera.turn_on()
    autumn(*range(8))
    assert (camera.state["retraining"]["days_needed"], camera.request["for_training"]) == (8, True)
    autumn(*range(8, 12))
    assert (api.camera("cam")["release"], camera.request["for_training"]) == (1, False)
    assert "The present student stays in use" in problems(api)["retraining_refused"]
    autumn(18)
    assert camera.request["for_training"] is False
    autumn(19)
    assert camera.request["for_training"] is True


@on_one_database
def test_a_student_that_pleases_the_teacher_and_not_people_is_refused(api, camera, autumn, trainer):
    camera.turn_on()
    autumn(0)
    camera.mark_all({"empty": "occupied", "occupied": "empty"}.get)
    autumn(*range(1, 8))
    overview = api.camera("cam")
    assert api.http.get("/v1/cameras/cam/model").content == SUMMER_STUDENT
    assert "worse by people's marks: of 12" in overview["last_training"]["gate"]["reason"]


@on_one_database
def test_no_training_crop_is_asked_for_beyond_what_the_operator_allowed(
    api, backend, camera, autumn, trainer, work, skip_ahead
):
    camera.turn_on(retrain=False)
    autumn(0, 1, 2)
    assert "allow retraining" in problems(api)["agreement_fell"]
    assert camera.request["for_training"] is False

    camera.turn_on()
    autumn(3)
    assert len(crop_files(backend)) == 4 + 5
    camera.turn_on(retrain=False)
    assert (camera.request["for_training"], camera.state["retraining"]["outcome"]) == (
        False,
        "cancelled",
    )
    skip_ahead(minutes=2)
    camera.turn_on()
    autumn(11)
    assert (len(crop_files(backend)), camera.request["for_training"]) == (5, True)

    skip_ahead(days=10)  # With no worker running, and no crop arriving.
    assert camera.request["for_training"] is False
    work()
    work("training")
    assert camera.state["retraining"]["outcome"] == "refused"


@on_one_database
def test_older_checks_keep_the_old_look_in_training_and_it_goes_back_when_that_returns(
    api, camera, autumn, trainer, work
):
    camera.turn_on()
    camera.post(-9, 9)  # At 16:30.
    autumn(*range(8))
    old_look = [frame.local_time for frame in trainer.frames if frame.local_time.hour > 14]
    assert [(at.date(), at.hour) for at in old_look] == [(trainer.frames[0].day, 16)]

    for day, season, release in ((8, AUTUMN, 2), (9, SUMMER, 2), (10, SUMMER, 1)):
        camera.post(day, 0, season, AUTUMN_STUDENT)
        work()
        assert api.camera("cam")["release"] == release
    assert "release 1 is back in place of release 2" in problems(api)["retrained"]
    camera.post(20)  # After the pause, when autumn's checks must not start another retraining.
    work()
    assert ("agreement_fell" in problems(api), camera.request["for_training"]) == (False, False)


@on_one_database
def test_a_grossly_wrong_student_says_unknown_until_it_recovers_or_checks_end(
    api, camera, autumn, work
):
    seconds = count(100, -1)

    def unknown():
        api.post_frame("cam", lot_jpeg({1, 2}), ago(seconds=next(seconds)))
        work()
        withheld = api.get("cameras/cam/assignment")["withheld_model"]
        assert bool(withheld) == ("withheld" in problems(api))
        return api.counts()[2]

    camera.turn_on(retrain=False)
    autumn(0, 1)
    assert unknown() == 0
    autumn(2)
    assert unknown() == 12
    api.call("DELETE", "cameras/cam/spot-checks")
    assert unknown() == 0
    camera.turn_on(retrain=False)
    for day in (3, 4, 5):
        assert unknown() == 12
        camera.post(day)
        work()
    assert unknown() == 0
