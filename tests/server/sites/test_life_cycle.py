"""What serves a camera and what it is learning, as the operator and the agent are told."""

import pytest

from parkstill_server.base.errors import ConflictError
from parkstill_server.sites import life_cycle
from parkstill_server.sites.cameras import get_camera
from tests.server.conftest import layout_of
from tests.server.learning.test_onboarding import release


@pytest.fixture
def step(backend):
    def take(change, *arguments):
        with backend.database.write() as connection:
            change(connection, get_camera(connection, "cam").pk, *arguments)

    return take


def told(api):
    camera, assignment = api.camera("cam"), api.get("cameras/cam/assignment")
    assert api.get("cameras")[0]["state"] == camera["state"]
    return camera["serving"], camera["learning"], camera["state"], assignment["state"]


def test_every_phase_of_a_cameras_life(api, backend, step):
    onboarding = ("teacher", "collecting", "onboarding", "onboarding")
    live = ("release", "idle", "live", "live")
    api.add_camera("cam")
    api.call("POST", "cameras/cam/reopen")
    assert told(api) == ("nothing", "idle", "needs_layout", "needs_layout")
    api.set_layout("cam", layout_of("A"))
    assert told(api) == onboarding
    step(life_cycle.begin_retraining)
    assert told(api) == ("teacher", "retraining", "training", "training")
    step(life_cycle.end_retraining)
    assert told(api) == onboarding
    step(life_cycle.set_training_due, True)
    assert told(api) == ("teacher", "training", "training", "training")
    release(backend, b"model")
    assert told(api) == live
    step(life_cycle.begin_retraining)
    assert told(api) == ("release", "retraining", "training", "live")
    step(life_cycle.end_retraining)
    assert told(api) == live
    api.call("POST", "cameras/cam/reopen")
    assert told(api) == onboarding


def test_neither_a_review_nor_a_new_layout_disturbs_a_retraining(api, backend, step):
    api.add_camera("cam", layout_of("A"))
    release(backend, b"model")
    step(life_cycle.begin_retraining)
    step(life_cycle.set_training_due, False)
    api.set_layout("cam", layout_of("A", "B"))
    assert told(api) == ("release", "retraining", "training", "live")
    refused = api.http.post("/v1/cameras/cam/retrain")
    assert (refused.status_code, "training already" in refused.text) == (409, True)


def test_a_camera_with_no_layout_cannot_retrain(api, step):
    api.add_camera("cam")
    with pytest.raises(ConflictError, match="no layout"):
        step(life_cycle.begin_retraining)
