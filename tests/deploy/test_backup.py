"""The backup and restore of docs/operations.md."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.server.conftest import ago
from tests.servers import bearer, running_server
from tests.services import program


def picture_in(server):
    frame = server.get("cameras/cam/frames/latest")["id"]
    return server.http.get(f"/v1/cameras/cam/frames/{frame}/image").raise_for_status().content


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_a_backup_of_a_running_server_restores_whole(request, tmp_path, simulated, database):
    layout, frames = simulated
    old, new, dump = tmp_path / "old", tmp_path / "new", tmp_path / "parkstill.dump"
    new.mkdir()
    old_url = new_url = ""
    if database == "postgresql":
        old_url, new_url = (request.getfixturevalue("postgres").new_database() for _ in range(2))
    with running_server(old, "--no-jobs", database_url=old_url) as server:
        token = server.add_camera("cam", layout)
        server.post_frame("cam", frames[0][1], frames[0][0])
        server.post_report("cam", ago(minutes=1), {"A1": "occupied", "A2": "empty"})
        picture = picture_in(server)
        if old_url:
            subprocess.run([program("pg_dump"), "--format=custom", "-f", dump, old_url], check=True)
            subprocess.run([program("pg_restore"), "--no-owner", "-d", new_url, dump], check=True)
        else:
            with closing(sqlite3.connect(old / "parkstill.db")) as connection:
                connection.execute("VACUUM INTO ?", [str(new / "parkstill.db")])
        shutil.copytree(old / "store", new / "store")
    with running_server(new, "--no-jobs", database_url=new_url) as server:
        assert server.http.get("/v1/cameras/cam", headers=bearer(token)).is_success
        assert server.counts() == (1, 1, 28)
        assert server.camera("cam")["progress"]["frames_waiting"] == 1
        assert picture_in(server) == picture
