import pytest

from parkstill_server.rollout import importing
from tests.server.auth.people import person
from tests.server.conftest import on_one_database, refusal
from tests.servers import bearer

CITTA = {"lot": "Città Alta", "timezone": "europe/rome", "latitude": "45,7", "longitude": "9.66"}
ROWS = [
    CITTA | {"camera": "Pole 7 Süd", "placement": "On street", "time_limit_minutes": "1,5 h"},
    {"lot": "CITTÀ  ALTA", "camera": "Gate", "days": "3.0", "opening_hours": "mon-fri 8-18"},
    {"lot": "Вокзал", "camera": "Gate", "site": "Hut 1", "district": "Centre"},
    {"lot_id": "P3", "lot": "Harbour", "camera_id": "h1", "camera": "Quay"},
    {"lot": "harbour", "camera": "12.0"},
]


def body(rows, **more):
    numbered = [{"row": number, "cells": cells} for number, cells in enumerate(rows, 2)]
    return {"rows": numbered, "timezone": "UTC"} | more


def test_an_import_is_previewed_carried_out_and_harmless_to_repeat(api):
    preview = api.call("POST", "imports/preview", json=body(ROWS))
    assert (preview["problems"], api.get("lots")) == ([], [])
    done = api.call("POST", "imports", json=body(ROWS))["cameras"]
    assert [each | {"token": None} for each in done] == preview["cameras"]
    station = done[2]["lot"]
    assert [(each["id"], each["name"], each["lot"], each["site"]) for each in done] == [
        ("citta-alta-pole-7-sud", "Pole 7 Süd", "citta-alta", "citta-alta"),
        ("citta-alta-gate", "Gate", "citta-alta", "citta-alta"),
        (f"{station}-gate", "Gate", station, "hut-1"),
        ("h1", "Quay", "P3", "p3"),
        ("p3-12", "12", "P3", "p3"),
    ]
    expected = {"name": "Città Alta", "timezone": "Europe/Rome", "latitude": 45.7}
    expected |= {"placement": "on_street", "time_limit_minutes": 90}
    expected |= {"opening_hours": "Mo-Fr 08:00-18:00"}
    assert api.get("lots/citta-alta").items() >= expected.items()
    assert api.camera("citta-alta-gate")["days"] == 3

    def works(camera):
        answer = api.http.get(f"/v1/cameras/{camera['id']}", headers=bearer(camera["token"]))
        return answer.is_success

    api.call("PATCH", "cameras/citta-alta-gate", json={"name": "Renamed since"})
    before = api.get("lots"), api.get("cameras")
    again = api.call("POST", "imports", json=body(ROWS, timezone="Asia/Tokyo"))
    assert {each["action"] for each in again["lots"] + again["cameras"]} == {"keep"}
    assert {each["token"] for each in again["cameras"]} == {None}
    assert (api.get("lots"), api.get("cameras")) == before
    assert all(map(works, done))

    changed = [{"lot_id": "p3", "lot": "Port", "camera_id": "H1", "camera": "Pier"}]
    last = api.call("POST", "imports", json=body(changed, new_tokens=["h1"]))
    assert last["lots"][0]["changes"] == ["name from Harbour to Port"]
    assert (api.get("lots/P3")["name"], api.camera("h1")["name"]) == ("Port", "Pier")
    assert [works(each) for each in (last["cameras"][0], *done)] == [1, 1, 1, 1, 0, 1]
    assert "pks_" not in str(api.get("audit"))


@on_one_database
def test_every_bad_row_is_named_and_nothing_is_stored(api):
    api.add_camera("taken", lot="elsewhere")
    bad = [
        ({"camera": "Lost"}, "it names no lot"),
        ({"lot": "Città Alta", "camera": "gate"}, "camera citta-alta-gate is in row 3 too"),
        (CITTA | {"camera": "B", "latitude": "46"}, "is '46' here, and '45.7' in row 2"),
        ({"lot": "A", "camera": "A", "timezone": "CEST"}, "time zone: unknown time zone 'CEST'"),
        ({"lot": "B", "camera": "A", "latitude": "91", "longitude": "1"}, "must be at most 90"),
        ({"lot": "C", "camera": "A", "latitude": "1"}, "give both latitude and longitude"),
        ({"lot": "D", "camera": "A", "days": "week"}, "days: must be a whole number"),
        ({"lot": "E", "camera": "A", "time_limit_minutes": "2"}, "write 2 h or 2 min"),
        ({"lot": "F", "camera": "A", "placement": "roof"}, "write on-street or off-street"),
        ({"lot": "G", "camera_id": "a b"}, "camera id: an id is up to 64"),
        ({"lot": "H", "camera_id": "taken"}, "is in lot elsewhere, and an import moves none"),
        ({"lot": "#REF!", "camera": "A"}, "lot: its formula gives #REF!"),
        ({"lot": "I"}, "it names no camera"),
        ({"lot": "Città-Alta", "camera": "C"}, "and 'Città Alta' in row 2"),
        ({"lot": "J", "camera": "a\x00"}, "camera: must not hold a line break, tab or control"),
    ]
    sent = body([*ROWS[:2], *(cells for cells, _ in bad)])
    problems = api.call("POST", "imports/preview", json=sent)["problems"]
    assert [problem["row"] for problem in problems] == list(range(4, 4 + len(bad)))
    for problem, (_, cause) in zip(problems, bad, strict=True):
        assert cause in problem["detail"]
    status, detail = refusal(api.http.post("/v1/imports", json=sent))
    assert (status, detail[:44]) == (422, "nothing was imported. row 4: it names no lot")
    assert [lot["id"] for lot in api.get("lots")] == ["elsewhere"]

    zoneless = api.call("POST", "imports/preview", json=body(ROWS[2:3], timezone=None))
    assert "needs a time zone" in zoneless["problems"][0]["detail"]
    secret = api.http.post("/v1/imports", json=body([{"lot": "A", "password": "hunter2"}]))
    assert "unknown column 'password'" in refusal(secret)[1]
    limited = person(api, "warden", "operator", ["elsewhere"])
    assert api.http.post("/v1/imports", json=body(ROWS), headers=limited).status_code == 403


@on_one_database
def test_a_failure_halfway_leaves_nothing(api, monkeypatch):
    tokens = iter(["first", "second"])

    def issue(*_):
        return next(tokens, None) or 1 / 0

    monkeypatch.setattr(importing, "issue_camera_token", issue)
    with pytest.raises(ZeroDivisionError):
        api.http.post("/v1/imports", json=body(ROWS))
    assert api.get("lots") == api.get("cameras") == []
