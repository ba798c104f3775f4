"""Times every command of an operator's or a planner's, from start to exit, on the cities of
`routes.py`. It fails if one of them is not timed.

python -m benchmarks.operating
"""

import os
import subprocess
from contextlib import ExitStack
from functools import partial

from typer.main import get_group

from benchmarks.sites import CAMERA, LOT, SCALES, grid_layout, running_site
from benchmarks.timing import milliseconds, print_scales, repeated, require_all
from parkstill_cli.main import app
from tests.servers import ADMIN_TOKEN, command, running_server

RUNS = 3
# In an order in which each can run, with `n` as the run's number.
COMMANDS = """
lot add {lot} --timezone Europe/Rome
lot list
lot occupancy {lot}
lot history {lot}
lot export {lot} sessions
lot publish {lot}
lot unpublish {lot}
camera add new-{n} --lot {lot} --layout layout.json
camera layout new-{n} layout.json --new-view
camera list
camera show {camera}
camera alerts
camera days {camera} 9
camera retrain {camera}
camera rollback {camera} 2
camera retry {camera}
camera reopen {camera}
space list {lot}
space set {lot} {camera}:1 --kind loading
space share {lot} --camera {camera} --camera new-{n}
space unshare {lot} {camera}:{n}
camera delete new-{n} --yes
closure add {lot} --start 2020-01-01
closure list {lot}
closure end {lot} {closure}
closure delete {lot} {closure}
token issue --reader new-{n}
token list
token revoke --reader new-{n}
migrate
check
""".strip().splitlines()


def time_site(scale):
    with running_site(scale) as server:
        folder = server.process.log.parent
        (folder / "layout.json").write_text(grid_layout(100 * scale).model_dump_json())
        variables = {"SERVER": server.url, "ADMIN_TOKEN": ADMIN_TOKEN, "DATA_DIR": str(folder)}
        options = {
            "env": os.environ | {f"PARKSTILL_{name}": value for name, value in variables.items()},
            "cwd": folder,
            "check": True,
            "capture_output": True,
        }

        def run(line, n):
            if "retrain" in line:  # No job ends the training that the last run began.
                server.call("PUT", f"cameras/{CAMERA}/release", json={"number": 1})
            closure = 10 * scale + n + 1  # Every tenth lot has one already.
            words = line.format(lot=LOT, camera=CAMERA, n=n + 1, closure=closure).split()
            return milliseconds(subprocess.run, [command("parkstill"), *words], **options)

        def start(_):
            with ExitStack() as stack:
                return milliseconds(stack.enter_context, running_server(folder))

        timings = {
            " ".join(line.split()[:2]): repeated(partial(run, line), RUNS) for line in COMMANDS
        }
        return timings | {"serve (until it is ready)": repeated(start, RUNS)}


def main():
    small, large = map(time_site, SCALES)
    wanted = (
        f"{group} {name}"
        for group in ("lot", "camera", "token", "space", "closure")
        for name in get_group(app).commands[group].commands
    )
    require_all(wanted, small)
    print_scales("Command", small, large)


if __name__ == "__main__":
    main()
