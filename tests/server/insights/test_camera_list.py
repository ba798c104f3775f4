from datetime import UTC, datetime

from sqlalchemy import insert, update

from parkstill_server.base import clock
from parkstill_server.learning.progress import review
from parkstill_server.learning.tables import frames, trainings
from tests.server.auth.people import person
from tests.server.conftest import ago, layout_of, locate, on_one_database, report


def test_the_list_shows_and_filters_what_is_wrong(api, skip_ahead):
    for camera, name in {"c1": "Pole 10", "c2": "Pole 7 Süd", "c3": "Église"}.items():
        api.add_camera(camera, layout_of("A"), lot="a" if camera == "c3" else "b")
        api.call("PATCH", f"cameras/{camera}", json={"name": name})
    api.add_camera("new", lot="b")
    locate(api, "b", "Città")
    report(api, "c1", ago(seconds=1), A="empty")
    skip_ahead(hours=2)
    for camera in ("c2", "c3"):
        report(api, camera, clock.moment(clock.now()), A="empty")
    api.call("PUT", "cameras/c2/health", json={"faults": [{"code": "moved", "detail": "why"}]})

    def found(**query):
        return [camera["id"] for camera in api.get("cameras", **query)]

    listed = api.get("cameras", order="name")
    assert [(each["name"], [p["code"] for p in each["problems"]]) for each in listed] == [
        ("Église", []),
        ("new", ["needs_layout"]),
        ("Pole 7 Süd", ["moved"]),
        ("Pole 10", ["silent"]),
    ]
    assert found(order="name", after="new", limit=1) == ["c2"]
    assert found(problem="any") == ["c1", "c2"]
    assert found(problem="any", after="c1") == found(problem="moved", limit=1) == ["c2"]
    assert found(q="SUD") == ["c2"]
    assert found(q="citta", state="onboarding") == ["c1", "c2"]
    assert (found(started=False), found(lot="a")) == (["new"], ["c3"])
    counts = {each["code"]: each["cameras"] for each in api.get("problems")}
    assert counts == {"any": 2, "silent": 1, "moved": 1, "needs_layout": 1}
    assert api.http.get("/v1/problems", headers=person(api, "p", "planner", ["a"])).json() == []
    api.call("PUT", "cameras/new/health", json={})
    assert "new" not in found(problem="any")
    skip_ahead(hours=2)
    assert "new" in found(problem="any")  # It fell silent before it had spaces.
    api.call("PATCH", "cameras/c1", json={"days": 3})
    api.call("PATCH", "cameras/c2", json={"name": None})
    assert [api.camera(camera)["name"] for camera in ("c1", "c2")] == ["Pole 10", "c2"]


@on_one_database
def test_lots_are_sorted_and_found_as_people_expect(api):
    for lot, name in enumerate(["Zoo", "P10", "Łódź", "Città", "p9"]):
        locate(api, f"id{lot}", name)

    def names(**query):
        return [lot["name"] for lot in api.get("overview", order="name", **query)]

    assert names() == ["Città", "Łódź", "p9", "P10", "Zoo"]
    assert names(after="id2", limit=2) == ["p9", "P10"]
    assert names(q="citta") + names(q="LODZ") == ["Città", "Łódź"]


@on_one_database
def test_a_camera_says_what_it_waits_for(api, backend, simulated, monkeypatch):
    now = datetime(2025, 3, 4, 12, tzinfo=UTC)
    monkeypatch.setattr(clock, "now", lambda: clock.instant(now))
    midnight = "2025-03-04T23:00:00Z"

    def waits():
        found = api.get("cameras/cam/waiting")
        return found["code"], found["until"]

    def run(statement):
        with backend.database.write() as connection:
            connection.execute(statement)
            review(connection, 1, backend.settings)

    api.add_camera("cam", timezone="Europe/Rome", days=3)
    assert waits() == ("agent", None)
    api.call("PUT", "cameras/cam/health", json={})
    assert waits() == ("frame", None)
    api.post_frame("cam", simulated[1][0][1], "2025-03-03T12:00")
    assert waits() == ("spaces", None)
    api.post_frame("cam", simulated[1][0][1], "2025-03-04T12:00")
    assert waits() == ("spaces", midnight)
    api.set_layout("cam", layout_of("A"))
    assert waits() == ("labels", None)
    run(update(frames).values(stage="unusable"))
    assert (waits(), api.get("cameras/cam/frames/latest")["unusable"]) == (("frame", None), True)
    run(update(frames).values(stage="labelled"))
    assert "frames of 1 more day." in api.get("cameras/cam/waiting")["detail"]
    api.call("PATCH", "cameras/cam", json={"days": 2})
    assert waits() == ("midnight", midnight)
    now = datetime.fromisoformat(midnight)
    run(update(frames).values(stage="labelled"))
    assert waits() == ("training", None)
    refused = {"camera_pk": 1, "days": ["2025-03-03", "2025-03-04"], "passed": False}
    run(
        insert(trainings).values(
            finished_at=clock.now(), gate={"passed": False, "reason": "too few"}, **refused
        )
    )
    assert "refused" in api.get("cameras/cam/waiting")["detail"]
