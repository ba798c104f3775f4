import csv
import os
import subprocess
import sys
import threading

import pytest

from parkstill_core.errors import InputError
from parkstill_core.media.footage import read_footage
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_core.overlay import COLOURS
from parkstill_core.wire.status import Status
from parkstill_edge.cli import main
from parkstill_edge.settings import Settings
from tests.core.scenes import CORNERS, draw_lot, lot_jpeg, statuses_with, write_video
from tests.core.videos import grainy_video, with_losses
from tests.edge.stand_ins import TOKEN, serving
from tests.servers import Process, command, wait_until


@pytest.fixture
def edge(monkeypatch, capsys, local_files):
    """Runs the command in this process. Gives its exit status or error, and what it printed."""

    def edge(*arguments, local=True):
        files = ["--layout", local_files["layout"], "--model", local_files["model"]] * local
        monkeypatch.setattr(sys, "argv", ["parkstill-edge", *map(str, [*arguments, *files])])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    monkeypatch.setattr(os, "environ", os.environ.copy())
    return edge


def shows_a_car(picture, index):
    x, y = CORNERS[index]
    edge_colour = picture[y + 50, x].astype(int)
    distance = {status: abs(edge_colour - colour).sum() for status, colour in COLOURS.items()}
    return distance[Status.OCCUPIED] < distance[Status.EMPTY]


def test_classify_prints_every_space_and_skips_a_bad_frame(edge, drop, folder):
    first, _, last = drop(0, {2}), drop(1, image=b""), drop(2, {3})
    code, out, err = edge("classify", folder)
    rows = list(csv.DictReader(out.splitlines()))
    assert (code, err) == (0, "skipped 2026-03-01_00_30_00.jpg: the image is empty\n")
    for path, cars in ((first, {2}), (last, {3})):
        seen = {row["space_id"]: row["status"] for row in rows if row["frame"] == path.name}
        assert seen == statuses_with(cars)
    assert all(0.9 < float(row["confidence"]) <= 1 for row in rows)


