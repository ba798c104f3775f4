import json

import httpx2
import pytest
from fastapi.testclient import TestClient
from jsonschema import Draft202012Validator
from sqlalchemy import Engine, event

from parkstill_server.sites.layouts import LayoutCache
from tests.server.conftest import ago, layout_of, locate, on_one_database, report, rows_of
from tests.server.learning.test_onboarding import release
from tests.servers import bearer, running_server

FORMULA = '=HYPERLINK("http://x","<b>É</b>")'


@pytest.fixture(autouse=True)
def city(api):
    """Three lots, 0, 1112 and 2224 metres north of (45, 10). The nearest is full."""
    for n, (lot, status) in enumerate({"a": "occupied", "b": "empty", "c": "empty"}.items()):
        api.add_camera(f"cam-{lot}", layout_of("1", "=2"), lot=lot)
        locate(api, lot, FORMULA if lot == "a" else None, (45 + n / 100, 10))
        report(api, f"cam-{lot}", ago(minutes=1), **{"1": status, "=2": "occupied"})


def ids(rows):
    return [row["id"] for row in rows]


def events_in(answer):
    return (json.loads(line[5:]) for line in answer.iter_lines() if line.startswith("data:"))


def test_lots_near_a_point(api):
    def near(**query):
        found = api.get("near", latitude=45, longitude=10, **query)
        return [(lot["id"], lot["distance_m"]) for lot in found]

    api.call("PATCH", "lots/c/spaces", json={"spaces": ["cam-c:1"], "kind": "charging"})
    assert near() == [("b", 1112)]
    assert near(radius=3000, free=0, limit=2) == [("a", 0), ("b", 1112)]
    assert near(radius=3000, kind="charging") == [("c", 2224)]


def test_the_overview_has_trends_and_problems(api):
    report(api, "cam-b", ago(hours=5.6), **{"1": "occupied", "=2": "occupied"})
    api.call("POST", "lots/b/closures", json={"start": ago(hours=5.1), "end": ago(hours=4.9)})
    report(api, "cam-c", ago(hours=5.6), **{"1": "occupied", "=2": "occupied"})
    api.add_camera("new", lot="d")
    a, b, c, d = api.get("overview")
    assert (a["cameras"], a["occupied"], a["problems"]) == (1, 2, [])
    assert c["trend"] == [None] * 18 + [1] + [None] * 4 + [0.5]
    assert b["trend"] == [None] * 23 + [0.5]
    assert [bool(share) for share in c["trend_coverage"]] == [r is not None for r in c["trend"]]
    assert [problem["code"] for problem in d["problems"]] == ["needs_layout"]
    assert ids(api.get("overview", troubled=True, limit=1)) == ["d"]
    assert ids(api.get("overview", q="<B>é")) == ["a"]
    assert ids(api.get("overview", after="a", limit=2)) == ["b", "c"]


def test_a_first_count_of_the_city_takes_no_statement_for_each_lot(api, backend):
    def statements_with(lots):
        for lot in lots:
            api.add_camera(lot, layout_of("1"), lot=lot)
            api.call(
                "PATCH", f"lots/{lot}/spaces", json={"spaces": [f"{lot}:1"], "kind": "loading"}
            )
        backend.layouts = LayoutCache()
        statements.clear()
        api.get("occupancy")
        return len(statements)

    statements = []
    event.listen(Engine, "before_execute", note := lambda *call: statements.append(call))
    try:
        assert 0 < statements_with("d") == statements_with("efg")
    finally:
        event.remove(Engine, "before_execute", note)


def test_with_no_key_only_published_lots_are_seen(api):
    anyone = TestClient(api.http.app, base_url="http://testserver/v1")
    many = ["lots", "occupancy", "occupancy/lots", "near?latitude=45&longitude=10&radius=9999"]
    many += ["feeds/parkapi", "feeds/ngsi", "feeds/geojson", "events?seconds=0"]
    one = ["lots/{}", "events?seconds=0&lot={}", "feeds/geojson/{}", "feeds/cds/{}/events/status"]
    one += [f"lots/{{}}/{table}" for table in ("occupancy", "spaces", "history", "dwell")]

    def answers(paths, lot="", **options):
        return {anyone.get(path.format(lot), **options).status_code for path in paths}

    assert answers(many + one, "b") == {401}
    api.call("PUT", "lots/b/published", json={"published": True})
    locate(api, "b", at=(45.01, 10))  # Changing a lot leaves it published.
    assert answers(many + one, "b") == {200}
    assert answers(one, "a") == answers(one, "missing") == {401}
    assert anyone.get("lots/%00").status_code == 401
    assert answers(many + one, "b", headers=bearer("pks_wrong")) == {401}
    assert answers(["overview", "alerts", "lots/b/problems", "lots/b/closures"]) == {401}
    for path in many:
        text = anyone.get(path).text
        assert not any(mark in text for mark in ('"a"', '"c"', ':a"', ':c"')), path
    assert anyone.get("occupancy").json()["capacity"] == 2
    api.call("PUT", "lots/b/published", json={"published": False})
    assert answers(many + one, "b") == {401}


