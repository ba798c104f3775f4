"""DATEX II against its schemas, and what every feed says of counts, streets, hours and kinds."""

import pytest
from lxml import etree

from tests.server.conftest import ago, layout_of, on_one_database, post_counts, report

pytestmark = on_one_database
AWKWARD = "Café <&> \uffff"


@pytest.fixture(autouse=True)
def city(api):
    def describe(lot, **details):
        place = {"timezone": "Europe/Rome", "latitude": 43.72, "longitude": 10.42}
        api.call("PUT", f"lots/{lot}", json={"name": lot} | place | details)

    api.add_camera("cam", layout_of(*"ABCDE"), lot="street")
    describe("street", placement="on_street", address="Via Roma", district="Centre", name=AWKWARD)
    describe("street", name=AWKWARD, time_limit_minutes=120, charging_hours="Mo-Sa 08:00-20:00")
    for space, kind in zip("BCD", ("accessible", "charging", "loading"), strict=True):
        api.call("PATCH", "lots/street/spaces", json={"spaces": [f"cam:{space}"], "kind": kind})
    report(api, "cam", ago(minutes=1), A="empty", B="empty", C="occupied", E="occupied")
    for lot, cars in (("garage", 70), ("packed", 100), ("night", 5)):
        describe(lot, **({"opening_hours": "off"} if lot == "night" else {}))
        post_counts(api, [(ago(minutes=1), cars, 100)], lot)
    describe("bare", latitude=None, longitude=None, opening_hours="Mo-Fr 07-12,14-02; Sa 09-13")


def datex(api, name):
    answer = api.http.get(f"/v1/feeds/datex2/{name}")
    assert answer.headers["content-type"] == "application/xml", answer.text
    return etree.fromstring(answer.content)


def test_datex_is_valid(api, data):
    schema = etree.XMLSchema(file=str(data.parent / "standards/datex2-3.7/DATEXII_3_D2Payload.xsd"))
    api.call("POST", "lots/street/closures", json={"spaces": ["cam:E"]})
    for name in ("table", "status"):
        document = datex(api, name)
        schema.assertValid(document)
        document.remove(document.find("{*}publicationTime"))
        assert not schema.validate(document)


def test_datex_statuses_name_the_tables_records(api):
    table, status = datex(api, "table"), datex(api, "status")
    records = {each.get("id"): each for each in table.iter("{*}hierarchyElementGeneral")}
    found = {}
    for each in status.iter("{*}parkingStatusInformation"):
        reference = each.find("{*}reference")
        record = records[reference.get("id")]
        assert reference.get("version") == record.get("version")
        names = ("{*}openingStatus", "{*}status", ".//{*}numberOfVacantSpaces")
        found[record.get("id")] = (record.findtext(".//{*}quantity"), *map(each.findtext, names))
    del found["bare"]  # Whether it is open depends on the hour.
    assert found == {
        "garage": ("100", "open", "spacesAvailable", "30"),
        "packed": ("100", "open", "full", "0"),
        "night": ("100", "closed", None, "0"),
        "street": ("5", "open", "spacesAvailable", "2"),
        "street:accessible": ("1", "open", "spacesAvailable", "1"),
        "street:charging": ("1", "open", "full", "0"),
        "street:loading": ("1", "open", "unknown", None),
    }
    assert table.findtext(".//{*}country") == "IT"
    assert records["street"].findtext("{*}name//{*}value") == "Café <&> \ufffd"
    assert records["street"].findtext(".//{*}maximumParkingDuration") == "7200"
    saturday = [p for p in records["bare"].iter("{*}validPeriod") if "saturday" in p.itertext()]
    assert [*saturday[0].itertext()] == ["00:00:00", "02:00:00", "09:00:00", "13:00:00", "saturday"]


def test_the_datex_version_follows_the_table_and_not_the_cars(api):
    def version():
        return datex(api, "status").find("{*}parkingTableReference").get("version")

    first = datex(api, "table").find("{*}parkingTable").get("version")
    report(api, "cam", ago(seconds=1), A="occupied")
    assert version() == first
    post_counts(api, [(ago(seconds=1), 70, 120)], "garage")
    assert version() != first


def test_fiware_has_streets_counts_and_kinds(api):
    [street] = api.get("feeds/ngsi", type="OnStreetParking")
    assert street["id"] == "urn:ngsi-ld:OnStreetParking:street"
    assert street["category"] == ["forDisabled", "forElectricalCharging", "forLoadUnload"]
    sites = {each["name"]: each for each in api.get("feeds/ngsi", type="OffStreetParking")}
    assert {name: (e["availableSpotNumber"], *e["status"]) for name, e in sites.items()} == {
        "garage": (30, "spacesAvailable"),
        "packed": (0, "full"),
        "night": (0, "closed"),
    }
    assert sites["garage"]["occupancyDetectionType"] == ["balancing"]
    groups, spots = (api.get("feeds/ngsi", type=each) for each in ("ParkingGroup", "ParkingSpot"))
    assert [group.get("availableSpotNumber") for group in groups] == [1, 0, None]
    assert [s.get("refParkingGroup") for s in spots] == [None, *(g["id"] for g in groups), None]
    assert {(each["refParkingSite"], each["category"][0]) for each in groups + spots} == {
        (street["id"], "onStreet")
    }


def test_parkapi_and_geojson_have_counts_and_details(api):
    lots = {lot["id"]: lot for lot in api.get("feeds/parkapi")["lots"]}
    assert [(lots[id_]["state"], lots[id_]["free"]) for id_ in ("garage", "night")] == [
        ("open", 30),
        ("closed", 0),
    ]
    assert (lots["street"]["region"], lots["street"]["address"]) == ("Centre", "Via Roma")
    lots = {each["id"]: each["properties"] for each in api.get("feeds/geojson")["features"]}
    assert (lots["garage"]["empty"], lots["night"]["is_open"]) == (30, False)
    assert [(each["kind"], each["empty"]) for each in lots["street"]["kinds"]][:2] == [
        ("standard", 1),
        ("accessible", 1),
    ]


@pytest.mark.parametrize("lot", ["street", "garage"])
def test_every_address_that_publishing_shows_answers_with_no_key(api, lot):
    api.call("PUT", f"lots/{lot}/published", json={"published": True})
    addresses = api.get(f"lots/{lot}/addresses")
    del api.http.headers["Authorization"]
    assert {each["name"]: api.http.get(f"/{each['path']}").status_code for each in addresses} == (
        dict.fromkeys((each["name"] for each in addresses), 200)
    )
    assert len(addresses) > 8
