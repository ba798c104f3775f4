"""Today's server opens what the first release's server stored."""

import pytest

from tests.servers import bearer, wait_until
from tests.upgrade.old_server import CAMERAS, answer_of, spare_port
from tests.upgrade.releases import TODAY


def as_far_as(old, new):
    """`new` without the fields that `old` lacks, since an answer may gain some."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: as_far_as(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new, strict=True))
    return new


def assert_holds_every_kind_of_thing(answers):
    """Two empty answers would be equal too."""
    assert sum(path.endswith("/image") for path in answers) == 40
    assert "drift" in [alert["code"] for alert in answers["alerts"]]
    assert answers["lots/south/closures"] and answers["lots/south/shared"]
    assert answers["lots/south/occupancy"]["occupied"]
    assert answers["cameras/retraining/labels/least-certain"][0]["correction"] == "empty"
    assert answers["cameras/retraining/releases"][0]["current"]
    assert answers["cameras/onboarding"]["progress"]["frames_waiting"] == 1
    assert answers["lots?format=csv"][4] == "id"
    for path, answer in answers.items():
        if "/history?step" in path:
            assert any(bucket["coverage"] for bucket in answer["buckets"]), path
        if path.startswith("lots/north/sessions"):
            assert answer


@pytest.mark.parametrize("database", ["on_sqlite", "on_postgres"])
def test_everything_is_still_there(request, database, footage):
    old = request.getfixturevalue(database)
    assert_holds_every_kind_of_thing(old.answers)

    with TODAY.server(old.folder, spare_port(), "--no-jobs", **old.settings) as server:
        for path, answer in old.answers.items():
            assert as_far_as(answer, answer_of(server, path)) == answer, path

        def status(path, caller):
            return server.http.get(f"/v1/{path}", headers=bearer(old.tokens[caller])).status_code

        for camera in CAMERAS:
            assert status(f"cameras/{camera}/assignment", camera) == 200
        assert status("cameras/bare/assignment", "live") == 403
        assert status("cameras/deleted/assignment", "deleted") == 401
        assert status("lots/south/occupancy", "planner") == 200
        assert status("lots/south/occupancy", "revoked") == 401

        frame = footage.onboarding[0]
        assert server.post_frame("onboarding", frame.path.read_bytes(), frame.at).json()["repeat"]
        server.call("PUT", "cameras/reopened/release", json={"number": 1})
        assert server.camera("reopened")["state"] == "live"


def test_waiting_work_is_finished(on_sqlite):
    before = on_sqlite.answers["cameras/retraining"]["last_training"]
    with TODAY.server(on_sqlite.folder, spare_port()) as server:
        wait_until(lambda: server.camera("onboarding")["progress"]["frames_labelled"] == 3)
        server.wait_until_live("retraining")
        after = server.camera("retraining")["last_training"]
        for path, picture in on_sqlite.answers.items():  # No job has masked any.
            assert not path.endswith("/image") or answer_of(server, path) == picture, path
    assert after["finished_at"] != before["finished_at"]
    assert after["days"] == before["days"]
    # The gate got as far as running the old student beside the new one, on the old labels.
    assert after["gate"]["previous_agreement"] > 0.9
