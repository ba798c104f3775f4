"""Every route over HTTP, for `server.py`."""

from functools import partial

from benchmarks.sites import (
    CAMERA,
    CROP,
    CROP_LAYOUT,
    LOT,
    PASSWORD,
    grid_layout,
    picture,
    sheet_rows,
)
from benchmarks.timing import Timing, milliseconds, repeated, require_all
from parkstill_core.wire.crops import CropSheet, Purpose
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_server.auth.sign_ins import CSRF_HEADER
from parkstill_server.base import clock
from tests.servers import bearer

RUNS = 3
# These wait for another server.
NOT_TIMED = [
    "POST /v1/alert-channels/{channel_id}/test",
    *(f"POST /v1/sign-in/provider/{step}" for step in ("start", "finish")),
]
OF_LOT, OF_CAMERA = "/v1/lots/{lot_id}", "/v1/cameras/{camera_id}"
_NEAR = "near?latitude=45.4&longitude=9.1"
READS = [
    # First, while the process has read no layout.
    *(f"/v1/{path}" for path in ("occupancy", "occupancy/lots", "occupancy/lots?format=csv")),
    *(f"/v1/{path}" for path in ("lots", "overview", "overview?troubled=true", _NEAR)),
    *(f"/v1/{path}" for path in (f"{_NEAR}&radius=100000&kind=accessible", "events?seconds=0")),
    *(f"/v1/{path}" for path in ("alerts", "cameras", "readers", "sign-in")),
    *(f"/v1/feeds/{path}" for path in ("parkapi", "geojson", "geojson/{lot_id}", "ngsi")),
    *(f"/v1/feeds/{path}" for path in ("drivers", "datex2/table", "datex2/status")),
    *(f"{OF_LOT}/{table}" for table in ("forecast", "addresses")),
    *(f"/v1/feeds/parkendd/{path}" for path in ("", "city")),
    *(f"/v1/feeds/cds/{{lot_id}}/events/{table}" for table in ("events", "status")),
    *(f"/v1/feeds/cds/{{lot_id}}/metrics/{table}" for table in ("sessions", "aggregates")),
    "/v1/districts",
    # `benchmarks.study` times these for a whole city.
    *(f"/v1/area/{name}?lot={{lot_id}}" for name in ("history", "week", "peaks", "stays")),
    *(f"/v1/{path}?lot={{lot_id}}" for path in ("area/overstays", "study")),
    OF_LOT,
    *(f"{OF_LOT}/{table}" for table in ("occupancy", "spaces", "kinds", "plan", "problems")),
    *(f"{OF_LOT}/{table}" for table in ("closures", "shared", "history", "week", "peaks")),
    *(f"{OF_LOT}/{table}?start={{a_year_ago}}" for table in ("history", "week", "peaks")),
    *(f"{OF_LOT}/{table}" for table in ("sessions", "sessions?format=csv", "dwell")),
    *(f"{OF_LOT}/{table}?start={{a_month_ago}}" for table in ("sessions", "dwell")),
    *(f"{owner}/accuracy" for owner in ("/v1", OF_LOT, OF_CAMERA)),
    *(f"{owner}/spot-checks" for owner in ("/v1", OF_CAMERA)),
    OF_CAMERA,
    *(f"{OF_CAMERA}/{path}" for path in ("assignment", "layout", "model", "releases")),
    *(f"{OF_CAMERA}/{path}" for path in ("frames/latest", "labels/latest", "labels/least-certain")),
    *(f"{OF_CAMERA}/frames/{{frame_id}}/{path}" for path in ("image", "close-up?space_id=7")),
    *(f"{OF_CAMERA}/{path}" for path in ("waiting", "privacy", "closures", "layout/view")),
    *(f"{OF_CAMERA}/spot-checks/{{check_id}}/image", f"{OF_LOT}/unchecked-cameras"),
    *(f"/v1/cameras?{query}" for query in ("problem=any", "order=name&q=citta")),
    *(f"/v1/{path}" for path in ("problems", "alerts?open=true", "alert-channels")),
    *(f"/v1/{path}" for path in ("accounts", "sign-in/methods", "imports/columns", "audit")),
    *(f"/v1/audit?{query}" for query in ("lot=lot-0007", "kind=sign_in", "q=in+no+entry")),
    "/v1/audit?camera=cam-0007&format=csv",
    *(f"/v1/area/{name}" for name in ("overstays", "history")),
    *("/healthz", "/readyz", "/metrics"),
]


