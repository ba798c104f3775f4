"""The recipe in docs/push-cameras.md, from a camera's upload to the server's frames."""

import ftplib
import io
import os
import runpy
import sys
import time
from pathlib import Path

import pytest

from tests.servers import Process, command, free_port, running_server, wait_until

SCRIPT = Path(__file__).parents[2] / "deploy" / "ftp_inbox.py"


def test_what_a_camera_uploads_by_ftp_reaches_the_server(tmp_path, simulated):
    first, second = (shot[1] for shot in simulated[1][:2])
    inbox, logins, site = (tmp_path / name for name in ("inbox", "logins.toml", "site.toml"))
    logins.write_text('gate = "one"\nroof = "two"\n')
    port = free_port()
    with (
        Process([sys.executable, SCRIPT, inbox, logins, "--port", port], tmp_path / "ftp") as ftp,
        running_server(tmp_path / "server", "--no-jobs") as server,
        ftplib.FTP(timeout=60) as camera,
    ):
        wait_until(lambda: "starting FTP server" in ftp.log.read_text())
        token = server.add_camera("gate")
        site.write_text(
            f'server = "{server.url}"\n[[camera]]\nid = "gate"\ntoken = "{token}"\n'
            'source = "~/inbox/gate"\n'
        )
        camera.connect("127.0.0.1", port)
        camera.login("gate", "one")
        camera.mkd("2025-03-03")
        camera.cwd("2025-03-03")
        camera.storbinary("STOR upload.tmp", io.BytesIO(first))
        camera.rename("upload.tmp", "gate_20250303080000.jpg")
        camera.storbinary("STOR gate_20250303083000.jpg", io.BytesIO(second[:2000]))
        camera.storbinary("STOR event.xml", io.BytesIO(b"<event/>"))

        def frames():
            return server.camera("gate")["progress"]["frames_waiting"]

        run = [command("parkstill-edge"), "run", "--config", site, "--data-dir", tmp_path / "agent"]
        with Process(run, tmp_path / "agent.log", HOME=tmp_path):
            wait_until(lambda: frames() == 1 and "skipped" in (tmp_path / "agent.log").read_text())
            camera.storbinary("STOR gate_20250303083000.jpg", io.BytesIO(second))
            wait_until(lambda: frames() == 2)
        assert server.get("cameras/gate/frames/latest")["captured_at"][:19] == "2025-03-03T08:30:00"
        with pytest.raises(ftplib.error_perm):
            camera.sendcmd("RETR gate_20250303080000.jpg")
        with pytest.raises(ftplib.error_perm):
            camera.cwd("../../roof")


def test_only_old_uploads_are_deleted(tmp_path):
    old, new = tmp_path / "gate/day/old.jpg", tmp_path / "gate/day/new.jpg"
    old.parent.mkdir(parents=True)
    (tmp_path / "gate/empty").mkdir()
    (tmp_path / "roof").mkdir()
    old.touch()
    for path in tmp_path.rglob("*"):
        os.utime(path, (0, time.time() - 7200))
    new.touch()
    runpy.run_path(str(SCRIPT))["delete_old_files"](tmp_path / "gate", 1)
    left = {str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*")}
    assert left == {"gate", "gate/day", "gate/day/new.jpg", "roof"}
