"""Times every route over HTTP, on a simulated city and on one of ten times the size.

python -m benchmarks.routes [--postgresql]

It fails if a route in the OpenAPI description is not timed, if a query takes over 300 ms, or if
an export, a month's dwell times or a change takes over a second.
"""

import argparse
import os
import re
from contextlib import ExitStack
from functools import partial

from benchmarks.sites import CAMERA, LOT, SCALES, grid_layout, picture, running_site
from benchmarks.timing import milliseconds, print_scales, repeated, require_all, require_within
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_server.base import clock
from tests.servers import ADMIN_TOKEN
from tests.services import running_postgres

QUERY_LIMIT_MS, LIMIT_MS = 300, 1000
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
    *("/healthz", "/readyz", "/metrics"),
]


class Stopwatch:
    def __init__(self, server):
        self._server, self.timings = server, {}
        self._values = {"lot_id": LOT, "camera_id": CAMERA, "frame_id": 1}
        for name, days in (("a_month_ago", 30), ("a_year_ago", 365)):
            self._values[name] = f"{clock.moment(clock.now() - days * clock.DAY):%Y-%m-%dT%H:00Z}"

    def time(self, route, ids=None, before=None, note="", **bodies):
        """`ids`, `before` and a body may depend on the run's number. `before` is not timed."""

        def measure(n):
            if before:
                before(n)
            method, path = route.format_map(self._values | (ids(n) if ids else {})).split()
            options = {name: body(n) if callable(body) else body for name, body in bodies.items()}
            return milliseconds(
                self._send, self._server.http.build_request(method, path, **options)
            )

        self.timings[f"{route} {note}".strip()] = repeated(measure)

    def _send(self, request):
        answer = self._server.http.send(request)
        assert answer.is_success, f"{request.url}: {answer.text}"


def time_what_cameras_send(time, scale):
    time(f"POST {OF_CAMERA}/frames", content=picture(scale))
    time(f"PUT {OF_CAMERA}/health", json={"faults": [{"code": "blind", "detail": "dark"}]})
    space_ids = grid_layout(100 * scale).space_ids

    def statuses(count, age, n):
        """Every space, a minute apart. Each run states something new."""
        last, same = clock.now() - age, dict.fromkeys(space_ids, list(Status)[n % 2])
        times = range(last, last - count * clock.MINUTE, -clock.MINUTE)
        return write_reports(Report(clock.moment(at), same) for at in times)

    route = f"POST {OF_CAMERA}/statuses"
    time(route, content=partial(statuses, 1, 0))
    time(route, note="(an hour of them, a week late)", content=partial(statuses, 60, 7 * clock.DAY))
    polls = [{"id": CAMERA, "token": ADMIN_TOKEN, "calls": [{"name": "assignment"}]}] * 16
    time("POST /v1/bundle", json={"cameras": polls})


def time_keeping_cameras(time, server, scale):
    def new(n):
        return {"camera_id": f"new-{n}"}

    def roll_back(_):
        server.call("PUT", f"cameras/{CAMERA}/release", json={"number": 1})

    def store_a_week(n):
        """One upload, and links to its file."""
        server.post_frame(f"new-{n}", picture(1)).raise_for_status()
        file = max(server.process.log.parent.glob("store/*/*/frames/*/*"), key=os.path.getmtime)
        for number in range(2016 * scale):
            file.with_name(str(number)).hardlink_to(file)

    layout = grid_layout(100 * scale)
    time("POST /v1/layouts/convert", content=layout.model_dump_json())
    time("POST /v1/cameras", json=lambda n: {"id": f"new-{n}", "lot": LOT})
    time(f"PUT {OF_CAMERA}/layout", new, json=layout.model_dump())
    time(f"PATCH {OF_CAMERA}", json={"days": 9})
    time(
        f"PUT {OF_CAMERA}/frames/{{frame_id}}/correction", json={"space_id": "7", "status": "empty"}
    )
    time(f"POST {OF_CAMERA}/retrain", before=roll_back)
    time(f"PUT {OF_CAMERA}/release", json={"number": 2})
    for route in ("POST {}/retry", "POST {}/reopen", "POST {}/token", "DELETE {}/token"):
        time(route.format(OF_CAMERA))
    time(f"POST {OF_LOT}/shared", json=lambda n: {"cameras": [CAMERA, f"new-{n}"]})
    time(f"DELETE {OF_LOT}/shared", params=lambda n: {"space": f"{CAMERA}:{n + 1}"})
    time(f"DELETE {OF_CAMERA}", new, before=store_a_week)


def time_keeping_lots(time, server, scale):
    half = [f"{CAMERA}:{n + 1}" for n in range(50 * scale)]
    time(f"PUT {OF_LOT}", json={"name": "Station square", "timezone": "Europe/Rome"})
    time(f"PUT {OF_LOT}/published", json={"published": True})
    time(f"PATCH {OF_LOT}/spaces", json={"spaces": half, "kind": "charging"})
    time(f"POST {OF_LOT}/closures", json={"spaces": half, "start": "2020-01-01"})
    added = [{"closure_id": each["id"]} for each in server.get(f"lots/{LOT}/closures")[1:]]
    time(f"PATCH {OF_LOT}/closures/{{closure_id}}", added.__getitem__, json={})
    time(f"DELETE {OF_LOT}/closures/{{closure_id}}", added.__getitem__)


def time_counts(time, server):
    details = {"name": "Garage", "timezone": "Europe/Rome", "district": "Centre"}
    server.call("PUT", "lots/garage", json=details)
    garage, day = (lambda _: {"lot_id": "garage"}), {"start": "2026-01-01", "end": "2026-01-02"}
    body = "observed_at,occupied,capacity\n2026-01-01T09:00,{},400".format
    time(f"POST {OF_LOT}/counts", garage, content=body)
    time(f"DELETE {OF_LOT}/counts", garage, params=day)
    time(f"POST {OF_LOT}/counts/token", garage)
    time(f"DELETE {OF_LOT}/counts/token", garage)
    time("PATCH /v1/districts", json={"name": "Centre", "new_name": "centre"})


def time_keeping_keys(time):
    time("POST /v1/readers", json=lambda n: {"id": f"new-{n}"})
    time("DELETE /v1/readers/{reader_id}", lambda n: {"reader_id": f"new-{n}"})
    time("POST /v1/sign-in", json={"token": ADMIN_TOKEN})
    time("DELETE /v1/sign-in")


def time_site(scale, database_url):
    with running_site(scale, database_url) as server:
        watch = Stopwatch(server)
        for path in READS:
            watch.time(f"GET {path}")
        time_what_cameras_send(watch.time, scale)
        time_keeping_cameras(watch.time, server, scale)
        time_keeping_lots(watch.time, server, scale)
        time_counts(watch.time, server)
        time_keeping_keys(watch.time)
        paths = server.http.get("/openapi.json").json()["paths"]
    routes = (f"{method.upper()} {path}" for path in paths for method in paths[path])
    require_all(routes, (name.partition("?")[0] for name in watch.timings))
    return watch.timings


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    with ExitStack() as stack:
        postgres = parser.parse_args().postgresql and stack.enter_context(running_postgres(True))
        small, large = (time_site(n, postgres.new_database() if postgres else "") for n in SCALES)
    print_scales("Call", small, large)
    require_within(LIMIT_MS, large)
    queries = (name for name in large if re.match(r"GET (?!.*(format=csv|datex2|dwell\?))", name))
    require_within(QUERY_LIMIT_MS, {name: large[name] for name in queries})


if __name__ == "__main__":
    main()
