"""Every command that calls the API, once, from start to exit, for `server.py`."""

import csv
import os
import subprocess
from contextlib import ExitStack

from typer.main import get_group

from benchmarks.sites import CAMERA, LOT, PASSWORD, grid_layout, sheet_rows
from benchmarks.timing import Timing, milliseconds, require_all
from parkstill_cli.main import app
from parkstill_server.base import clock
from tests.servers import ADMIN_TOKEN, command, running_server

GROUPS = ("lot", "camera", "space", "closure", "area", "counts", "alert", "spot-check")
GROUPS += ("account", "token")
# These wait for a mail or chat server, and for a camera.
NOT_TIMED = ["alert test", "camera picture"]
# In an order in which each can run.
COMMANDS = """
lot list
lot occupancy {lot}
lot history {lot}
lot forecast {lot}
lot export {lot} sessions
lot addresses {lot}
area districts
area overstays
area study --lot {lot} --xlsx study.xlsx
area export history
import cameras.csv --yes
lot add extra --timezone Europe/Rome
lot set extra --district Extra
area rename Extra Other
counts import counts.csv --lot extra
counts token extra
counts delete extra --start 2026-01-01 --end 2026-01-02
lot publish extra
lot unpublish extra
camera add extra --lot {lot} --layout layout.json
camera layout extra layout.json --new-view
camera rename extra Gate
camera list --problem any
camera show {camera}
camera alerts
camera days {camera} 9
camera retrain {camera}
camera rollback {camera} 2
camera retry {camera}
camera reopen extra --yes
camera proposal found-5
camera ignore found-5 0,0,1,0.02
camera accept found-5
camera find-again found-4 --yes
camera privacy {camera}
camera blackout extra 0,0,1,0.25
camera mask {camera}
camera erase {camera} --start {three_days_ago} --end {two_days_ago} --yes
space list {lot}
space set {lot} {camera}:1 --kind loading
space share {lot} --camera {camera} --camera extra
space unshare {lot} extra:1
camera move extra lot-0002
camera delete extra --yes
lot delete extra --yes
closure add {lot} --start 2020-01-01
closure list {lot}
closure correct {lot} {closure} --reason Works
closure end {lot} {closure}
closure delete {lot} {closure}
alert list
alert acknowledge 1
alert channels
alert send desk {lot}
spot-check show {camera}
spot-check accuracy
spot-check off cam-0003
spot-check on cam-0003
token issue --reader extra
token list
token revoke --reader extra
account add extra --role planner
account list
account set extra --role operator
account reset-password extra
account delete extra
audit --lot lot-0007
migrate
check
account sign-in person-1
account whoami
account password
""".strip().splitlines()


def write_files(folder, scale):
    (folder / "layout.json").write_text(grid_layout(100 * scale).model_dump_json())
    (folder / "counts.csv").write_text("observed_at,occupied,capacity\n2026-01-01T09:00,9,40\n")
    rows = [row | {"source": "rtsp://camera.example/1"} for row in sheet_rows("File", scale)]
    with (folder / "cameras.csv").open("w") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def time_commands(server, scale):
    folder = server.process.log.parent
    write_files(folder, scale)
    variables = {"SERVER": server.url, "ADMIN_TOKEN": ADMIN_TOKEN, "DATA_DIR": str(folder)}
    values = {"lot": LOT, "camera": CAMERA}
    for name, days in (("two_days_ago", 2), ("three_days_ago", 3)):
        values[name] = clock.moment(clock.now() - days * clock.DAY).date()

    def run(words):
        done = subprocess.run(
            [command("parkstill"), *words],
            env=os.environ | {f"PARKSTILL_{name}": value for name, value in variables.items()},
            cwd=folder,
            input=f"{PASSWORD}\n" + "another long password\n" * 2,
            capture_output=True,
            text=True,
        )
        assert not done.returncode, f"{words}: {done.stderr}"

    found = {}
    for line in COMMANDS:
        if line.startswith("closure correct"):
            values["closure"] = max(each["id"] for each in server.get(f"lots/{LOT}/closures"))
        if line == "account whoami":
            person = {"account": "person-1", "password": PASSWORD}
            variables["KEY"] = server.call("POST", "sign-in/key", json=person)["token"]
            del variables["ADMIN_TOKEN"]
        words = line.format_map(values).split()
        found[" ".join(words[: 1 + (words[0] in GROUPS)])] = milliseconds(run, words)
    with ExitStack() as stack:
        ready = running_server(folder, "--no-jobs")
        found["serve, until it is ready"] = milliseconds(stack.enter_context, ready)
    groups = get_group(app).commands
    require_all(
        (f"{g} {name}" for g in GROUPS for name in groups[g].commands), [*found, *NOT_TIMED]
    )
    return {name: Timing(each, each) for name, each in found.items()}
