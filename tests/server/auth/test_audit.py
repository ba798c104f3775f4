"""The audit record, and that no change or look at a picture escapes it."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

from sqlalchemy import event, select, text

from parkstill_server.alerts.log import log_alerts
from parkstill_server.api.guards import access_of
from parkstill_server.api.routes import alert_channels
from parkstill_server.finding.tables import searches
from parkstill_server.jobs import labelling
from parkstill_server.jobs.upkeep import run_upkeep
from parkstill_server.sites.tables import cameras, lots
from tests.core.scenes import LAYOUT, lot_jpeg
from tests.server.auth.people import PASSWORD, add_person, browser, call, routes_of, signed_in_as
from tests.server.conftest import ago, layout_of, locate, on_one_database, rows_of
from tests.server.spot_checks.conftest import Camera, PixelTeacher
from tests.servers import ADMIN_TOKEN, Api, bearer
from tests.stand_in_finder import StandInFinder

CAMERA, LOT = "/v1/cameras/{camera_id}", "/v1/lots/{lot_id}"
SHEET = {"rows": [{"row": 2, "cells": {"lot": "Pier", "camera": "Gate"}}], "timezone": "UTC"}
# Routes that are no GET and that write nothing, or whose entries have tests of their own.
MERGE = f"POST {CAMERA}/searches/{{search_id}}/merge"
STORE_NOTHING = {"POST /v1/layouts/convert", "POST /v1/imports/preview", MERGE}
TESTED_APART = {
    "POST /v1/bundle",  # Each call in it goes through its own route.
    "POST /v1/sign-in",
    "POST /v1/sign-in/key",
    "POST /v1/sign-in/provider/start",
    "POST /v1/sign-in/provider/finish",
    "DELETE /v1/sign-in",
}


@contextmanager
def commits_of(backend):
    """Gives a list that gets, for each transaction that writes, its writing statements."""
    commits, open_ones = [], {}

    def note(connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            open_ones.setdefault(connection, []).append(statement)

    def commit(connection):
        if connection in open_ones:
            commits.append(open_ones.pop(connection))

    listeners = {"before_cursor_execute": note, "commit": commit}
    for name, listener in listeners.items():
        event.listen(backend.database.engine, name, listener)
    yield commits
    for name, listener in listeners.items():
        event.remove(backend.database.engine, name, listener)


def sites_in(backend):
    """Gives the lot, the camera and the whole row of each lot and camera."""
    with backend.database.read() as connection:
        of_lots = {(row.id, None, str(row)) for row in connection.execute(select(lots))}
        living = connection.execute(select(cameras).where(cameras.c.deleted_at.is_(None)))
        return of_lots | {(row.lot_id, row.id, str(row)) for row in living}


def every_change(api, backend, work, monkeypatch):
    """Yields a good call of each route that is no GET, having prepared for it.

    Each is a route's name and its options. The lot and the camera are `x` unless they say so.
    """
    teacher = SimpleNamespace(for_camera=lambda: PixelTeacher().judge)
    monkeypatch.setattr(labelling, "load_teacher", lambda *_, **__: teacher)
    StandInFinder(monkeypatch, LAYOUT.spaces)
    jpeg, period = lot_jpeg([0]), {"start": "2025-03-01", "end": "2025-03-09"}

    yield f"PUT {LOT}", {"json": {"name": "X", "timezone": "UTC", "district": "Old"}}
    yield "PATCH /v1/districts", {"json": {"name": "Old", "new_name": "New"}}
    yield "POST /v1/cameras", {"json": {"id": "x", "lot": "x"}}
    yield f"PATCH {CAMERA}", {"json": {"days": 9}}
    yield f"POST {CAMERA}/proposal/restart", {}
    yield f"POST {CAMERA}/frames", {"content": jpeg, "params": {"captured_at": "2025-03-03T12:00"}}
    work("training")
    yield f"PUT {CAMERA}/proposal/ignored-areas", {"json": {"areas": []}}
    yield f"POST {CAMERA}/proposal/accept", {}
    yield f"POST {CAMERA}/searches", {"content": jpeg}
    work("training")
    with backend.database.read() as connection:
        search_id = connection.scalar(select(searches.c.id))
    yield MERGE, {"other": search_id, "json": {}}
    yield "POST /v1/layouts/convert", {"json": LAYOUT.model_dump()}
    yield f"PUT {CAMERA}/layout", {"json": LAYOUT.model_dump()}
    others = [f"PUT {CAMERA}/frames"] + [
        f"{method} {CAMERA}/frames/{end}"
        for method in ("POST", "PUT")
        for end in ("", "{name}.{suffix}")
    ]
    for hour, name in enumerate(others, 10):
        yield name, {"content": jpeg, "params": {"captured_at": f"2025-03-04T{hour}:00"}}
    work()
    correction = {"json": {"space_id": "A0", "status": "empty"}}
    yield f"PUT {CAMERA}/frames/{{frame_id}}/correction", correction
    yield f"POST {CAMERA}/retrain", {}
    yield f"POST {CAMERA}/retry", {}
    yield f"POST {CAMERA}/statuses", {"content": f"observed_at,space_id,status\n{ago()},A0,empty\n"}
    yield f"PUT {CAMERA}/health", {"json": {"faults": [{"code": "moved", "detail": "it moved"}]}}
    log_alerts(backend.database, to_webhook=False)
    yield "PUT /v1/alerts/{alert_id}/acknowledged", {"json": {}}
    yield f"PUT {CAMERA}/blackout", {"json": {"areas": [[[0, 0], [0.05, 0], [0, 0.05]]]}}
    yield f"POST {CAMERA}/frames/mask", {}
    yield f"DELETE {CAMERA}/frames", {"params": period}
    yield f"POST {CAMERA}/token", {}
    yield f"DELETE {CAMERA}/token", {}

    live, of_live = Camera(api, backend, "live", "x"), {"camera": "live"}
    yield f"PUT {CAMERA}/release", of_live | {"json": {"number": 1}}
    yield f"PUT {CAMERA}/spot-checks", of_live | {"json": {}}
    yield f"POST {CAMERA}/crops", of_live | {"json": live.sheet()}
    yield f"PUT {CAMERA}/spot-checks/{{check_id}}/mark", of_live | {"json": {"mark": "empty"}}
    yield f"DELETE {CAMERA}/spot-checks", of_live
    yield f"POST {CAMERA}/picture-request", of_live
    yield f"PUT {CAMERA}/picture", of_live | {"content": jpeg}
    yield f"POST {CAMERA}/reopen", of_live

    yield f"PATCH {LOT}/spaces", {"json": {"spaces": ["x:A0"], "kind": "accessible"}}
    yield f"POST {LOT}/shared", {"json": {"spaces": ["x:A0", "live:A0"]}}
    yield f"DELETE {LOT}/shared", {"params": {"space": "live:A0"}}
    yield f"POST {LOT}/closures", {"json": {"start": "2025-03-01"}}
    yield f"PATCH {LOT}/closures/{{closure_id}}", {"json": {}}
    yield f"PUT {LOT}/closures/{{closure_id}}", {"json": period | {"reason": None}}
    yield f"DELETE {LOT}/closures/{{closure_id}}", {}
    yield f"PUT {LOT}/published", {"json": {"published": True}}

    locate(api, "y")
    yield (
        f"POST {LOT}/counts",
        {"lot": "y", "content": "observed_at,occupied,capacity\n2025-03-03T12:00,1,9\n"},
    )
    yield f"DELETE {LOT}/counts", {"lot": "y", "params": period}
    yield f"POST {LOT}/counts/token", {"lot": "y"}
    yield f"DELETE {LOT}/counts/token", {"lot": "y"}
    yield f"PUT {CAMERA}/lot", {"json": {"lot": "y"}}
    yield f"DELETE {CAMERA}", of_live
    yield f"DELETE {LOT}", {"lot": "y", "params": {"with_cameras": True}}
    yield "POST /v1/imports/preview", {"json": SHEET}
    yield "POST /v1/imports", {"json": SHEET}
    yield "POST /v1/imports", {"json": SHEET | {"new_tokens": ["pier-gate"]}}
    assert api.get("audit", camera="pier-gate")[0]["details"]["changes"] == ["a new token"]

    monkeypatch.setattr(alert_channels, "address_of", lambda *_: None)
    monkeypatch.setattr(alert_channels, "notify", lambda *_: True)
    yield "PUT /v1/alert-channels/{channel_id}/lots", {"json": {"lots": ["x"]}}
    yield "POST /v1/alert-channels/{channel_id}/test", {}

    yield "POST /v1/readers", {"json": {"id": "1"}}
    yield "DELETE /v1/readers/{reader_id}", {}
    yield "POST /v1/accounts", {"json": {"id": "1", "role": "planner", "password": PASSWORD}}
    yield "PATCH /v1/accounts/{account_id}", {"json": {"role": "admin"}}
    yield "POST /v1/accounts/{account_id}/password", {}
    yield "DELETE /v1/accounts/{account_id}", {}
    yield "POST /v1/me/keys", {"json": {"id": "1"}}
    yield "DELETE /v1/me/keys/{key_id}", {}
    yield "PUT /v1/me/password", {"json": {"password": PASSWORD, "new_password": PASSWORD[::-1]}}


@on_one_database
def test_every_change_is_recorded_in_its_own_transaction(api, backend, work, monkeypatch):
    add_person(api, "boss", "admin")
    routes, tried, secrets = routes_of(api.http.app), set(), [PASSWORD, PASSWORD[::-1], ADMIN_TOKEN]
    signed_in = signed_in_as(api, "boss")
    headers = {
        **signed_in.headers,
        "authorization": "",
        "cookie": "=".join(*signed_in.cookies.items()),
    }
    for name, options in every_change(api, backend, work, monkeypatch):
        before, last_id = sites_in(backend), api.get("audit", limit=1)[0]["id"]
        with commits_of(backend) as commits:
            answer = call(api, name, headers, **options)
        assert answer.is_success, f"{name}: {answer.text}"
        tried.add(name)
        if name in STORE_NOTHING:
            assert commits == [], f"{name} writes, so it must be recorded"
            continue
        entries = [sum("INTO audit" in each for each in commit) for commit in commits]
        assert entries[:1] == [1] == [sum(entries)], f"{name} leaves no entry with its change"
        assert len(commits) == 1 or len(commits[0]) > 1, f"{name} is recorded before its change"
        added = [each for each in api.get("audit", limit=9) if each["id"] > last_id]
        changed = {row[:2] for row in before ^ sites_in(backend) if row[0]}
        found = {(each["lot"], camera) for each in added for camera in (None, each["camera"])}
        assert changed <= found, f"{name} is not found by all that it changed: use `act.reaches`"
        entry, path = added[0], answer.request.url.path
        assert (entry["who"], entry["kind"]) == ("boss", "change"), name
        assert entry["call"] == f"{answer.request.method} {path}"
        assert entry["what"] == routes[name].summary, f"give {name} a summary for the record"
        secrets += re.findall(r'"(?:token|password)":"([^"]+)"', answer.text)

    changing = {name for name in routes if not name.startswith("GET")}
    untried = changing - tried - TESTED_APART
    assert not untried, "add a good call of each to every_change"
    record = api.http.get("/v1/audit?format=csv").text
    assert len(secrets) > 8
    assert not [secret for secret in secrets if secret in record]
    assert {name for name in routes if "/audit" in name} == {"GET /v1/audit"}


def test_what_cannot_be_recorded_is_neither_done_nor_shown(api, backend):
    token = api.add_camera("cam", LAYOUT)
    assert api.post_frame("cam", lot_jpeg([0])).is_success
    with backend.database.write() as connection:
        connection.execute(text("ALTER TABLE audit RENAME TO away"))
    http = browser(api, raise_server_exceptions=False)
    http.headers.update(api.http.headers)
    assert http.delete("/v1/cameras/cam").is_server_error
    assert Api(http).post_report("cam", ago(seconds=1), {"A0": "empty"}).is_server_error
    assert api.counts()[1] == 0
    look = http.get("/v1/cameras/cam/frames/1/image")
    assert (look.is_server_error, b"JFIF" in look.content) == (True, False)
    assert api.post_report("cam", ago(seconds=1), {"A0": "empty"}, headers=bearer(token)).is_success


@on_one_database
def test_every_look_at_a_picture_is_recorded_with_which_it_was(api, backend, work, monkeypatch):
    teacher = SimpleNamespace(for_camera=lambda: PixelTeacher().judge)
    monkeypatch.setattr(labelling, "load_teacher", lambda *_, **__: teacher)
    api.add_camera("x", LAYOUT)
    api.post_frame("x", lot_jpeg([0]), "2026-03-02T12:00Z")
    work()
    live = Camera(api, backend, "live")
    live.turn_on()
    live.post()
    shown = []
    for name, route in routes_of(api.http.app).items():
        if "image/" in str(route.responses):
            assert "planner" not in access_of(route).roles, name
            params = {"space_id": "A0"} if "close-up" in name else {}
            camera = "live" if "spot-checks" in name else "x"
            earlier = params | {"captured_at": "2026-03-01T12:00:00Z"}  # One that had its id.
            assert call(api, name, {}, camera=camera, params=earlier).status_code == 404
            answer = call(api, name, {}, camera=camera, params=params)
            assert answer.headers["cache-control"] == "no-store", answer.text
            shown.insert(0, (f"GET {answer.request.url.raw_path.decode()}", camera))
    assert api.http.get("/v1/cameras/x/frames/99/image").status_code == 404
    looks = api.get("audit", kind="picture")
    assert [(look["call"], look["camera"]) for look in looks] == shown
    assert {look["details"]["captured_at"] for look in looks} == {"2026-03-02T12:00:00Z"}
    assert len(looks) >= 3


def test_the_record_is_searched_paged_exported_and_kept_for_its_time(api, backend, skip_ahead):
    token = api.add_camera("cam", layout_of("A"), lot="north")
    name = '=1+1 "Città" 100%'
    locate(api, "south", name)
    api.call("POST", "lots/south/closures", json={"reason": f"see rtsp://u:hunter2@cam {token}"})
    skip_ahead(days=2)
    add_person(api, "p")
    http = signed_in_as(api, "p")
    http.delete("/v1/sign-in")
    http.post("/v1/sign-in", json={"account": "hunter2", "password": "typed in the wrong order"})
    http.post("/v1/sign-in", json={"token": ADMIN_TOKEN})
    # None of these leaves an entry: a camera's own data, a refusal and a read.
    api.post_report("cam", ago(seconds=1), {"A": "empty"}, headers=bearer(token))
    assert api.post_report("cam", ago(seconds=1), {"Z": "empty"}).status_code == 422
    assert api.http.put("/v1/lots/north", json={"name": "N", "timezone": "UTC", "id": "x"}).is_error

    def found(**search):
        return [entry["what"] for entry in api.get("audit", **search)]

    recent = [(each["kind"], each["who"]) for each in api.get("audit", start=ago(days=-1))]
    assert recent == [
        ("sign_in", "admin token"),
        ("failed_sign_in", "someone unknown"),
        ("sign_out", "p"),
        ("sign_in", "p"),
        ("change", "admin token"),
    ]
    assert found(camera="cam") == ["Set a layout", "Add a camera"]
    assert found(lot="south", end=ago(days=-1)) == ["Close spaces", "Save a lot"]
    assert found(q="SAVE Città") == found(q="%") == ["Save a lot"]
    first = api.http.get("/v1/audit?limit=4")
    assert found(after=first.json()[-1]["id"]) == found()[4:]
    assert "next" in first.links
    table = api.http.get("/v1/audit?format=csv")
    assert [row["what"] for row in rows_of(table)] == found()
    assert ("hunter2" in table.text, token in table.text) == (False, False)

    skip_ahead(days=729)
    while run_upkeep(backend) < 60_000:
        pass
    assert len(found()) == len(recent)
