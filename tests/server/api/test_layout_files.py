import json

from tests.core.layouts.test_files import BOX, coco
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
