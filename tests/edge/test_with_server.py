"""The agent against the real server."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from parkstill_core.media.images import encode_jpeg
from tests.core.scenes import LAYOUT, lot_jpeg, red_car_student
from tests.edge.releases import release
from tests.servers import running_server, wait_until


@pytest.fixture(scope="module")
def server_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(server_folder):
    with running_server(server_folder, "--no-jobs") as server:
        yield server


def add(server, name):
    return {"camera": name, "token": server.add_camera(name, LAYOUT, lot=name)}


def put(folder, at, image):
    (folder / f"{at:%Y%m%dT%H%M%S}Z.jpg").write_bytes(image)


def test_a_camera_goes_from_uploads_to_reports_and_back(server, server_folder, make_agent, folder):
    login, now = add(server, "life"), datetime.now(UTC)
    minutes_ago = iter(range(40, 0, -5))

    def show(image):
        put(folder, now - timedelta(minutes=next(minutes_ago)), image)
        make_agent(**login, once=True).run()
        stored = [path for path in server_folder.rglob("*") if path.is_file()]
        images = sum(path.read_bytes().startswith(b"\xff\xd8") for path in stored)
        return images, server.counts("life")

    assert show(lot_jpeg({1}))[0] == 1
    release(server_folder, "life", red_car_student())
    assert show(lot_jpeg({1})) == (1, (1, 11, 0))
    release(server_folder, "life", red_car_student(-0.3))
    assert show(lot_jpeg({1})) == (1, (11, 1, 0))
    server.call("PUT", "cameras/life/release", json={"number": 1})
    server.set_layout("life", LAYOUT.model_copy(update={"spaces": LAYOUT.spaces[:8]}))
    minutes_ago = iter([0, -0.1, -0.2])
    assert show(lot_jpeg({1})) == (1, (1, 7, 0))
    assert show(encode_jpeg(np.full((360, 640, 3), 128, np.uint8)))[0] == 1
    assert [fault["code"] for fault in server.camera("life")["faults"]] == ["blind"]
    server.call("POST", "cameras/life/reopen")
    assert show(lot_jpeg())[0] == 2


def test_reports_of_changes_alone_leave_no_space_unknown(server, server_folder, make_agent, folder):
    login, now = add(server, "gaps"), datetime.now(UTC)
    release(server_folder, "gaps", red_car_student())
    # The long gap outlives the reports before it, so the one after it must be whole.
    for minutes in (95, 85, 75, 65, 55, 9, 6, 3):
        put(folder, now - timedelta(minutes=minutes), lot_jpeg({1, 2} if minutes > 9 else {1}))
    put(folder, now + timedelta(days=1), lot_jpeg())
    make_agent(**login, once=True).run()
    assert server.counts("gaps") == (1, 11, 0)
    assert server.camera("gaps")["set_aside"] == 1


def test_a_live_camera_is_seen_as_it_is_now(server, server_folder, running, camera):
    login = add(server, "now")
    release(server_folder, "now", red_car_student())
    with running(**login, source=camera.url, interval=0.02):
        wait_until(lambda: server.counts("now") == (2, 10, 0))
        camera.picture = lambda _: b"{}"
        wait_until(lambda: server.counts("now") == (0, 0, 12))
        wait_until(lambda: server.camera("now")["faults"])
