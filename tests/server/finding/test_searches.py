"""The editor's "Find spaces", with a stand-in finder."""

import cv2
import numpy as np
import pytest
from sqlalchemy import update

from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_server.jobs.worker import Worker
from parkstill_server.learning.tables import Masking, frames
from tests.server.conftest import on_one_database, refusal
from tests.server.finding.conftest import places

SEARCHES = "/v1/cameras/cam/searches"


@pytest.fixture
def search(api, work):
    def run(drawn, picture=None, moved=False):
        path = f"cameras/cam/searches/{api.http.post(SEARCHES, content=picture).json()['id']}"
        assert not api.get(path)["done"]
        work("training")
        assert api.get(path)["done"]
        body = {"layout": drawn and drawn.model_dump(), "moved": moved}
        return api.http.post(f"/v1/{path}/merge", json=body)

    return run


def pictures(backend):
    return list((backend.settings.data_dir / "store").glob("cameras/*/searches/*"))


def test_it_adds_what_is_missing_under_ids_with_no_history(api, finder, post, search, bays):
    def numbered(*spaces):
        spaces = [space.model_copy(update={"id": str(n)}) for n, space in enumerate(spaces, 1)]
        return Layout(image_size=(960, 540), spaces=spaces)

    api.add_camera("cam", numbered(bays[1], bays[2], bays[25]))
    drawn = shifted(numbered(bays[1], bays[2]), (6, 4))
    api.set_layout("cam", drawn)
    post(*(f"2025-03-03T{hour:02}:00" for hour in range(20)))
    assert "ask it for a fresh picture" in refusal(api.http.post(SEARCHES))[1]
    api.call("POST", "cameras/cam/picture-request")
    post(None)
    merged = search(drawn).json()
    spaces = places(merged["layout"]["spaces"])
    assert spaces.items() > places(drawn.spaces).items()
    assert [spaces[name] for name in merged["added"]] == [bay.points[0] for bay in bays[3:5]]
    assert "3" not in spaces
    assert (finder.looks, api.camera("cam")["layout_version"]) == (1, 2)


def test_after_a_move_ids_are_carried_to_the_chosen_picture(
    api, backend, finder, search, simulated
):
    drawn = simulated[0]
    api.add_camera("cam", drawn)
    moved = shifted(drawn, (60, 10))  # So far that overlap would say the neighbour.
    finder.spaces = list(moved.spaces)
    merged = search(drawn, simulated[1][0][1], moved=True).json()
    spaces = places(merged["layout"]["spaces"])
    assert (tuple(spaces), merged["lost"], merged["ambiguous"]) == (drawn.space_ids, [], False)
    np.testing.assert_allclose([*spaces.values()], [*places(moved.spaces).values()], atol=1)
    assert (api.camera("cam")["layout_version"], pictures(backend)) == (1, [])


@on_one_database
def test_a_camera_with_no_layout_is_searched_in_a_dozen_frames(api, finder, simulated):
    api.add_camera("cam")
    for hour in range(20):
        api.post_frame("cam", simulated[1][2][1], f"2025-03-03T{hour:02}:00")
    path = f"cameras/cam/searches/{api.call('POST', 'cameras/cam/searches')['id']}"
    Worker(api.http.app.state.backend).run_next("training")
    assert (api.get(path)["done"], finder.looks) == (True, 12)


@on_one_database
def test_only_frames_from_after_a_move_are_searched(
    api, backend, finder, post, work, search, simulated
):
    drawn = Layout(image_size=(960, 540), spaces=simulated[0].spaces[1:5])
    api.add_camera("cam", drawn)
    post("2025-03-03T09:00", "2025-03-03T10:00")
    turned = cv2.warpAffine(
        decode_image(simulated[1][2][1]), cv2.getRotationMatrix2D((100, 500), 9, 1), (960, 540)
    )
    post(*(f"2025-03-03T{hour}:00" for hour in range(11, 16)), jpeg=encode_jpeg(turned))
    work()
    assert [fault["code"] for fault in api.camera("cam")["faults"]] == ["moved"]
    with backend.database.write() as connection:  # As the first release left them.
        connection.execute(update(frames).values(masking=Masking.LEFT_WHOLE))
    search(drawn, moved=True)
    assert finder.looks == api.camera("cam")["progress"]["frames_unusable"] > 0


@on_one_database
def test_what_cannot_be_searched_is_refused_with_its_cause(api, backend, finder, search, simulated):
    api.add_camera("cam")
    jpeg = simulated[1][0][1]
    assert "no stored frame" in refusal(api.http.post(SEARCHES))[1]
    assert api.http.post(SEARCHES, content=jpeg[:5000]).status_code == 422
    first, second = (api.http.post(SEARCHES, content=jpeg).json()["id"] for _ in range(2))
    assert refusal(api.http.get(f"{SEARCHES}/{first}"))[0] == 404
    assert refusal(api.http.post(f"{SEARCHES}/{second}/merge", json={}))[0] == 409
    assert len(pictures(backend)) == 1
    finder.spaces = []
    assert "no parking spaces" in refusal(search(None, jpeg))[1]
