"""Every route of the app, tried as every kind of caller."""

import pytest
from fastapi import APIRouter

from parkstill_server.api.guards import UndeclaredAccessError, access_of
from parkstill_server.auth.callers import Role
from tests.server.auth.people import call, person, routes_of
from tests.server.conftest import ago, layout_of, locate, on_one_database, report
from tests.servers import bearer

pytestmark = on_one_database


def roles_of(api):
    """Gives who may call each guarded route. It raises, with what to add, for an unguarded one."""
    declared = {name: access_of(route).roles for name, route in routes_of(api.http.app).items()}
    # Deletions go last, and those of a lot's parts before the lot's.
    order = sorted(declared, key=lambda name: (name.startswith("DELETE"), -len(name)))
    return {name: declared[name] for name in order if declared[name] is not None}


def test_every_route_admits_its_roles_and_no_other(api):
    own = api.add_camera("x", layout_of("A"), lot="x")
    callers = {
        "nobody": ({}, None, 401),
        "a wrong token": (bearer("pks_wrong"), None, 401),
        "another camera": (bearer(api.add_camera("other")), None, 403),
        "this camera": (bearer(own), Role.CAMERA, 403),
        "this barrier": (bearer(api.call("POST", "lots/x/counts/token")["token"]), "barrier", 403),
        "a key": (bearer(api.call("POST", "readers", json={"id": "r"})["token"]), "reader", 403),
        **{role: (person(api, role, role), role, 403) for role in ("planner", "operator", "admin")},
    }
    del api.http.headers["Authorization"]
    wrong = []
    for who, (headers, role, refusal) in callers.items():
        for name, roles in roles_of(api).items():
            status = call(api, name, headers).status_code
            if status in (401, 403) if role in roles else status != refusal:
                wrong.append(f"{name} answers {who} with {status}")
    assert not wrong


def test_a_route_with_no_guard_admits_nobody_and_says_what_to_add(api):
    router = APIRouter()
    router.add_api_route("/v1/forgotten", lambda: "a secret")
    api.http.app.include_router(router)
    with pytest.raises(UndeclaredAccessError, match=r"/v1/forgotten .* add dependencies=\[GUARD\]"):
        api.http.get("/v1/forgotten")


@pytest.mark.parametrize("role", ["planner", "admin"])
def test_someone_limited_to_a_lot_gets_nothing_of_another(api, role):
    for lot in ("mine", "theirs"):
        api.add_camera(f"{lot}-cam", layout_of(f"{lot}-A"), lot=lot)
        locate(api, lot)
        report(api, f"{lot}-cam", ago(seconds=5), **{f"{lot}-A": "empty"})
    limited = person(api, "limited", role, ["mine"])
    wrong = []
    for name, roles in roles_of(api).items():
        answer = call(api, name, limited, lot="theirs", camera="theirs-cam")
        if "{lot_id}" in name or "{camera_id}" in name:
            if answer.status_code != 403:
                wrong.append(f"{name} answers for another lot with {answer.status_code}")
            own = call(api, name, limited, lot="mine", camera="mine-cam")
            if role in roles and own.status_code == 403 and not name.startswith("DELETE"):
                wrong.append(f"{name} is refused for the caller's own lot")
        elif "theirs" in answer.text:
            wrong.append(f"{name} shows another lot: filter it by VisibleLots")
    assert not wrong
