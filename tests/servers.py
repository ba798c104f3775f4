"""The real server in a process of its own, and short ways to call its API."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from itertools import cycle
from pathlib import Path

import httpx2

ADMIN_TOKEN = "admin-token-for-tests"
# Each worker has its own thousand, below those that the system gives to outgoing connections.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", f"gw{os.getpid()}").removeprefix("gw"))
_PORTS = cycle(range(20_000 + _WORKER % 12 * 1000, 21_000 + _WORKER % 12 * 1000))


def free_port():
    """A port that nothing else will take while a server starts, which may be seconds."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port := next(_PORTS)))
            return port


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def wait_until(find, seconds=120):
    """Gives `find()` once it is true."""
    start = time.monotonic()
    while not (found := find()):
        waited = time.monotonic() - start
        assert waited < seconds, f"gave up waiting for {find}"
        # Most waits are short, and in a long one the asking takes the processor from the work.
        time.sleep(min(0.01 + waited / 10, 0.25))
    return found


def command(name):
    return str(Path(sys.executable).with_name(name))


def with_file_limit(arguments, files):
    """The same command, unable to open more than that many files."""
    return ["sh", "-c", f'ulimit -n {files} && exec "$@"', "sh", *arguments]


class Process:
    """A command with its children, which can be killed and started again."""

    def __init__(self, arguments, log, **variables):
        self._arguments = [str(argument) for argument in arguments]
        self._environment = os.environ | {name: str(value) for name, value in variables.items()}
        self.log = log
        self.start()

    def start(self):
        with self.log.open("ab") as output:
            self.handle = subprocess.Popen(
                self._arguments,
                env=self._environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.handle.pid, signal.SIGKILL)
        self.handle.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.handle.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.handle.wait(15)
        self.kill()


def settings_as_variables(settings):
    return {f"PARKSTILL_{name.upper()}": value for name, value in settings.items()}


class Api:
    """`http` sends the admin token unless a call gives other headers."""

    def __init__(self, http):
        self.http = http
        http.headers.update(bearer(ADMIN_TOKEN))

    def call(self, method, path, **options):
        answer = self.http.request(method, f"/v1/{path}", **options)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def add_camera(self, camera, layout=None, lot="lot", timezone="UTC", days=7):
        """Adds the lot too, and gives the camera's token."""
        self.call("PUT", f"lots/{lot}", json={"name": lot, "timezone": timezone})
        added = self.call("POST", "cameras", json={"id": camera, "lot": lot, "days": days})
        if layout:
            self.set_layout(camera, layout)
        return added["token"]

    def set_layout(self, camera, layout):
        return self.call("PUT", f"cameras/{camera}/layout", json=layout.model_dump())

    def camera(self, camera):
        return self.get(f"cameras/{camera}")

    def post_frame(self, camera, data, captured_at=None, **options):
        params = {"captured_at": str(captured_at)} if captured_at else {}
        return self.http.post(
            f"/v1/cameras/{camera}/frames", content=data, params=params, **options
        )

    def post_report(self, camera, at, statuses, **options):
        rows = "".join(f"{at},{space},{status}\n" for space, status in statuses.items())
        body = f"observed_at,space_id,status\n{rows}"
        return self.http.post(f"/v1/cameras/{camera}/statuses", content=body, **options)

    def counts(self, lot="lot"):
        now = self.get(f"lots/{lot}/occupancy")
        assert now["occupied"] + now["empty"] + now["unknown"] == now["capacity"]
        return now["occupied"], now["empty"], now["unknown"]


class Server(Api):
    def __init__(self, http, url, process):
        super().__init__(http)
        self.url, self.process = url, process

    def wait_until_ready(self):
        def ready():
            assert self.process.handle.poll() is None, self.process.log.read_text()
            with suppress(httpx2.TransportError):
                return self.http.get("/readyz").is_success

        wait_until(ready)

    def wait_until_live(self, camera, seconds=600):
        def live():
            seen = self.camera(camera)
            assert not (seen["last_training"] and seen["state"] == "onboarding"), seen
            assert not any(job["stopped"] for job in seen["failing_jobs"]), seen
            return seen["state"] == "live"

        wait_until(live, seconds)


@contextmanager
def running_server(folder, *flags, **settings):
    """`parkstill serve` on a spare port. With `--no-jobs` it starts faster and labels nothing."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    folder.mkdir(parents=True, exist_ok=True)
    variables = settings_as_variables({"admin_token": ADMIN_TOKEN, "data_dir": folder} | settings)
    arguments = [command("parkstill"), "serve", "--port", port, *flags]
    with (
        Process(arguments, folder / "server.log", **variables) as process,
        httpx2.Client(base_url=url, timeout=60) as http,
    ):
        server = Server(http, url, process)
        server.wait_until_ready()
        yield server
