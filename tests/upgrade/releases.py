"""Runs the commands of the first release, or of today's code, as processes of their own."""

import csv
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
import pytest

from tests.servers import ADMIN_TOKEN, Process, Server, command, settings_as_variables

FIRST_COMMIT = "a94d3b7"
_SOURCES = ("shared", "edge_agent", "services")


@dataclass(frozen=True)
class Release:
    """How to start one version's two commands."""

    parkstill: list[str]
    edge: list[str]
    variables: dict[str, str]

    @contextmanager
    def server(self, folder, port, *flags, **settings):
        """`parkstill serve` on a given port, since an agent's store belongs to one address."""
        url = f"http://127.0.0.1:{port}"
        settings = {"admin_token": ADMIN_TOKEN, "data_dir": folder, "quiet_seconds": 0} | settings
        arguments = [*self.parkstill, "serve", "--port", port, *flags]
        variables = self.variables | settings_as_variables(settings)
        with (
            Process(arguments, folder.with_name(f"server-{port}.log"), **variables) as process,
            httpx2.Client(base_url=url, timeout=60) as http,
        ):
            server = Server(http, url, process)
            server.wait_until_ready()
            yield server

    def agent(self, folder, port, camera, token, source, *flags):
        """`parkstill-edge run`, with its store in `folder`."""
        arguments = [*self.edge, "run", "--server", f"http://127.0.0.1:{port}", "--camera", camera]
        arguments += ["--source", source, "--data-dir", folder, "--poll", "0.2", *flags]
        log = folder.with_name(f"agent-{camera}.log")
        log.unlink(missing_ok=True)
        return Process(arguments, log, PARKSTILL_TOKEN=token, **self.variables)

    def classify(self, frames, layout, model):
        """The rows that `parkstill-edge classify` prints."""
        printed = self.run(*self.edge, "classify", frames, "--layout", layout, "--model", model)
        return list(csv.DictReader(printed.splitlines()))

    def run(self, *arguments):
        environment = os.environ | self.variables
        return subprocess.check_output(arguments, env=environment, text=True)


TODAY = Release([command("parkstill")], [command("parkstill-edge")], {})


def check_out_first_release(folder):
    """Takes the first release out of git. It runs on the libraries that are installed now."""
    archive = subprocess.run(
        ["git", "archive", FIRST_COMMIT, *_SOURCES],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    if archive.returncode:
        pytest.skip(f"needs commit {FIRST_COMMIT} in this clone: try `git fetch --unshallow`")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    release = Release(
        [sys.executable, "-c", "from parkstill_cli.main import main; main()"],
        [sys.executable, "-c", "from parkstill_edge.cli import main; main()"],
        {"PYTHONPATH": os.pathsep.join(str(folder / source) for source in _SOURCES)},
    )
    # Were the installed code to come first, these tests would compare it with itself.
    found = release.run(sys.executable, "-c", "import parkstill_core as c; print(c.__file__)")
    assert Path(found).is_relative_to(folder)
    return release


def finish(agent):
    """Waits for an agent that was given `--once`."""
    with agent:
        assert agent.handle.wait(120) == 0, agent.log.read_text()
