"""The server's side of the agent's protocol."""

from sqlalchemy import delete

from parkstill_core.wire.protocol import layout_digest
from parkstill_server.occupancy.tables import reports
from tests.server.conftest import ago, layout_of, on_one_database

WHOLE = dict.fromkeys("ABC", "empty")


def post(api, at, statuses, **headers):
    """Posts as an agent does. The first release's sends no header of Parkstill's."""
    rows = "".join(f"{at},{space},{status},1\n" for space, status in statuses.items())
    request = api.http.build_request(
        "POST",
        "/v1/cameras/cam/statuses",
        content=f"observed_at,space_id,status,layout_version\n{rows}",
        headers={f"Parkstill-{name}": value for name, value in headers.items()},
    )
    request.headers["User-Agent"] = "python-httpx/0.28.1"
    return api.http.send(request)


def problems(api):
    return {problem["code"]: problem["detail"] for problem in api.get("lots/lot/problems")}


def add_with_agent(api):
    api.add_camera("cam", layout_of(*"ABC"))
    api.call("PUT", "cameras/cam/health", json={})


def test_a_namesake_has_another_key_and_refuses_reports_for_other_polygons(api):
    api.add_camera("cam", layout_of(*"ABC"))
    old = api.get("cameras/cam/assignment")
    assert old["layout_digest"] == layout_digest(layout_of(*"ABC").model_dump_json())
    api.call("DELETE", "cameras/cam")
    api.add_camera("cam", layout_of(*"CBA"))
    new = api.get("cameras/cam/assignment")
    assert new["layout_version"] == old["layout_version"]
    assert new["camera_key"] != old["camera_key"]

    refused = post(api, ago(), WHOLE, layout=old["layout_digest"])
    assert (refused.status_code, refused.headers["Parkstill-Refused"]) == (422, "for-good")
    assert api.counts() == (0, 0, 3)
    assert post(api, ago(), WHOLE, layout=new["layout_digest"]).is_success


def test_changes_to_a_report_that_the_server_lacks_are_not_stored(api):
    add_with_agent(api)
    held, lost, now = ago(minutes=2), ago(minutes=1), ago()
    assert post(api, held, {"A": "empty"}, since=ago(minutes=3)).status_code == 409
    post(api, held, WHOLE)
    answer = post(api, now, {"A": "occupied"}, since=lost)
    assert (answer.status_code, api.counts()) == (409, (0, 3, 0))
    assert "Parkstill-Refused" not in answer.headers
    assert post(api, now, {"A": "occupied"}, since=held).is_success
    assert (api.counts(), problems(api)) == ((1, 2, 0), {})


def test_a_first_release_agent_is_asked_for_the_whole_once(api, backend):
    add_with_agent(api)
    assert post(api, ago(minutes=3), WHOLE).is_success
    assert post(api, ago(minutes=2), {"A": "empty"}).is_success
    with backend.database.write() as connection:
        connection.execute(delete(reports))
    now = ago()
    assert post(api, now, {"B": "occupied"}).status_code == 503
    assert post(api, now, {"B": "occupied"}).is_success
    assert post(api, now, WHOLE | {"B": "occupied"}).is_success
    assert (api.counts(), problems(api)) == ((1, 2, 0), {})


@on_one_database
def test_a_new_process_doubts_a_first_release_agent_but_no_other_program(api):
    add_with_agent(api)
    assert api.post_report("cam", ago(minutes=4), {"A": "empty"}).is_success
    assert post(api, ago(minutes=3), {"B": "occupied"}).status_code == 503
    assert post(api, ago(minutes=2), {"C": "occupied"}).is_success


@on_one_database
def test_first_release_twins_are_found_by_what_they_restate(api):
    add_with_agent(api)
    post(api, ago(minutes=4), WHOLE)
    for minutes, status in ((3, "occupied"), (2, "empty"), (1, "occupied")):
        assert "twin" not in problems(api)
        assert post(api, ago(minutes=minutes, seconds=9), {"B": status}).is_success
        assert post(api, ago(minutes=minutes), {"B": status}).status_code == 503
    assert "two agents" in problems(api)["twin"]


def test_twins_are_named_and_restarts_are_not(api, skip_ahead):
    def poll(agent, **headers):
        api.call("GET", "cameras/cam/assignment", headers={"Parkstill-Agent": agent} | headers)

    again = {"If-None-Match": '"earlier"'}
    api.add_camera("cam", layout_of("A"))
    for run in "12345":
        poll(f"{run}@pole")
        poll(f"{run}@pole", **again)
    poll("6@desk")
    assert "twin" not in problems(api)
    for agent in ("5@pole", "6@desk", "5@pole"):
        poll(agent, **again)
    assert "on desk and pole" in problems(api)["twin"]
    assert [fault["code"] for fault in api.camera("cam")["faults"]] == ["twin"]
    skip_ahead(minutes=61)
    assert "twin" not in problems(api)


@on_one_database
def test_every_loss_raises_an_alert(api, work, skip_ahead):
    def alerts_after(**health):
        api.call("PUT", "cameras/cam/health", json=health)
        for _ in range(2):
            skip_ahead(minutes=1.1)
            work()
        return sorted(f"{alert['code']} {alert['event']}" for alert in api.get("alerts"))

    api.add_camera("cam")
    assert alerts_after(set_aside=2, dropped=1) == ["gap raised", "set_aside raised"]
    skip_ahead(days=1)
    assert len(alerts_after(set_aside=2, dropped=1)) == 4
    assert alerts_after(set_aside=3, dropped=1).count("set_aside raised") == 2


@on_one_database
def test_closures_are_given_by_the_cameras_own_ids(api):
    api.add_camera("cam", layout_of(*"ABC"))
    api.add_camera("roof", layout_of("1", "2"))
    api.call("POST", "lots/lot/shared", json={"spaces": ["cam:B", "roof:1"]})
    api.call("POST", "lots/lot/closures", json={"spaces": ["cam:A", "roof:1"]})
    api.call("POST", "lots/lot/closures", json={"spaces": ["roof:2"]})
    api.call("POST", "lots/lot/closures", json={"start": ago(days=-1), "end": ago(days=-2)})
    api.call("POST", "lots/lot/closures", json={"start": ago(days=2), "end": ago(days=1)})
    found = api.get("cameras/cam/closures")["closures"]
    assert sorted(each["spaces"] for each in found) == [["A", "B"], ["A", "B", "C"]]