class Stopwatch:
    def __init__(self, server):
        self._server, self.timings = server, {}
        self._values = {"lot_id": LOT, "camera_id": CAMERA, "frame_id": 1, "check_id": 2}
        self._values |= {"search_id": 1, "alert_id": 2, "channel_id": "desk"}
        for name, days in (("a_month_ago", 30), ("a_year_ago", 365)):
            self._values[name] = f"{clock.moment(clock.now() - days * clock.DAY):%Y-%m-%dT%H:00Z}"

    def time(self, route, ids=None, before=None, note="", once=False, **bodies):
        """`ids`, `before` and a body may depend on the run's number. `before` is not timed."""

        def measure(n):
            if before:
                before(n)
            method, path = route.format_map(self._values | (ids(n) if ids else {})).split()
            options = {name: body(n) if callable(body) else body for name, body in bodies.items()}
            request = self._server.http.build_request(method, path, **options)
            return milliseconds(self._send, request)

        timing = Timing(*[measure(0)] * 2) if once else repeated(measure, RUNS)
        self.timings[f"{route} {note}".strip()] = timing

    def _send(self, request):
        answer = self._server.http.send(request)
        assert answer.is_success, f"{request.url}: {answer.text}"


def numbered(name, prefix):
    return lambda n: {name: f"{prefix}-{n}"}


def time_what_cameras_send(time, server, scale):
    frame, space_ids = picture(scale), grid_layout(100 * scale).space_ids

    def statuses(count, age, n):
        """Every space, a minute apart. Each run states something new."""
        last, same = clock.now() - age, dict.fromkeys(space_ids, list(Status)[n % 2])
        times = range(last, last - count * clock.MINUTE, -clock.MINUTE)
        return write_reports(Report(clock.moment(at), same) for at in times)

    def crops(n):
        sheet = CropSheet(
            purpose=Purpose.CHECK,
            taken_at=clock.moment(clock.now() - (40 + n) * clock.DAY),
            model_sha256=server.get(f"cameras/{CAMERA}/assignment")["model_sha256"],
            layout=CROP_LAYOUT,
            statuses=[Status.EMPTY],
            image=CROP,
        )
        return sheet.model_dump(mode="json")

    def ask_for_picture(_):
        server.call("POST", f"cameras/{CAMERA}/picture-request")

    for method in ("POST", "PUT"):
        time(f"{method} {OF_CAMERA}/frames", content=frame)
    time(f"POST {OF_CAMERA}/picture-request")
    time(f"PUT {OF_CAMERA}/picture", before=ask_for_picture, content=frame)
    time(f"POST {OF_CAMERA}/crops", json=crops)
    time(f"PUT {OF_CAMERA}/health", json={"faults": [{"code": "blind", "detail": "dark"}]})
    route = f"POST {OF_CAMERA}/statuses"
    time(route, content=partial(statuses, 1, 0))
    time(route, note="(an hour of them, a week late)", content=partial(statuses, 60, 7 * clock.DAY))
    token = server.call("POST", f"cameras/{CAMERA}/token")["token"]
    polls = [{"id": CAMERA, "token": token, "calls": [{"name": "assignment"}]}] * 6 * scale
    time("POST /v1/bundle", json={"cameras": polls})