def test_classify_says_unknown_for_a_frame_that_shows_nothing(edge, drop):
    _, out, err = edge("classify", drop(0, image=encode_jpeg(draw_lot({2}) // 20)))
    assert {row["status"] for row in csv.DictReader(out.splitlines())} == {"unknown"}
    assert "too dark" in err


def test_a_videos_damaged_frames_are_unknown_and_fail_the_check(edge, tmp_path):
    video = with_losses(grainy_video(tmp_path / "whole.mp4", "h264", 8), tmp_path / "a.mp4", {0})
    code, out, err = edge("classify", video)
    rows = csv.DictReader(out.splitlines())
    unknown = {(row["frame"], row["status"] == "unknown") for row in rows}
    assert unknown == {(f"a.mp4#{index}", index < 4) for index in range(8)}
    assert (code, err.count("the video is damaged")) == (0, 1)
    code, out, _ = edge("check", "--source", video, "--out", tmp_path / "check.jpg")
    assert code == 1
    assert "FAILED source  the video is damaged" in out


def test_a_full_disk_is_one_line(edge, drop, tmp_path):
    (tmp_path / "full.png").symlink_to("/dev/full")
    code, *_ = edge("classify", drop(0), "--annotate", tmp_path / "full.png")
    assert code == "error: No space left on device"


@pytest.mark.parametrize(
    ("image", "cause"),
    [(lot_jpeg()[:3000], "truncated"), (b"", "empty"), (b'{"error": 1}', "JSON")],
    ids=["truncated", "empty", "json"],
)
def test_classify_names_what_is_wrong_in_one_line(edge, drop, image, cause):
    code, out, _ = edge("classify", drop(0, image=image))
    assert code.startswith("error: ") and cause in code and "\n" not in code
    assert not out


@pytest.mark.parametrize("name", ["pictures", "film.mp4"])
@pytest.mark.parametrize("from_video", [False, True])
def test_classify_annotates(edge, drop, folder, tmp_path, name, from_video):
    drop(0, {0}), drop(1)
    frames = write_video(tmp_path / "in.mp4", [draw_lot({0}), draw_lot()]) if from_video else folder
    assert edge("classify", frames, "--annotate", tmp_path / name)[0] == 0
    shots = sorted(read_footage(tmp_path / name), key=lambda shot: shot.name)
    assert [shows_a_car(shot.pixels(), 0) for shot in shots] == [True, False]


def test_annotating_never_overwrites_the_frames(edge, drop, folder):
    frame = drop(0)
    for frames, out in ((frame, frame), (folder, folder), (folder, folder / "drawn")):
        assert "would overwrite" in edge("classify", frames, "--annotate", out)[0]
    assert frame.read_bytes() == lot_jpeg()


def test_the_base_student_reads_a_real_frame(edge, data):
    lot, name = data / "pklot" / "pucpr", "2012-09-28_10_11_09.jpg"
    frame = data / "as-published" / "pklot" / name
    _, out, _ = edge("classify", frame, "--layout", lot / "layout.json", local=False)
    truth = {line for line in (lot / "truth.csv").read_text().splitlines() if name in line}
    assert len(truth & {line.rpartition(",")[0] for line in out.splitlines()}) >= 95


@pytest.fixture
def check(edge, server, camera, tmp_path):
    def check(token=TOKEN):
        os.environ["PARKSTILL_TOKEN"] = token
        places = ["--server", server.url, "--camera", "north", "--source", camera.url]
        code, out, _ = edge("check", *places, "--out", tmp_path / "check.png", local=False)
        return code, [line.split()[1] for line in out.splitlines() if line.startswith("FAILED")]

    return check


def test_check_saves_the_frame_with_its_spaces(check, tmp_path):
    assert check() == (0, [])
    picture = decode_image((tmp_path / "check.png").read_bytes())
    assert [shows_a_car(picture, index) for index in (0, 1)] == [False, True]


def test_check_names_each_thing_that_fails(check, server, camera):
    assert check("wrong") == (1, ["token"])
    server.clock_ahead = 600
    server.release(b"rubbish")
    assert check() == (1, ["clock", "model"])
    server.down, camera.picture = True, lambda _: b"{}"
    assert check() == (1, ["server", "source"])


def test_check_tries_each_camera_of_a_site(edge, server, camera, folder, tmp_path, monkeypatch):
    site = tmp_path / "site.toml"
    site.write_text(
        f'server = "{server.url}"\n'
        f'[[camera]]\nid = "north"\ntoken = "{TOKEN}"\nsource = "{camera.url}"\n'
        f'[[camera]]\nid = "south"\ntoken = "wrong"\nsource = "{folder.name}"\n'
    )
    to = ["--out", tmp_path / "check.png"]
    code, out, _ = edge("check", "--config", site, *to, local=False)
    failed = [line.split()[1] for line in out.splitlines() if line.startswith("FAILED")]
    assert (code, failed) == (1, ["camera", "token", "source"])
    assert "ok     camera  north" in out and "holds no JPEG" in out
    assert shows_a_car(decode_image((tmp_path / "check-north.png").read_bytes()), 1)
    monkeypatch.setattr("parkstill_edge.cli._USUAL_SITE_FILE", site)  # As the unit and image run.
    assert edge("check", *to, "--camera", "north", local=False)[0] == 0


def test_bench_needs_no_files(edge):
    code, out, _ = edge("bench", "--runs", 2, local=False)
    (whole,) = (line for line in out.splitlines() if line.startswith("whole frame"))
    assert (code, "100 spaces" in out, float(whole.split()[2]) > 0) == (0, True, True)


def test_sigterm_stops_it_cleanly_even_while_the_camera_hangs(tmp_path, local_files):
    asked, release = [], threading.Event()

    def answer_once(_):
        asked.append(True)
        return (200, {}, lot_jpeg({1})) if len(asked) == 1 else release.wait(600) and None

    files = ["--layout", local_files["layout"], "--model", local_files["model"]]
    with serving(answer_once) as url:
        arguments = [command("parkstill-edge"), "run", *files, "--interval", 0]
        variables = {
            "PARKSTILL_SOURCE": url.replace("//", "//admin:secret@") + "/?password=secret",
            "PARKSTILL_DATA_DIR": tmp_path / "state",
            "PARKSTILL_SOURCE_TIMEOUT": 600,
        }
        with Process(arguments, tmp_path / "log", **variables) as agent:
            wait_until(lambda: len(asked) == 2)
        release.set()
    log = agent.log.read_text()
    assert agent.handle.returncode == 0
    assert "1 occupied, 11 empty" in log and log.endswith("stopped\n") and "secret" not in log
    assert [path.suffix for path in (tmp_path / "state").iterdir()] == [".sqlite"]


def test_the_agent_loads_nothing_that_it_may_not_need():
    script = "import sys, parkstill_edge.agent; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "fastapi", "sqlalchemy", "av", "paho"} & set(loaded)


def test_onnx_runtime_is_kept_from_reporting_home(drop, local_files, tmp_path):
    """Its telemetry would leave a device id in the home folder."""
    home = tmp_path / "home"
    home.mkdir()
    arguments = [command("parkstill-edge"), "classify", drop(0), "--layout", local_files["layout"]]
    subprocess.check_output(arguments, env={"HOME": str(home)})
    assert not list(home.iterdir())


USUAL = {"source": "frames", "server": "http://127.0.0.1:1", "camera": "north", "token": "secret"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"source": None}, "give --source"),
        ({"server": None}, "give --server"),
        ({"server": "localhost:8000"}, "server: .*http"),
        ({"server": "http://me:secret@127.0.0.1"}, "no user or password"),
        ({"camera": None}, "give --camera"),
        ({"token": None}, "set PARKSTILL_TOKEN"),
        ({"token": "se\ncret"}, "characters"),
        ({"interval": -1}, "interval"),
        ({"poll": float("nan")}, "poll"),
        ({"layout": "lot.json"}, "with no --server"),
    ],
)
def test_bad_settings_are_named(change, cause):
    with pytest.raises(InputError, match=cause) as failure:
        Settings.read(**USUAL | change)
    assert "secret" not in str(failure.value)


def test_flags_override_variables(monkeypatch):
    monkeypatch.setenv("PARKSTILL_POLL", "7")
    monkeypatch.setenv("PARKSTILL_INTERVAL", "7")
    settings = Settings.read(**USUAL, poll=None, interval=2)
    assert (settings.poll, settings.interval) == (7, 2)


def test_cameras_and_servers_keep_their_files_apart():
    changes = [{}, {"camera": "south"}, {"server": "http://127.0.0.1:2"}, {"token": "new"}]
    usual, *others, new_token = (Settings.read(**USUAL | one).store_path for one in changes)
    assert len({usual, *others}) == 3
    assert new_token == usual
