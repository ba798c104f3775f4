"""Every route of the app, tried as every kind of caller."""

import re
from threading import Thread
from types import SimpleNamespace

import pytest
from fastapi import APIRouter

from parkstill_server.alerts.log import log_alerts
from parkstill_server.api.guards import UndeclaredAccessError, access_of
from parkstill_server.base import clock
from tests.server.auth.people import browser, call, person, routes_of
from tests.server.conftest import ago, layout_of, locate, on_one_database, post_counts, report
from tests.server.spot_checks.conftest import Camera
from tests.servers import bearer, wait_until

pytestmark = on_one_database

CAMERA, LOT = "/v1/cameras/{camera_id}", "/v1/lots/{lot_id}"
# The most that each role may be given, whatever the routes declare. Widen one only on purpose.
CEILINGS = {
    None: r"GET /(healthz|readyz|v1/sign-in/methods)|POST /v1/(bundle|sign-in.*)",
    "public": r"GET /v1/(lots|occupancy|near|events|feeds)\b(?!.*(sessions|events/events)).*",
    "barrier": f"POST {LOT}/counts",
    "camera": (
        rf"GET {CAMERA}(/(assignment|closures|layout|layout/view|model))?"
        rf"|(POST|PUT) {CAMERA}/(statuses|health|crops|picture|frames(/|/{{name}}.*)?)"
    ),
    "reader": (
        r"GET (?!/v1/(cameras|spot-checks|imports|accounts|readers|audit|alert-channels)).*"
        rf"|GET {CAMERA}/accuracy|\w+ /v1/(sign-in|me/.*)"
    ),
    "operator": r"(?!.* /v1/(accounts|readers|audit|alert-channels|.*/published)).*",
    "admin": ".*",
}
CEILINGS["planner"] = CEILINGS["reader"]
# Each takes another way through the routes that know it.
QUERIES = [{}, {"format": "csv"}, {"district": "D"}, {"kind": "charging"}, {"by_lot": True}]
OTHER_MEANINGS = [("GET /v1/study", {"format": "csv"}), ("GET /v1/audit", {"kind": "charging"})]


def roles_of(api):
    """Gives who may call each guarded route. It raises, with what to add, for an unguarded one."""
    declared = {name: access_of(route).roles for name, route in routes_of(api.http.app).items()}
    # Deletions go last, and those of a lot's parts before the lot's.
    order = sorted(declared, key=lambda name: (name.startswith("DELETE"), -len(name)))
    return {name: declared[name] for name in order if declared[name] is not None}


def test_no_route_is_open_to_more_than_it_should_be(api):
    too_open = [
        f"{name} admits {role or 'anyone'}: give it a stricter guard, or widen CEILINGS"
        for name, route in routes_of(api.http.app).items()
        for role in access_of(route).roles or [None]
        if not re.fullmatch(CEILINGS[role], name)
    ]
    assert not too_open
    # What is no APIRoute passes no guard, so it must be a file or a page with no data.
    unguarded = [route.path for route in api.http.app.routes if hasattr(route, "path")]
    assert "/static" in unguarded
    assert not [path for path in unguarded if path.startswith("/v1")]


