"""Several cameras in one process."""

import json
import logging
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta

import pytest

from parkstill_core.errors import InputError, ParkstillError
from parkstill_edge import agent, site
from parkstill_edge.sources.snapshot import SnapshotCamera
from tests.core.scenes import ALL_UNKNOWN, lot_jpeg, statuses_with
from tests.edge.stand_ins import StandInSite, refusal, serving
from tests.servers import Process, wait_until


@pytest.fixture
def server():
    stand_in = StandInSite()
    with serving(stand_in) as stand_in.url:
        yield stand_in


@pytest.fixture
def write(tmp_path, server, monkeypatch):
    """Writes the site's file. Each keyword is a camera and its source."""
    monkeypatch.setattr(site, "LOOK_SECONDS", 0.02)

    def write(poll=0.05, **sources):
        lines = [f'server = "{server.url}"', f"poll = {poll}", "interval = 0.05"]
        for name, source in sources.items():
            lines += ["[[camera]]", f'id = "{name}"', f'token = "token-of-{name}"']
            lines += [f"source = {json.dumps(str(source))}"]
        (tmp_path / "site.toml").write_text("\n".join(lines))
        return tmp_path / "site.toml"

    return write


@contextmanager
def running(path):
    one = site.Site(path, {"data_dir": path.parent})
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(one.run)
        try:
            yield
        finally:
            one.stop.set()
            outcome.result()


def test_no_cameras_trouble_is_anothers(server, write, camera, tmp_path, monkeypatch):
    release, grab = threading.Event(), SnapshotCamera.grab

    def misbehave(request):
        if request.path == "/hangs":
            release.wait(60)
        flood = {"Content-Type": "multipart/x-mixed-replace; boundary=never"}
        return (200, flood, bytes(21 * 2**20)) if request.path == "/floods" else (200, {}, b"crash")

    def grab_or_crash(self):
        if (picture := grab(self)) == b"crash":
            raise MemoryError("rtsp://admin:secret@camera")
        return picture

    monkeypatch.setattr(SnapshotCamera, "grab", grab_or_crash)
    server["revoked"].interfere = lambda *_: refusal(401, "revoked")
    with serving(misbehave) as bad:
        sources = {name: f"{bad}/{name}" for name in ("hangs", "floods", "crashes")}
        with running(write(**sources, late=tmp_path / "late", revoked=camera.url, good=camera.url)):
            wait_until(lambda: server["good"].statuses() == statuses_with({1, 2}))
            assert "too large" in wait_until(lambda: server["floods"].faults.get("source"))
            wait_until(lambda: server["crashes"].statuses() == ALL_UNKNOWN)
            crash = wait_until(lambda: server["crashes"].faults.get("source"))
            assert crash == "the decoder failed (MemoryError)"
            assert not server["hangs"].reports and not server["good"].faults
            assert "does not exist" in wait_until(lambda: server["late"].faults.get("source"))
            (tmp_path / "late").mkdir()
            (tmp_path / "late" / "2026-03-01_08_00_00.jpg").write_bytes(lot_jpeg({3}))
            wait_until(lambda: server["late"].statuses() == statuses_with({3}))
            release.set()


def test_the_file_changes_with_no_restart(server, write, camera, drop, folder, caplog):
    caplog.set_level(logging.INFO, "parkstill_edge")
    drop(0, {5})
    path = write(stays=camera.url, moves=camera.url, leaves=camera.url)
    with running(path):
        wait_until(lambda: all(server[name].reports for name in ("stays", "moves", "leaves")))
        path.write_text("server = ")
        assert "line 1" in wait_until(lambda: server["stays"].faults.get("site_file"))
        write(stays=camera.url, moves=folder, comes=camera.url)
        wait_until(lambda: server["moves"].statuses() == statuses_with({5}))
        wait_until(lambda: server["comes"].reports and not server["stays"].faults)
        wait_until(lambda: "camera leaves" not in [each.name for each in threading.enumerate()])
    assert caplog.text.count("reading ") == 5


def test_a_quiet_site_makes_one_request_a_poll(server, write, camera, monkeypatch):
    monkeypatch.setattr(agent, "HEARTBEAT", timedelta(seconds=0.25))
    names = ("a", "b", "c")

    def polls():
        return server["a"].calls.count("assignment")

    with running(write(poll=0.3, **dict.fromkeys(names, camera.url))):
        wait_until(lambda: all(len(server[name].reports) > 1 for name in names) and polls() > 2)
        requests, polled, reports = len(server.requests), polls(), len(server["c"].reports)
        wait_until(lambda: len(server["c"].reports) > reports + 2)
        made = server.requests[requests:]  # Before stopping sends what was waiting.
    assert set(made) == {"bundle"}
    assert len(made) <= polls() - polled + 1


def test_a_change_does_not_wait_for_the_poll(server, write, drop, folder):
    with running(write(poll=3600, north=folder)):
        for step in range(2):
            drop(step, {step})
            wait_until(lambda step=step: server["north"].statuses() == statuses_with({step}))


@pytest.mark.parametrize("answer", [refusal(404, "Not Found"), refusal(500, "oops")], ids=str)
def test_all_arrives_where_bundles_do_not_pass(server, write, drop, folder, answer):
    server.interfere = lambda name, _: name == "bundle" and answer
    with running(write(a=folder, b=folder)):
        wait_until(lambda: "bundle" in server.requests)
        drop(0, {1})
        wait_until(lambda: server["a"].history() == server["b"].history() == [statuses_with({1})])


def test_once_sends_what_it_can_and_names_the_camera_that_failed(server, write, drop, folder):
    drop(0, {1})
    path = write(good=folder, bad=folder / "nowhere")
    with pytest.raises(ParkstillError, match="not everything was sent for bad"):
        site.Site(path, {"data_dir": path.parent, "once": True}).run()
    assert server["good"].history() == [statuses_with({1})]
    with pytest.raises(InputError, match="no camera north"):
        site.Site(path, {"camera": "north"})


CRASHING = """
import os, resource
from parkstill_core.media import footage
from parkstill_edge.cli import main
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
decode = footage.decode_image
footage.decode_image = lambda data: os.abort() if data == b"poison" else decode(data)
main()
"""


def test_a_decoder_that_takes_the_process_down_is_held_back(server, write, camera, drop, folder):
    drop(0, image=b"poison")
    path = write(bad=folder, good=camera.url)
    arguments = [sys.executable, "-c", CRASHING, "run", "--config", path, "--data-dir", path.parent]
    with Process(arguments, path.with_name("log")) as process:
        assert process.handle.wait(120) == -signal.SIGABRT
        reports = len(server["good"].reports)
        process.start()
        wait_until(lambda: len(server["good"].reports) > reports)
    assert process.handle.returncode == 0
    assert "bad: its decoder crashed the agent" in process.log.read_text()
