import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from parkstill_server.base.database import metadata
from tests.server.conftest import layout_of

SQUARE = [[10, 10], [50, 10], [50, 50], [10, 50]]


def test_the_migrations_build_the_tables_that_the_code_describes(backend):
    backend.database.migrate()  # A second time changes nothing.
    with backend.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_layout_starts_onboarding_and_only_a_change_makes_a_version(api):
    api.add_camera("cam")
    assert api.camera("cam")["state"] == "needs_layout"
    versions = [api.set_layout("cam", layout_of(*ids))["version"] for ids in ("AB", "AB", "ABC")]
    assert versions == [1, 1, 2]
    assert api.camera("cam")["state"] == "onboarding"
    assert [space["id"] for space in api.get("cameras/cam/layout")["spaces"]] == ["A", "B", "C"]


@pytest.mark.parametrize(
    ("spaces", "cause"),
    [
        ([{"id": "A", "points": [[10, 10], [50, 50], [50, 10], [10, 60]]}], "crosses itself"),
        ([{"id": "A", "points": [[10, 10], [900, 10], [50, 50]]}], "outside the 640x480 frame"),
        ([{"id": "A", "points": SQUARE}] * 2, "'A' is repeated"),
        ([{"id": str(n), "points": SQUARE} for n in range(2001)], "at most 2000"),
        ([], "at least 1"),
    ],
    ids=range(5),
)
def test_a_bad_layout_names_its_cause_and_changes_nothing(api, spaces, cause):
    api.add_camera("cam", layout_of("old"))
    answer = api.http.put(
        "/v1/cameras/cam/layout", json={"image_size": [640, 480], "spaces": spaces}
    )
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert api.camera("cam")["layout_version"] == 1


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("POST cameras", {"id": "cam", "lot": "lot"}, 409, "already exists"),
        ("POST cameras", {"id": "new", "lot": "nowhere"}, 404, "no lot 'nowhere'"),
        ("POST cameras", {"id": "../x", "lot": "lot"}, 422, "an id is"),
        ("PUT lots/new", {"name": "N", "timezone": "Mars/Olympus"}, 422, "unknown time zone"),
        ("GET cameras/cam/model", None, 404, "no model yet"),
        ("PUT cameras/cam/release", {"number": 3}, 404, "no release 3"),
    ],
)
def test_refusals(api, route, body, status, cause):
    api.add_camera("cam")
    method, path = route.split()
    answer = api.http.request(method, f"/v1/{path}", json=body)
    assert answer.status_code == status
    assert cause in answer.json()["detail"]


def test_the_poll_answers_304_until_something_changes(api):
    api.add_camera("cam")
    known = {"If-None-Match": api.http.get("/v1/cameras/cam/assignment").headers["ETag"]}
    assert api.http.get("/v1/cameras/cam/assignment", headers=known).status_code == 304
    api.set_layout("cam", layout_of("A"))
    assert api.http.get("/v1/cameras/cam/assignment", headers=known).json()["layout_version"] == 1


def test_the_agents_health_shows_on_the_camera(api):
    api.add_camera("cam")
    faults = [{"code": "moved", "detail": "the camera has turned"}]
    api.call("PUT", "cameras/cam/health", json={"faults": faults, "dropped": 4})
    assert (api.camera("cam")["faults"], api.camera("cam")["dropped"]) == (faults, 4)
