import re

import pytest

from tests.server.conftest import layout_of
from tests.servers import bearer

OPEN = {"GET /healthz", "GET /readyz", "POST /v1/sign-in"}
CAMERA = "/v1/cameras/{camera_id}"
OF_OWN_CAMERA = {
    f"GET {CAMERA}",
    f"GET {CAMERA}/assignment",
    f"GET {CAMERA}/closures",
    f"GET {CAMERA}/layout",
    f"GET {CAMERA}/layout/view",
    f"GET {CAMERA}/model",
    f"POST {CAMERA}/frames",
    f"PUT {CAMERA}/frames",
    f"POST {CAMERA}/statuses",
    f"PUT {CAMERA}/health",
}


def for_readers(route):
    subjects = "lots|occupancy|near|overview|events|alerts|feeds"
    return bool(re.match(rf"GET (/v1/({subjects})|/metrics$)|(GET|DELETE) /v1/sign-in$", route))


def test_every_route_refuses_whoever_it_is_not_for(api):
    own = api.add_camera("x", layout_of("A"), lot="x")
    callers = {
        "nobody": ({}, lambda route: False, 401),
        "a wrong token": (bearer("pks_wrong"), lambda route: False, 401),
        "another camera": (bearer(api.add_camera("other")), lambda route: False, 403),
        "this camera": (bearer(own), OF_OWN_CAMERA.__contains__, 403),
        "a reader": (
            bearer(api.call("POST", "readers", json={"id": "r"})["token"]),
            for_readers,
            403,
        ),
    }
    paths = api.http.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert routes > OF_OWN_CAMERA | OPEN
    del api.http.headers["Authorization"]
    wrong = []
    for route in sorted(routes - OPEN):
        method, path = re.sub(r"{\w+}", "x", route).split()
        path = path.replace("/v1/events", "/v1/events?seconds=0")
        for who, (headers, allowed, refusal) in callers.items():
            status = api.http.request(method, path, headers=headers).status_code
            if status in (401, 403) if allowed(route) else status != refusal:
                wrong.append(f"{route} answers {who} with {status}")
    assert not wrong


def test_a_replaced_or_revoked_token_stops_at_once(api):
    def status(token):
        return api.http.get("/v1/cameras/cam", headers=bearer(token)).status_code

    first = api.add_camera("cam")
    assert status(first) == 200
    second = api.call("POST", "cameras/cam/token")["token"]
    assert (status(first), status(second)) == (401, 200)
    api.call("DELETE", "cameras/cam/token")
    assert "wrong or was revoked" in api.http.get("/v1/cameras/cam", headers=bearer(second)).text


def test_a_camera_may_use_basic_authentication(api, simulated):
    token, frame = api.add_camera("cam"), simulated[1][0][1]
    del api.http.headers["Authorization"]
    assert api.post_frame("cam", frame).headers["WWW-Authenticate"].startswith("Basic")
    assert api.post_frame("cam", frame, auth=("cam", token)).status_code == 202


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_tokens_are_neither_stored_nor_logged(api, backend, capfd):
    token = api.add_camera("cam")
    assert api.http.get("/v1/lots", headers=bearer(token)).status_code == 403
    files = b"".join(path.read_bytes() for path in backend.settings.data_dir.glob("*.db*"))
    assert b"needs_layout" in files
    assert token.encode() not in files
    assert token not in "".join(capfd.readouterr())