def test_a_stream_carries_what_another_process_stored(api, backend):
    settings = backend.settings
    url = settings.database_url.get_secret_value() if settings.database_url else ""
    with (
        running_server(settings.data_dir, "--no-jobs", database_url=url) as server,
        server.http.stream("GET", "/v1/events?lot=b&seconds=60") as stream,
    ):
        events = events_in(stream)
        assert next(events)["empty"] == 1
        assert next(events)["statuses"] == {"cam-b:1": "empty", "cam-b:=2": "occupied"}
        report(api, "cam-b", ago(seconds=1), **{"1": "occupied"})
        assert next(events)["empty"] == 0
        assert next(events)["statuses"] == {"cam-b:1": "occupied"}
        server.process.handle.terminate()
        server.process.handle.wait(8)  # An open stream must not use up the server's grace.


@on_one_database
@pytest.mark.parametrize("ending", ["revoke", "sign out"])
def test_an_open_stream_ends_with_its_key_or_sign_in(api, backend, ending):
    key = api.call("POST", "readers", json={"id": "planner"})["token"]
    with (
        running_server(backend.settings.data_dir, "--no-jobs") as server,
        httpx2.Client(base_url=f"{server.url}/v1") as reader,
    ):
        if ending == "revoke":
            reader.headers.update(bearer(key))
        else:
            csrf = reader.post("sign-in", json={"token": key}).json()["csrf_token"]
        with reader.stream("GET", "events?lot=b&seconds=4") as stream:
            events = events_in(stream)
            assert (next(events)["empty"], len(next(events)["statuses"])) == (1, 2)
            if ending == "revoke":
                api.call("DELETE", "readers/planner")
            else:
                reader.delete("sign-in", headers={"X-CSRF-Token": csrf}).raise_for_status()
            report(api, "cam-b", ago(seconds=1), **{"1": "occupied"})
            assert list(events) == []


@on_one_database
def test_every_table_fits_its_schema_and_exports_as_text(api, backend, work):
    api.add_camera("extra", layout_of("1"), lot="a")
    locate(api, "a", FORMULA, (45, 10))
    api.call("POST", "lots/a/shared", json={"cameras": ["cam-a", "extra"]})
    closure = {"start": "2025-01-01", "end": "2025-01-02", "reason": "@SUM(1)"}
    api.call("POST", "lots/a/closures", json=closure)
    api.call("PUT", "cameras/extra/health", json={"faults": [{"code": "moved", "detail": "+A1"}]})
    api.call("POST", "readers", json={"id": "planner"})
    api.call("POST", "accounts", json={"id": "ann", "name": "=Ann", "role": "planner"})
    api.add_camera("cam", layout_of("1"))
    rules = {"district": "=North", "time_limit_minutes": 1}
    api.call("PUT", "lots/lot", json=api.get("lots/lot") | rules)
    for minutes in (5, 1):
        report(api, "cam", ago(minutes=minutes), **{"1": "occupied"})
    release(backend, b"model")
    work()
    described = api.http.get("/openapi.json").json()
    cells = set()
    for path, methods in described["paths"].items():
        route = methods.get("get", {})
        names = {parameter["name"] for parameter in route.get("parameters", [])}
        if "format" not in names or path == "/v1/study":  # A study's other format is XLSX.
            continue
        url = path.format(lot_id="a", camera_id="cam")
        query = {"latitude": 45, "longitude": 10, "free": 0} if "latitude" in names else {}
        schema = route["responses"]["200"]["content"]["application/json"]["schema"]
        Draft202012Validator(described | schema).validate(api.http.get(url, params=query).json())
        rows = rows_of(api.http.get(url, params=query | {"format": "csv"}))
        assert rows or path.endswith("/forecast"), path  # That one needs a week of history.
        cells |= {cell for row in rows for cell in row.values()}
    assert {f"'{FORMULA}", "'=2", "'@SUM(1)", "'+A1"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+"))]
    assert len(rows_of(api.http.get("/v1/occupancy/lots?format=csv&limit=1"))) == 4
    assert rows_of(api.http.get("/v1/readers?format=csv"))[0]["id"] == "planner"
    assert rows_of(api.http.get("/v1/cameras/cam/releases?format=csv"))[0]["current"] == "true"


@on_one_database
def test_the_examples_fit_their_schemas(api):
    described = api.http.get("/openapi.json").json()
    schemas = described["components"]["schemas"]
    assert all("examples" in schemas[name] for name in ("History", "Session", "Peaks", "Dwell"))
    for schema in schemas.values():
        for example in schema.get("examples", []):
            Draft202012Validator({"components": described["components"]} | schema).validate(example)
