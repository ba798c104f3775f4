"""Proxies, restores and namesakes, where the agent or the server is still the first release."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import httpx2
import pytest

from parkstill_edge.agent import Agent
from parkstill_edge.settings import Settings
from tests.core.scenes import LAYOUT, lot_jpeg, red_car_student
from tests.edge.releases import release
from tests.edge.stand_ins import StandInCamera, serving
from tests.edge.test_with_server import put, renumbered
from tests.servers import wait_until
from tests.upgrade.old_server import spare_port
from tests.upgrade.releases import TODAY


@pytest.fixture(scope="module")
def old_server(first_release, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed") / "server"
    with first_release.server(folder, spare_port(), "--no-jobs") as server:
        yield server


def test_a_proxy_before_an_old_server_costs_nothing(old_server, tmp_path):
    def proxy(request):
        date = {"Date": formatdate(time.time() + 600, usegmt=True)}
        if "/frames" in request.path and "proxy" not in faults():
            return 413, date, b'{"detail": "too large"}'
        address, headers = old_server.url + request.path, dict(request.headers)
        answer = httpx2.request(request.command, address, headers=headers, content=request.body)
        return answer.status_code, date, answer.content

    def faults():
        return [fault["code"] for fault in old_server.camera("far")["faults"]]

    login = {"camera": "far", "token": old_server.add_camera("far", LAYOUT), "data_dir": tmp_path}
    camera = StandInCamera(lambda number: lot_jpeg({1}, number))
    with serving(proxy) as url, serving(camera) as source, ThreadPoolExecutor(1) as pool:
        agent = Agent(Settings.read(**login, server=url, source=source, poll=0.2))
        pool.submit(agent.run)
        try:
            wait_until(lambda: old_server.camera("far")["progress"]["frames_waiting"])
            wait_until(lambda: faults() == ["proxy_clock"])
        finally:
            agent.stop.set()
    assert old_server.camera("far")["set_aside"] == 0


def test_a_namesake_on_an_old_server_is_noticed(old_server, tmp_path):
    (frames := tmp_path / "frames").mkdir()
    future = datetime.now(UTC) + timedelta(days=1)
    put(frames, future - timedelta(days=2), lot_jpeg({1}))
    put(frames, future, lot_jpeg({1}))
    for refused, layout in enumerate((LAYOUT, renumbered(LAYOUT)), 1):
        login = {"camera": "again", "token": old_server.add_camera("again", layout)}
        flags = {"server": old_server.url, "source": str(frames), "data_dir": tmp_path}
        agent = Agent(Settings.read(**login, **flags, once=True))
        agent.run()
        camera = old_server.camera("again")
        assert (camera["progress"]["frames_waiting"], camera["set_aside"]) == (1, refused)
        assert agent._config.layout.spaces == layout.spaces
        old_server.call("DELETE", "cameras/again")


def test_an_old_agent_is_asked_for_every_space_after_a_restore(first_release, tmp_path):
    def report(minutes_ago):
        at = datetime.now(UTC) - timedelta(minutes=minutes_ago)
        put(frames, at, lot_jpeg({1, 2}))
        wait_until(lambda: f"{at:%H:%M:%S}" in str(server.get("lots/lot/occupancy")))

    (frames := tmp_path / "frames").mkdir()
    port, folder = spare_port(), tmp_path / "server"
    with TODAY.server(folder, port, "--no-jobs") as server:
        token = server.add_camera("gate", LAYOUT)
        release(folder, "gate", red_car_student())
        with first_release.agent(tmp_path / "agent", port, "gate", token, frames):
            report(3), report(2)
            with closing(sqlite3.connect(folder / "parkstill.db")) as db, db:
                db.execute("DELETE FROM reports")
            report(0)
            wait_until(lambda: server.counts() == (2, 10, 0), 60)
