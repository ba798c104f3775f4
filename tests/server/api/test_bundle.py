import gzip
import json

import pytest

from parkstill_server.api.routes import occupancy
from tests.server.conftest import ago, layout_of, on_one_database, refusal

pytestmark = on_one_database
PACKED = {"Content-Type": "application/json", "Content-Encoding": "gzip"}


def camera(name, token, status="occupied", **headers):
    body = f"observed_at,space_id,status\n{ago(seconds=1)},A,{status}\n"
    calls = [{"name": "statuses", "body": body}, {"name": "assignment", "headers": headers}]
    return {"id": name, "token": token, "calls": calls}


def post(api, *cameras):
    body = gzip.compress(json.dumps({"cameras": cameras}).encode())
    return api.call("POST", "bundle", content=body, headers=PACKED)["cameras"]


def statuses(answers):
    return [[answer["status"] for answer in each.values()] for each in answers]


@pytest.fixture
def tokens(api):
    return {name: api.add_camera(name, layout_of("A"), lot=name) for name in "abcd"}


def test_each_camera_is_let_in_by_its_own_token_alone(api, tokens):
    """The request itself bears the admin token, which must count for nothing."""
    answers = post(
        api,
        camera("a", tokens["a"]),
        camera("b", tokens["a"]),
        camera("c", "wrong", Authorization=f"Bearer {tokens['c']}"),
        camera("d", tokens["d"], "parked"),
    )
    assert statuses(answers) == [[200, 200], [403, 403], [401], [422, 200]]
    assert "parkstill-refused" in answers[3]["statuses"]["headers"]
    assert [api.counts(lot) for lot in "abcd"] == [(1, 0, 0), *[(0, 0, 1)] * 3]
    polled = answers[0]["assignment"]
    assert json.loads(polled["body"]) == api.get("cameras/a/assignment")
    again = camera("a", tokens["a"], **{"If-None-Match": polled["headers"]["etag"]})
    assert statuses(post(api, again)) == [[200, 304]]


def test_a_call_that_fails_costs_no_other(api, tokens, monkeypatch):
    monkeypatch.setattr(occupancy, "read_reports", None)
    assert statuses(post(api, camera("a", tokens["a"]))) == [[500, 200]]


def test_only_an_agents_routine_calls_in_a_small_body_are_taken(api, tokens):
    one = camera("a", tokens["a"])
    for cameras in ([one | {"id": "a/layout"}], [one | {"calls": [{"name": "model"}]}], [one] * 65):
        assert api.http.post("/v1/bundle", json={"cameras": cameras}).status_code == 422
    bomb = api.http.post("/v1/bundle", content=gzip.compress(bytes(2**24)), headers=PACKED)
    assert refusal(bomb) == (413, "the body is over 2 MB unpacked")
