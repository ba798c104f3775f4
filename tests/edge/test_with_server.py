"""The agent against the real server."""

import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from parkstill_core.errors import ParkstillError
from parkstill_core.media.images import encode_jpeg
from parkstill_core.wire.status_csv import Report
from parkstill_edge.store import AgentStore
from parkstill_edge.uplink.outbox import REPORT, Outbox, pack_report
from tests.core.scenes import LAYOUT, draw_lot, lot_jpeg, red_car_student, statuses_with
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


def renumbered(layout):
    pairs = zip(layout.spaces, reversed(layout.spaces), strict=True)
    spaces = tuple(space.model_copy(update={"id": other.id}) for space, other in pairs)
    return layout.model_copy(update={"spaces": spaces})


def occupied(server, lot):
    return [row["id"] for row in server.get(f"lots/{lot}/spaces") if row["status"] == "occupied"]


def test_a_namesake_gets_the_files_and_is_judged_by_its_own_polygons(
    server, server_folder, make_agent, folder
):
    login, now = add(server, "again"), datetime.now(UTC)
    release(server_folder, "again", red_car_student())
    put(folder, now - timedelta(minutes=3), lot_jpeg({1}))
    make_agent(**login, once=True).run()
    assert occupied(server, "again") == ["again:A1"]

    server.call("DELETE", "cameras/again")
    put(folder, now - timedelta(minutes=2), lot_jpeg({1}))
    with pytest.raises(ParkstillError, match="401"):
        make_agent(**login, once=True).run()
    with closing(AgentStore(next(folder.parent.glob("*.sqlite")))) as store:
        report = Report(now, statuses_with({1}), 1)  # As the first release queued it.
        Outbox(store, 2**30, threading.Event()).add(REPORT, now, pack_report(report))

    login["token"] = server.add_camera("again", renumbered(LAYOUT), lot="again")
    make_agent(**login, once=True).run()
    camera = server.camera("again")
    assert (camera["progress"]["frames_waiting"], server.counts("again")) == (2, (0, 0, 12))
    assert "set_aside" in [problem["code"] for problem in server.get("lots/again/problems")]

    release(server_folder, "again", red_car_student())
    put(folder, now - timedelta(minutes=1), lot_jpeg({1}))
    make_agent(**login, once=True).run()
    assert occupied(server, "again") == ["again:A10"]


def test_the_first_report_after_a_restore_mends_every_space(server, server_folder, running, folder):
    login, now = add(server, "restored"), datetime.now(UTC)
    release(server_folder, "restored", red_car_student())

    def counts_after(minutes_ago):
        at = now - timedelta(minutes=minutes_ago)
        put(folder, at, lot_jpeg({1, 2}))
        wait_until(lambda: f"{at:%H:%M:%S}" in str(server.get("lots/restored/occupancy")))
        return server.counts("restored")

    with running(**login):
        assert counts_after(3) == counts_after(2) == (2, 10, 0)
        with closing(sqlite3.connect(server_folder / "parkstill.db")) as db, db:
            db.execute("DELETE FROM reports")
        assert counts_after(0) == (2, 10, 0)


def test_a_twin_is_named(server, running, tmp_path):
    def twin():
        problems = server.get("lots/twins/problems")
        return [problem["detail"] for problem in problems if problem["code"] == "twin"]

    login = add(server, "twins")
    with running(**login), running(**login, data_dir=tmp_path / "other"):
        assert "two agents use this camera's token, on " in wait_until(twin)[0]


def test_an_agent_checks_its_view_against_the_frame_that_was_drawn_on(server, make_agent, folder):
    token = server.add_camera("drawn", lot="drawn")
    server.post_frame("drawn", lot_jpeg({1}))
    server.set_layout("drawn", LAYOUT)
    put(folder, datetime.now(UTC), encode_jpeg(np.roll(draw_lot({1}), 45, axis=0)))
    make_agent(camera="drawn", token=token, once=True).run()
    assert [fault["code"] for fault in server.camera("drawn")["faults"]] == ["moved"]