def time_keeping_cameras(time, server, scale):
    def roll_back(_):
        server.call("PUT", f"cameras/{CAMERA}/release", json={"number": 1})

    def sheet(n):
        return {"rows": [{"row": 2, "cells": row} for row in sheet_rows(f"Call {n}", scale)]}

    layout, new = grid_layout(100 * scale), numbered("camera_id", "new")
    time("POST /v1/imports/preview", json=sheet)
    time("POST /v1/imports", json=sheet)
    time("POST /v1/layouts/convert", content=layout.model_dump_json())
    time("POST /v1/cameras", json=lambda n: {"id": f"new-{n}", "lot": LOT})
    time(f"PUT {OF_CAMERA}/layout", new, json=layout.model_dump())
    time(f"PATCH {OF_CAMERA}", json={"days": 9})
    correction = {"space_id": "7", "status": "empty"}
    time(f"PUT {OF_CAMERA}/frames/{{frame_id}}/correction", json=correction)
    time(f"PUT {OF_CAMERA}/spot-checks/{{check_id}}/mark", json={"mark": "empty"})
    time(f"PUT {OF_CAMERA}/spot-checks", json={})
    time(f"POST {OF_CAMERA}/retrain", before=roll_back)
    time(f"PUT {OF_CAMERA}/release", json={"number": 2})
    for route in ("POST {}/retry", "POST {}/reopen", "POST {}/token", "DELETE {}/token"):
        time(route.format(OF_CAMERA))
    time(f"DELETE {OF_CAMERA}/spot-checks")
    time(f"POST {OF_LOT}/shared", json=lambda n: {"cameras": [CAMERA, f"new-{n}"]})
    time(f"DELETE {OF_LOT}/shared", params=lambda n: {"space": f"{CAMERA}:{n + 1}"})


def time_finding(time, scale):
    found, search = numbered("camera_id", "found"), f"{OF_CAMERA}/searches/{{search_id}}"
    drawn = {"layout": grid_layout(90 * scale).model_dump()}
    time(f"GET {OF_CAMERA}/proposal", found)
    time(f"GET {search}", found)
    time(f"POST {search}/merge", found, json=drawn)
    time(f"POST {search}/merge", found, note="(moved)", json=drawn | {"moved": True})
    time(f"POST {OF_CAMERA}/searches", found, content=picture(scale))
    corner = [[0, 0], [0.1, 0], [0, 0.1]]
    time(f"PUT {OF_CAMERA}/proposal/ignored-areas", found, json={"areas": [corner]})
    time(f"POST {OF_CAMERA}/proposal/accept", found)
    time(f"POST {OF_CAMERA}/proposal/restart", lambda _: {"camera_id": "found-4"})
    time(f"POST {OF_CAMERA}/frames/mask")
    time(f"PUT {OF_CAMERA}/blackout", json=lambda n: {"areas": [[*corner, [0, n / 100]]]})


def time_keeping_lots(time, server, scale):
    half, closure = [f"{CAMERA}:{n + 1}" for n in range(50 * scale)], "closures/{closure_id}"
    time(f"PUT {OF_LOT}", json={"name": "Station square", "timezone": "Europe/Rome"})
    time(f"PUT {OF_LOT}/published", json={"published": False})
    time(f"PATCH {OF_LOT}/spaces", json={"spaces": half, "kind": "charging"})
    time(f"POST {OF_LOT}/closures", json={"spaces": half, "start": "2020-01-01"})
    added = [{"closure_id": each["id"]} for each in server.get(f"lots/{LOT}/closures")[1:]]
    time(f"PUT {OF_LOT}/{closure}", added.__getitem__, json={"start": "2020-01-02"})
    time(f"PATCH {OF_LOT}/{closure}", added.__getitem__, json={})
    time(f"DELETE {OF_LOT}/{closure}", added.__getitem__)
    time("PUT /v1/alerts/{alert_id}/acknowledged", json={})
    time("PUT /v1/alert-channels/{channel_id}/lots", json={"lots": [LOT]})


