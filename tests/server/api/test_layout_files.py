import json

from tests.core.layouts.test_files import BOX, coco
from tests.core.layouts.test_matching import row
from tests.server.conftest import on_one_database, refusal


@on_one_database
def test_the_server_converts_a_file_or_asks_for_what_it_lacks(api):
    def convert(file, **query):
        return api.http.post("/v1/layouts/convert", content=json.dumps(file), params=query)

    status, detail = refusal(convert([{"points": BOX}]))
    assert (status, "picture size" in detail) == (422, True)
    assert convert([{"points": BOX}], width=99, height=88).json()["image_size"] == [99, 88]
    two = coco({}, {"image_id": 1}, {"image_id": 1}, images=("a.jpg", "day/b.jpg"))
    assert len(convert(two, image="b.jpg").json()["spaces"]) == 2


@on_one_database
def test_a_file_for_a_camera_takes_the_ids_of_its_places(api):
    def convert():
        places = [space.points for space in row({"a": 1, "b": 0, "c": 5}).spaces]
        file = {"size": [640, 480], "bays": places, "lanes": [BOX]}
        return api.call("POST", "layouts/convert", json=file, params={"camera": "gate"})

    api.add_camera("gate", row({"1": 0, "2": 1, "3": 2}))
    api.set_layout("gate", row({"1": 0, "2": 1}))
    matched = convert()
    assert [space["id"] for space in matched["spaces"]] == ["2", "1", "4"]
    assert matched["renamed"] == {"1": "2", "2": "1", "3": "4"}
    assert ("'lanes' (1)" in matched["notes"][0], "by place" in matched["notes"][1]) == (True, True)
    # As a program may, that pipes one call into the other.
    assert api.call("PUT", "cameras/gate/layout", json=matched)["spaces"] == 3
    api.call("PUT", "cameras/gate/health", json={"faults": [{"code": "moved", "detail": "turned"}]})
    unmatched = convert()
    assert (unmatched["renamed"], "has moved" in unmatched["notes"][1]) == ({}, True)
