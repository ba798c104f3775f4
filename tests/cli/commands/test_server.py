"""Ordinary mistakes in starting and stopping the server."""

import os
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from parkstill_cli.demo.processes import started, wait_for
from parkstill_core.errors import InputError, ParkstillError
from parkstill_server.base.settings import Settings
from tests.servers import Process, command, free_port, wait_until


def test_a_taken_port_gets_one_line_before_anything_starts(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = [command("parkstill"), "serve", "--port", str(taken.getsockname()[1])]
        result = subprocess.run(serve, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert "already in use" in line
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("data_dir", Path(__file__), "is a file"),
        ("broker_url", "127.0.0.1:6379", "redis://"),
        ("broker_url", "reddis://:secret@127.0.0.1", "redis://"),
        ("broker_url", "redis://:secret@127.0.0.1:port/0", "redis://"),
        ("broker_url", "redis://:secret@127.0.0.1/parkstill", "redis://"),
        ("storage_url", "s4://bucket", "s3://"),
    ],
)
def test_a_wrong_setting_is_named(name, value, cause):
    with pytest.raises(InputError, match=f"{name}: .*{cause}") as refusal:
        Settings.load(**{name: value})
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["redis://redis", "rediss://:secret@redis:6380/2?ssl_cert_reqs=required"]
)
def test_a_brokers_address_is_kept_as_written(url):
    assert Settings.load(broker_url=url).broker_url.get_secret_value() == url


def test_ctrl_c_is_quiet_while_the_workers_start(tmp_path):
    serve = [command("parkstill"), "serve", "--port", free_port(), "--data-dir", tmp_path / "data"]
    with Process(serve, tmp_path / "log") as server:
        parent = psutil.Process(server.handle.pid)
        # Far enough into a worker's imports for Python to have set its own handler.
        wait_until(lambda: any(child.cpu_times().user > 0.1 for child in parent.children()))
        os.killpg(parent.pid, signal.SIGINT)
        server.handle.wait(30)
    assert "Traceback" not in server.log.read_text()


def test_the_demo_repeats_why_its_server_gave_up(tmp_path):
    with (
        started(["parkstill", "serve", f"--data-dir={__file__}"], tmp_path / "log") as server,
        pytest.raises(ParkstillError, match="is a file"),
    ):
        wait_for("the server", lambda: None, [server])
