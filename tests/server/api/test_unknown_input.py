import json
import re

import pytest

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.files import parse_layout
from tests.server.conftest import layout_of, on_one_database, refusal

pytestmark = on_one_database
LAYOUT = layout_of("A", "B").model_dump()
TILTED = LAYOUT | {"spaces": [LAYOUT["spaces"][0], LAYOUT["spaces"][1] | {"angle": 3}]}


@pytest.fixture(autouse=True)
def camera(api):
    api.add_camera("cam", layout_of("A"))


def test_every_route_refuses_an_unknown_parameter_and_field_by_name(api):
    paths = api.http.get("/openapi.json").json()["paths"]
    assert len(paths) > 50
    for path, methods in paths.items():
        address = re.sub(r"{\w+}", "1", path)
        for method, described in methods.items():
            status, detail = refusal(api.http.request(method, address, params={"colour": "red"}))
            assert (status, "parameter 'colour'" in detail) == (422, True), path
            if "application/json" in described.get("requestBody", {}).get(
                "content", ["application/json"]
            ):
                status, detail = refusal(api.http.request(method, address, json={"colour": "red"}))
                assert (status, "field 'colour'" in detail) == (422, True), path


def test_what_would_have_been_dropped_is_named(api):
    def put(path, body):
        return api.http.put(f"/v1/{path}", json=body)

    lot, fault = api.get("lots/lot"), {"code": "moved", "detail": "", "since": 1}
    form = {"files": {"image": b"x"}, "data": {"captured_at": "2025-03-03T12:00"}}
    for answer, cause in [
        (put("cameras/cam/layout", LAYOUT | {"masks": []}), "'masks'"),
        (put("cameras/cam/layout", TILTED), "'spaces.1.angle': it takes id, points"),
        (put("cameras/cam/health", {"faults": [fault]}), "'faults.0.since'"),
        (put("lots/lot", lot | {"ward": "north"}), "'ward'"),
        (put("lots/lot", lot | {"name": "New", "published": True}), "published: "),
        (put("lots/lot", lot | {"id": "other"}), "id: "),
        (api.http.get("/v1/lots/lot/history?kind=accessible"), "'kind'"),
        (api.http.get("/v1/lots/lot/history?step=1h&step=1d"), "'step' is given twice"),
        (api.http.post("/v1/cameras/cam/frames", **form), "captured_at in the address"),
    ]:
        assert (answer.status_code, cause in answer.text) == (422, True), answer.text
    assert api.get("lots/lot") == lot


def test_what_was_fetched_can_be_sent_back(api):
    layout, lot = api.get("cameras/cam/layout"), api.get("lots/lot") | {"name": "New"}
    assert api.call("PUT", "cameras/cam/layout", json=layout)["version"] == 1
    assert parse_layout(json.dumps(layout).encode()).layout == layout_of("A")
    assert api.call("PUT", "lots/lot", json=lot) == lot


def test_a_layout_file_is_as_strict():
    with pytest.raises(LayoutError, match=r"spaces\.1\.angle"):
        parse_layout(json.dumps(TILTED).encode())
