"""Each feed against its standard's own schemas."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
import yaml
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from parkstill_server.api.routes import feeds as routes
from tests.server.conftest import ago, layout_of, locate, on_one_database, report, rows_of

pytestmark = on_one_database
COMMON = "https://smart-data-models.github.io/data-models/common-schema.json"
ODD = "posto è/1"


@pytest.fixture
def validator(data):
    standards = data.parent / "standards"

    def read(uri):
        common = standards / "fiware/common-schema.json"
        path = common if uri == COMMON else Path(unquote(urlparse(uri).path))
        parse = json.loads if path.suffix == ".json" else yaml.safe_load
        return DRAFT202012.create_resource(parse(path.read_text()))

    def of(file, pointer=""):
        uri = (standards / file).as_uri()
        return Draft202012Validator(
            {"$ref": f"{uri}#{pointer}"},
            registry=Registry(retrieve=read),
            format_checker=Draft202012Validator.FORMAT_CHECKER,
        )

    return of


@pytest.fixture(autouse=True)
def city(api):
    for lot in ("open", "shut", "silent", "unplaced"):
        api.add_camera(lot, layout_of("A", "B", "C", ODD), lot=lot)
        if lot != "unplaced":
            locate(api, lot, timezone="Europe/Rome")
        if lot != "silent":
            report(api, lot, ago(minutes=30), A="empty", B="empty", C="empty")
    api.call("PUT", "lots/bare", json={"name": "No camera", "timezone": "UTC"})
    locate(api, "bare")
    report(api, "open", ago(minutes=20), A="occupied")
    api.call("POST", "lots/open/closures", json={"spaces": ["open:C"]})
    api.call("POST", "lots/shut/closures", json={})


def test_parkapi(api, validator):
    feed, schema = api.get("feeds/parkapi"), validator("parkapi-v1/city_schema.json")
    schema.validate(feed)
    assert not schema.is_valid(feed | {"last_updated": "today"})
    assert {lot["id"]: (lot["state"], lot["free"], lot["total"]) for lot in feed["lots"]} == {
        "bare": ("nodata", 0, 0),
        "open": ("open", 1, 4),
        "shut": ("closed", 0, 4),
        "silent": ("nodata", 0, 4),
        "unplaced": ("open", 3, 4),
    }


def test_the_parkendd_apps_find_the_city_from_the_index(api):
    index = api.get("feeds/parkendd/")
    [(city_id, city)] = index["cities"].items()
    assert (index["api_version"], city["name"]) == ("1.0", "Parkstill")
    assert city["coords"] == pytest.approx({"lat": 43.72, "lng": 10.42})
    found, standard = api.get(f"feeds/parkendd/{city_id}"), api.get("feeds/parkapi")
    assert found["lots"] == standard["lots"]
    assert f"{found['last_updated']}Z" == standard["last_updated"]


def test_fiware(api, validator):
    schemas = {k: validator(f"fiware/{k}/schema.json") for k in ("ParkingSpot", "OffStreetParking")}
    entities = api.get("feeds/ngsi")
    for entity in entities:
        schemas[entity["type"]].validate(entity)
    assert not schemas["ParkingSpot"].is_valid(entities[2] | {"id": "a space"})
    site, *spots = (entity for entity in entities if ":open" in entity["id"])
    assert (site["availableSpotNumber"], site["outOfServiceSlotNumber"]) == (1, 1)
    assert [spot["status"] for spot in spots] == ["occupied", "free", "closed", "unknown"]
    assert {spot["refParkingSite"] for spot in spots} == {site["id"]}
    sites = api.get("feeds/ngsi", type="OffStreetParking", options="keyValues")
    assert [each.get("availableSpotNumber") for each in sites] == [None, 1, 0, None]

    api.set_layout("open", layout_of(ODD, "C", "B", "A"))
    assert {each["id"] for each in api.get("feeds/ngsi")} == {each["id"] for each in entities}


def test_fiware_comes_in_pages(api, monkeypatch):
    whole = api.get("feeds/ngsi")
    monkeypatch.setattr(routes, "_LOTS_WITH_SPOTS", 3)
    first = api.http.get("/v1/feeds/ngsi")
    assert (
        first.json() + api.http.get(f"/v1/feeds/ngsi{first.links['next']['url']}").json() == whole
    )


def test_geojson(api):
    lots = {each["id"]: each for each in api.get("feeds/geojson")["features"]}
    assert lots["open"]["geometry"] == {"type": "Point", "coordinates": [10.42, 43.72]}
    assert (lots["open"]["properties"]["empty"], lots["unplaced"]["geometry"]) == (1, None)
    spaces = api.get("feeds/geojson/shut")["features"]
    assert [space["properties"]["status"] for space in spaces] == ["closed"] * 4


def cds_answer(path):
    return f"/paths/~1events~1{path}/get/responses/200/content/application~1json/schema"


def typed(row):
    """A CSV row as the object that the schema describes."""

    def value(name, cell):
        is_number = name.startswith(("event_time", "event_location", "hour", "value"))
        return json.loads(cell) if is_number else [cell] if name == "curb_area_ids" else cell

    return {name: value(name, cell) for name, cell in row.items() if cell}


def test_cds_events_and_status(api, validator):
    for path in ("events", "status"):
        answer = api.get(f"feeds/cds/open/events/{path}")
        schema = validator("cds-1.1/APIs/Events API.yaml", cds_answer(path))
        schema.validate(answer)
        answer["data"][path][0]["data_source_device_id"] = "open"
        with pytest.raises(ValidationError, match="uuid"):
            schema.validate(answer)
    assert (
        api.get("feeds/cds/open/events/events")["data"]["events"][0]["event_type"] == "park_start"
    )
    (silent,) = api.get("feeds/cds/silent/events/status")["data"]["status"]
    assert silent["sensor_status_is_online"] is False


def test_cds_metrics_agree_with_its_events(api, validator):
    start = datetime(2025, 5, 1, 8, tzinfo=UTC)
    for minute, a, b in [
        (0, "empty", "empty"),
        (15, "occupied", "empty"),
        (45, "empty", "occupied"),
    ]:
        report(api, "silent", start + timedelta(minutes=minute), A=a, B=b, C="empty")
    span = {"start_time": int(start.timestamp()) * 1000}
    span["end_time"] = span["start_time"] + 3 * 3_600_000
    tables = {}
    for name in ("session", "aggregate"):
        answer = api.http.get(f"/v1/feeds/cds/silent/metrics/{name}s", params=span)
        assert answer.headers["content-type"] == "application/vnd.cds+csv;version=1.1"
        tables[name] = [typed(row) for row in rows_of(answer)]
        for row in tables[name]:
            validator(f"cds-1.1/Shared Data Models/{name}.yaml").validate(row)

    def events(hour):
        answer = api.get("feeds/cds/silent/events/events", event_time=f"2025-05-01T{hour}")
        return {event["event_id"]: event["event_type"] for event in answer["data"]["events"]}

    whole, cut = tables["session"]
    assert [events("08")[whole[f"event_id_{end}"]] for end in ("start", "end")] == [
        "park_start",
        "park_end",
    ]
    assert "event_time_end" not in cut
    assert list(events("10").values()) == ["comms_lost"] * 3
    values = {(row["hour"], row["metric_type"]): row["value"] for row in tables["aggregate"]}
    metrics = ("total_sessions", "turnover", "average_dwell_time", "occupancy_percent")
    assert [values[10, metric] for metric in metrics] == [2, 2, 30, 25]
    assert [values[12, metric] for metric in metrics] == [-1] * 4


def test_cds_filters_keep_to_their_place(api):
    api.add_camera("second", layout_of("Z"), lot="open")
    report(api, "open", ago(minutes=25), B="unknown")

    def events(path="events", **query):
        return api.get(f"feeds/cds/open/events/{path}", **query)["data"][path]

    def metrics(path, kind, place, **query):
        query |= {"curb_place_type": kind, "curb_place_id": place}
        return rows_of(api.http.get(f"/v1/feeds/cds/open/metrics/{path}", params=query))

    arrival, other = events()
    [area], space = arrival["curb_area_ids"], arrival["curb_space_id"]
    assert events(curb_space_id=space) == [arrival]
    assert events(curb_area_id=area) == events()
    assert events(curb_area_id=space) == events(curb_zone_id=area) == []
    assert (len(events("status")), len(events("status", curb_space_id=space))) == (2, 1)

    places = [("area", area), ("space", space), ("space", other["curb_space_id"]), ("zone", area)]
    assert [len(metrics("sessions", *place)) for place in places] == [1, 1, 0, 0]
    span = {"start_time": arrival["event_time"], "end_time": arrival["event_time"] + 1}
    span["metric_type"] = "occupancy_percent"
    [row] = metrics("aggregates", "space", space, **span)
    assert (row["curb_place_type"], row["curb_place_id"], row["value"]) == ("space", space, "100")
    assert metrics("aggregates", "space", area, **span) == []
    half = api.http.get("/v1/feeds/cds/open/metrics/sessions", params={"curb_place_id": space})
    assert (half.status_code, "curb_place_type" in half.text) == (422, True)
