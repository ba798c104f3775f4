"""A real agent and a real server, searched for what the camera saw beside its spaces."""

import base64
import logging
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from typer.testing import CliRunner

from parkstill_cli.main import app
from parkstill_core.media.images import decode_image
from parkstill_edge.uplink.outbox import FRAME
from parkstill_server.backend import Backend
from parkstill_server.base.leases import Lease
from parkstill_server.base.settings import Settings
from parkstill_server.learning.stored_masks import mask_stored_frames
from tests.core.passers_by import NOTE, PAVEMENT, shows_passer_by, with_passer_by
from tests.core.scenes import LAYOUT, red_car_student
from tests.edge.releases import release
from tests.servers import ADMIN_TOKEN, running_server, wait_until

FRAMES = [with_passer_by({seed}, seed) for seed in range(5)]
# Short enough for some to lie within one page of a database, and within one line of a log.
PIECES = [NOTE, *(frame[at : at + 48] for frame in FRAMES for at in range(3000, 30_000, 3000))]
TRACES = [
    form
    for piece in PIECES
    for form in (piece, base64.b64encode(piece), repr(piece)[2:-1].encode())
]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("server")


@pytest.fixture(scope="module")
def server(home):
    with running_server(home, "--no-jobs", max_backlog=2) as server:
        yield server


def leaks(*folders):
    """The names of the files that hold any of a whole frame."""
    found = set()
    for path in (path for each in folders for path in each.rglob("*") if path.is_file()):
        data = path.read_bytes()
        is_picture = data.startswith(b"\xff\xd8")
        if any(trace in data for trace in TRACES) or (is_picture and shows_passer_by(data)):
            found.add(path)
    return found


def test_no_unmasked_frame_is_left_once_a_layout_is_set(
    server, home, running, folder, tmp_path, caplog
):
    def put(number):
        at = datetime.now(UTC) - timedelta(minutes=30 - number)
        (folder / f"{at:%Y%m%dT%H%M%S}Z.jpg").write_bytes(FRAMES[number])

    caplog.set_level(logging.DEBUG)
    device = tmp_path / "device"
    agent = {"camera": "gate", "token": server.add_camera("gate"), "data_dir": device}
    for number in range(4):
        put(number)
    with running(**agent):  # The backlog is full at two frames, so the others wait in the outbox.
        wait_until(lambda: "answered 429" in caplog.text)
    assert (len(leaks(home)), len(leaks(device))) == (2, 1)

    server.set_layout("gate", LAYOUT)
    put(4)
    with running(**agent):
        wait_until(lambda: not leaks(device), 60)
        wait_until(lambda: caplog.text.count("answered 429") > 1)
    with closing(Backend(Settings(data_dir=home))) as backend:
        mask_stored_frames(backend, Lease.take(backend.database, "mask", 1, 30))
    (device / "agent.log").write_text(caplog.text)
    assert (home / "server.log").stat().st_size and not leaks(home, device)
    with closing(sqlite3.connect(next(device.glob("*.sqlite")))) as store:
        queued = store.execute("SELECT body FROM outbox WHERE kind = ?", [FRAME]).fetchall()
    assert queued and not any(shows_passer_by(body) for (body,) in queued)


def test_an_operator_blacks_out_asks_for_a_picture_and_erases(
    server, home, running, camera, tmp_path
):
    def run(*arguments):
        variables = {"PARKSTILL_ADMIN_TOKEN": ADMIN_TOKEN, "PARKSTILL_SERVER": server.url}
        result = CliRunner().invoke(app, ["camera", *arguments], env=variables)
        assert result.exit_code == 0, result.exception
        return result.output

    token = server.add_camera("roof", LAYOUT, lot="roof")
    release(home, "roof", red_car_student())
    camera.picture, out = lambda number: FRAMES[1], tmp_path / "picture.jpg"
    run("blackout", "roof", "0.1,0.13,0.23,0.43")
    assert "so unknown: A0." in run("blackout", "roof", "0,0,0.05,0,0,0.05")
    with running(source=camera.url, camera="roof", token=token, interval=0.05):
        wait_until(lambda: server.counts("roof") == (1, 10, 1))
        run("picture", "roof", "--out", str(out))
    picture = decode_image(out.read_bytes())
    assert picture[100, 110].max() < 8 and picture[PAVEMENT][..., 0].mean() > 150
    assert "Stored frames: 1. Whole: 1.\nBlackout areas: 2." in run("privacy", "roof")
    run("erase", "roof", "--start", "2020-01-01", "--end", "2099-01-01", "--yes")
    assert "Stored frames: 0." in run("privacy", "roof")