def test_every_route_admits_its_roles_and_no_other(api):
    own = api.add_camera("x", layout_of("A"), lot="x")
    callers = {
        "nobody": ({}, None, 401),
        "a wrong token": (bearer("pks_wrong"), None, 401),
        "another camera": (bearer(api.add_camera("other")), None, 403),
        "this camera": (bearer(own), "camera", 403),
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


def test_publishing_a_lot_opens_its_public_routes_and_no_other(api):
    for lot in ("x", "closed"):
        api.add_camera(lot, layout_of("A"), lot=lot)
    api.call("PUT", "lots/x/published", json={"published": True})
    limited = person(api, "limited", "admin", ["closed"])
    del api.http.headers["Authorization"]
    wrong = []
    for name, roles in roles_of(api).items():
        tries = [("anyone", {}, "x", "public" in roles)]
        if "{lot_id}" in name:
            tries += [("anyone", {}, "closed", False), ("limited", limited, "x", "public" in roles)]
        for who, headers, lot, is_open in tries:
            status = call(api, name, headers, lot).status_code
            if status not in ((200,) if is_open else (401, 403)):
                wrong.append(f"{name} answers {who} with {status} for lot {lot}")
    assert not wrong


def test_a_route_with_no_guard_admits_nobody_and_says_what_to_add(api):
    router = APIRouter()
    router.add_api_route("/v1/forgotten", lambda: "a secret")
    api.http.app.include_router(router)
    with pytest.raises(UndeclaredAccessError, match=r"/v1/forgotten .* add dependencies=\[GUARD\]"):
        api.http.get("/v1/forgotten")


def test_someone_limited_to_a_lot_is_refused_whatever_names_another(api):
    for lot in ("mine", "theirs"):
        api.add_camera(lot, layout_of("A"), lot=lot)
    limited, routes = person(api, "limited", "admin", ["mine"]), routes_of(api.http.app)
    wrong = []
    for name in roles_of(api):
        asked = {"lot": "theirs", "camera": "theirs"}
        tries = [{"params": {each: "theirs"}} for each in asked]
        if "{lot_id}" in name or "{camera_id}" in name:
            tries = [asked]
            if name == f"PUT {CAMERA}/lot":
                tries.append({"camera": "mine", "json": {"lot": "theirs"}})
            own = call(api, name, limited, "mine", "mine") if "DELETE" not in name else None
            if own and own.status_code in (401, 403):
                wrong.append(f"{name} is refused for the caller's own lot")
        elif name == "POST /v1/cameras":
            tries = [{"json": {"id": "new", "lot": "theirs"}}]
        elif not access_of(routes[name]).minds_lots:
            tries.append({})
            # Naming one's own lot must not open a route that knows nothing of lots.
            for own in ({"params": {"lot": "mine"}}, {"json": {"lot": "mine"}}):
                answer = call(api, name, limited, **own)
                if answer.status_code != 403 and not re.search(r"unknown \w+ 'lot'", answer.text):
                    wrong.append(f"{name} covers all lots, and takes no VisibleLots")
        wrong += [
            f"{name} answers {options} with {status}"
            for options in tries
            if (status := call(api, name, limited, **options).status_code) != 403
        ]
    assert not wrong


def test_no_list_total_feed_or_stream_tells_of_a_lot_that_is_not_the_callers(
    api, backend, monkeypatch
):
    def furnish(lot):
        camera = Camera(api, backend, lot, lot)
        for each in (lot, f"{lot}-garage"):
            details = {"name": each, "timezone": "UTC", "district": "D", "time_limit_minutes": 1}
            place = {"latitude": 43.72 + len(each) / 1e4, "longitude": 10.42}
            api.call("PUT", f"lots/{each}", json=details | place)
        post_counts(api, [(at, len(lot), 9) for at in times], f"{lot}-garage")
        for at, status in zip(times, ["empty", "occupied"] * 3, strict=True):
            report(api, lot, at, A0=status, A1="empty", A2="occupied")
        api.call("PATCH", f"lots/{lot}/spaces", json={"spaces": [f"{lot}:A1"], "kind": "charging"})
        camera.turn_on()
        assert camera.post().is_success
        check = api.get("spot-checks", camera=lot)["checks"][0]["id"]
        api.call("PUT", f"cameras/{lot}/spot-checks/{check}/mark", json={"mark": "empty"})
        api.call("PUT", f"cameras/{lot}/health", json={"faults": [fault]})
        log_alerts(backend.database, to_webhook=False)

    def answers(headers, client=api):
        return {
            (name, str(query)): call(client, name, headers, params=query).text
            for name, query in reads
        }

    times, now = [ago(minutes=each) for each in (50, 40, 30, 20, 10, 3)], clock.now()
    fault = {"code": "moved", "detail": "it has moved"}
    monkeypatch.setattr(clock, "now", lambda: now)
    paths = api.http.app.openapi()["paths"]
    reads = [
        (name, query)
        for name, route in routes_of(api.http.app).items()
        if re.fullmatch(r"GET [^{]*", name) and access_of(route).minds_lots
        if not re.search("/(me|sign-in)", name)
        for query in QUERIES
        if query.keys() <= {each["name"] for each in paths[route.path]["get"].get("parameters", [])}
        if (name, query) not in OTHER_MEANINGS
    ]
    furnish("mine")
    api.call("PUT", "lots/mine/published", json={"published": True})
    limited, anyone = person(api, "limited", "admin", ["mine"]), SimpleNamespace(http=browser(api))
    before, public_before, whole_before = answers(limited), answers({}, anyone), answers({})
    furnish("theirs")
    assert answers(limited) == before
    assert answers({}, anyone) == public_before
    untried = {read for read, text in answers({}).items() if text == whole_before[read]}
    assert untried == {("GET /v1/feeds/drivers", "{}")}  # It has published lots alone.
    assert "mine" in before["GET /v1/events", "{}"]
    assert "mine" in public_before["GET /v1/events", "{}"]


def test_a_stream_ends_when_its_callers_lots_change(api):
    locate(api, "mine")
    api.add_camera("cam", layout_of("A"), lot="lost")
    headers, audiences = person(api, "p", "planner"), api.http.app.state.live._audiences

    def narrow_then_report():
        wait_until(lambda: any(each.view for each in list(audiences.values())))
        api.call("PATCH", "accounts/p", json={"lots": ["mine"]})
        report(api, "cam", ago(seconds=1), A="occupied")

    later = Thread(target=narrow_then_report)
    later.start()
    stream = api.http.get("/v1/events?seconds=5", headers=headers)
    later.join()
    assert '"lot":"lost"' in stream.text
    assert '"occupied":1' not in stream.text
