"""A device that starts with no clock and no server."""

import os
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from parkstill_edge import clock
from tests.servers import wait_until


@pytest.fixture
def device(monkeypatch, tmp_path, server):
    """Its system clock reads 1970, and it has never reached its server."""
    device = SimpleNamespace(time=time.monotonic, monotonic=time.monotonic)
    device.boot_id = tmp_path / "boot_id"
    device.boot_id.write_text("first")
    monkeypatch.setattr(clock, "time", device)
    monkeypatch.setattr(clock, "_BOOT_ID", device.boot_id)
    server.state, server.down = "onboarding", True
    return device


@pytest.fixture
def queue_a_frame(running, camera):
    def queue_a_frame(meanwhile=lambda: None):
        before = camera.requests
        with running(source=camera.url, interval=0.02):
            wait_until(lambda: camera.requests > before + 1)
            meanwhile()

    return queue_a_frame


@pytest.fixture
def deliver(server, running):
    """Runs an agent that queues nothing, and gives how many frames were sent and set aside."""

    def deliver():
        server.down = False
        with running():
            wait_until(lambda: server.frames or server.health.get("set_aside"))
        assert all(abs(datetime.now(UTC) - at) < timedelta(minutes=2) for at, _ in server.frames)
        return len(server.frames), server.health["set_aside"]

    return deliver


def test_a_later_run_of_the_same_boot_dates_the_frame(device, queue_a_frame, deliver):
    queue_a_frame()
    assert deliver() == (1, 0)


def test_a_system_clock_that_is_set_before_a_reboot_dates_it(device, queue_a_frame, deliver):
    queue_a_frame(lambda: setattr(device, "time", time.time))
    device.boot_id.write_text("second")
    assert deliver() == (1, 0)


def test_what_nothing_can_date_is_set_aside_with_a_fault(device, queue_a_frame, deliver, server):
    queue_a_frame()
    device.boot_id.write_text("second")
    assert deliver() == (0, 1)
    assert "never set" in server.faults["set_aside"]


def test_a_file_written_by_this_device_is_dated_too(device, drop, folder, deliver):
    os.utime(drop(0).rename(folder / "snapshot.jpg"), (device.time(),) * 2)
    assert deliver() == (1, 0)


def test_a_file_from_a_camera_with_no_clock_is_not_sent(server, make_agent, drop, folder):
    server.state = "onboarding"
    os.utime(drop(0).rename(folder / "snapshot.jpg"), (86400, 86400))
    drop(1).rename(folder / "2012-09-11_15_16_58.jpg")
    make_agent(once=True).run()
    assert ([at.year for at, _ in server.frames], server.health["set_aside"]) == ([2012], 1)
