"""The operator's commands against a real server, which makes its own admin token."""

import json
import stat
import subprocess

import httpx2
import pytest

from tests.server.conftest import layout_of
from tests.servers import Process, bearer, command, free_port, wait_until


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("site"), free_port()

    def run(*arguments):
        return subprocess.run(
            [command("parkstill"), *arguments, "--server", f"http://127.0.0.1:{port}"],
            cwd=folder,
            capture_output=True,
            text=True,
        )

    serve = [command("parkstill"), "serve", "--no-jobs", "--port", port]
    with Process(serve, folder / "log", PARKSTILL_DATA_DIR=folder / "parkstill-data"):
        wait_until(lambda: run("lot", "add", "north", "--timezone", "europe/rome").returncode == 0)
        yield run, folder, f"http://127.0.0.1:{port}"


def test_the_generated_token_is_private_and_not_logged(site):
    file = site[1] / "parkstill-data" / "admin-token"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert file.read_text().strip() not in (site[1] / "log").read_text()


def test_logs_are_json_lines(site):
    events = [json.loads(line)["event"] for line in (site[1] / "log").read_text().splitlines()]
    assert "serving" in events


def test_an_operator_adds_a_camera_and_revokes_its_token(site):
    run, folder, url = site
    (folder / "layout.json").write_text(layout_of(*"AB").model_dump_json())
    token = run("camera", "add", "gate", "--lot", "north", "--layout", "layout.json").stdout.strip()
    assert (
        httpx2.get(f"{url}/v1/cameras/gate", headers=bearer(token)).json()["state"] == "onboarding"
    )
    shown = " ".join(run("camera", "show", "gate").stdout.split())
    assert "0 with labelled frames, 7 needed" in shown
    assert "Serving teacher Learning collecting" in shown
    assert run("lot", "occupancy", "north").stdout.splitlines()[1].split()[:4] == [
        "2",
        "0",
        "0",
        "2",
    ]
    run("token", "revoke", "--camera", "gate")
    assert httpx2.get(f"{url}/v1/cameras/gate", headers=bearer(token)).status_code == 401


def test_a_readers_key_reads_until_it_is_revoked(site):
    run, _, url = site
    key = bearer(run("token", "issue", "--reader", "planning").stdout.strip())
    assert httpx2.get(f"{url}/v1/lots/north", headers=key).json()["timezone"] == "Europe/Rome"
    run("token", "revoke", "--reader", "planning")
    assert httpx2.get(f"{url}/v1/lots/north", headers=key).status_code == 401


def test_a_planner_exports_with_a_readers_key_alone(site, monkeypatch):
    run = site[0]
    monkeypatch.setenv("PARKSTILL_KEY", run("token", "issue", "--reader", "city").stdout.strip())
    table = run("lot", "export", "north", "week", "--data-dir", "elsewhere").stdout
    assert table.startswith("weekday,hour,")


def test_history_is_shown_in_the_lots_own_time(site):
    days = ["--start", "2025-03-30", "--end", "2025-04-01", "--step", "1d"]
    rows = site[0]("lot", "history", "north", *days).stdout.splitlines()[1:]
    assert [row[:25] for row in rows] == ["2025-03-30 00:00:00+01:00", "2025-03-31 00:00:00+02:00"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("camera add bad --lot north --layout crossed.json", "crosses itself"),
        ("camera add bad --lot north --layout absent.json", "absent.json"),
        ("camera add bad --lot south", "no lot 'south'"),
        ("camera show bad", "no camera 'bad'"),
        ("lot list --data-dir elsewhere", "no admin token"),
    ],
)
def test_a_mistake_gets_one_line(site, arguments, cause):
    run, folder, _ = site
    crossed = {"id": "A", "points": [[0, 0], [50, 50], [50, 0], [0, 60]]}
    (folder / "crossed.json").write_text(json.dumps({"image_size": [99, 99], "spaces": [crossed]}))
    result = run(*arguments.split())
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in line


def test_an_operator_turns_spot_checks_on_and_is_told_what_that_allows(site):
    run = site[0]
    run("camera", "add", "checked", "--lot", "north")
    assert "768 such crops a day" in run("spot-check", "on", "checked", "--per-day", "6").stderr
    assert "6 a day" in run("spot-check", "show", "checked").stdout
    assert "With spot checks on: 1." in run("spot-check", "accuracy", "--lot", "north").stdout