def time_counts(time, server):
    """`benchmarks.study` times a large import."""
    details = {"name": "Garage", "timezone": "Europe/Rome", "district": "Centre"}
    server.call("PUT", "lots/garage", json=details)
    garage, day = (lambda _: {"lot_id": "garage"}), {"start": "2026-01-01", "end": "2026-01-02"}
    body = "observed_at,occupied,capacity\n2026-01-01T09:00,{},400".format
    time(f"POST {OF_LOT}/counts", garage, content=body)
    time(f"DELETE {OF_LOT}/counts", garage, params=day)
    time(f"POST {OF_LOT}/counts/token", garage)
    time(f"DELETE {OF_LOT}/counts/token", garage)
    time("PATCH /v1/districts", json={"name": "Centre", "new_name": "centre"})


def time_access(time, server):
    def person(n):
        return {"account": f"person-{n + 2}", "password": PASSWORD}

    def key(n):
        return bearer(server.call("POST", "sign-in/key", json=person(n))["token"])

    def cookie(n):
        token = server.call("POST", "sign-in", json=person(n))["csrf_token"]
        return {"Authorization": "", CSRF_HEADER: token}

    new = numbered("account_id", "new")
    time("POST /v1/readers", json=numbered("id", "new"))
    time("DELETE /v1/readers/{reader_id}", numbered("reader_id", "new"))
    time("POST /v1/accounts", json=lambda n: {"id": f"new-{n}", "role": "planner"})
    time("PATCH /v1/accounts/{account_id}", new, json={"role": "operator"})
    time("POST /v1/accounts/{account_id}/password", new)
    time("DELETE /v1/accounts/{account_id}", new)
    time("POST /v1/sign-in/key", json=person)
    time("POST /v1/sign-in", json=person)
    time("GET /v1/me", headers=key(0))
    time("GET /v1/me/keys", headers=key(0))
    time("POST /v1/me/keys", headers=(own := cookie(0)), json=numbered("id", "new"))
    time("DELETE /v1/me/keys/{key_id}", numbered("key_id", "new"), headers=own)
    change = {"password": PASSWORD, "new_password": "another long password"}
    time("PUT /v1/me/password", headers=key, json=change)
    time("DELETE /v1/sign-in")


def time_removing(time):
    """The lot that grows goes last, with its year of history and what is left of its frames."""

    def day(n):
        start = clock.now() - (7 - n) * clock.DAY
        return {"start": start // clock.SECOND, "end": (start + clock.DAY) // clock.SECOND}

    def move(n):
        return {"lot": ("lot-0003", LOT)[n % 2], "with_history": True}

    time(f"DELETE {OF_CAMERA}/frames", note="(a day)", params=day)
    time(f"DELETE {OF_CAMERA}", numbered("camera_id", "new"))
    time(f"PUT {OF_CAMERA}/lot", note="(with its year)", json=move)
    time(f"DELETE {OF_LOT}?with_cameras=true", once=True)


def time_reads(server, _scale):
    watch = Stopwatch(server)
    for path in READS:
        watch.time(f"GET {path}")
    return watch.timings


def time_changes(server, scale):
    watch = Stopwatch(server)
    time_what_cameras_send(watch.time, server, scale)
    time_keeping_cameras(watch.time, server, scale)
    time_finding(watch.time, scale)
    time_keeping_lots(watch.time, server, scale)
    time_counts(watch.time, server)
    time_access(watch.time, server)
    time_removing(watch.time)
    paths = server.http.get("/openapi.json").json()["paths"]
    timed = [*watch.timings, *(f"GET {path}" for path in READS), *NOT_TIMED]
    require_all(
        (f"{method.upper()} {path}" for path in paths for method in paths[path]),
        (name.partition(" (")[0].partition("?")[0] for name in timed),
    )
    return watch.timings
