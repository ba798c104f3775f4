"""Another lot's reports, and the server's memory and CPU, while one caller asks for too much.

python -m benchmarks.isolation [--postgresql] [LOAD ...]
"""

import argparse
import gzip
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import cv2
import httpx2
import numpy as np
import psutil

from benchmarks.sites import grid_layout
from benchmarks.timing import print_table
from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.media.images import MAX_PIXELS, encode_jpeg
from parkstill_core.wire.status import Status
from parkstill_server.api.connections import raise_file_limit
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.database import replace_rows
from parkstill_server.base.settings import Settings
from parkstill_server.occupancy.entries import Entry
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.cameras import get_camera
from tests.servers import (
    ADMIN_TOKEN,
    Process,
    Server,
    bearer,
    command,
    free_port,
    settings_as_variables,
    wait_until,
    with_file_limit,
)
from tests.services import running_postgres

HEADER = "observed_at,space_id,status\n"
NOW = datetime.now(UTC)
MONTH_AGO = NOW - timedelta(days=30)
SESSIONS = f"/v1/feeds/cds/busy/metrics/sessions?start_time={MONTH_AGO.timestamp() * 1000:.0f}"
SECONDS = 3
REPORT_TIMEOUT = 5
WITH_KEY = {"headers": bearer(ADMIN_TOKEN)}


def add_month(server):
    """A published lot of 200 spaces, where a tenth change every quarter hour."""
    layout, random = grid_layout(200), np.random.default_rng(0)
    server.add_camera("busy", layout, lot="busy")
    server.call("PUT", "lots/busy/published", json={"published": True})
    taken = np.zeros(200, bool)
    for steps in np.array_split(np.arange(30 * 96), 6):
        rows = [HEADER]
        for step in steps.tolist():
            changed = random.choice(200, 20 if step else 200, replace=False)
            taken[changed] ^= True
            at = (MONTH_AGO + timedelta(minutes=15 * step)).isoformat(timespec="seconds")
            rows += (f"{at},{n + 1},{'occupied' if taken[n] else 'empty'}\n" for n in changed)
        server.call("POST", "cameras/busy/statuses", content="".join(rows))


def at_once(server, requests):
    """Sends each (method, path, options) from a thread of its own, and counts the statuses."""

    def send(request):
        method, path, options = request
        try:
            return http.request(method, path, **options).status_code
        except httpx2.TransportError:
            return "no answer"

    with (
        httpx2.Client(base_url=server.url, timeout=90) as http,
        ThreadPoolExecutor(len(requests)) as pool,
    ):
        return Counter(pool.map(send, requests))


@contextmanager
def unread(server, count, path, end="\r\n"):
    """Opens connections that send a request, and gives a way to count the statuses so far."""

    def status(connection):
        try:
            start = connection.recv(12, socket.MSG_DONTWAIT | socket.MSG_PEEK)
        except OSError as error:
            return "no answer" if isinstance(error, BlockingIOError) else "closed"
        return start[9:].decode() or "closed"

    with ExitStack() as stack:
        connections = [stack.enter_context(socket.socket()) for _ in range(count)]
        for connection in connections:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            with suppress(OSError):
                connection.connect(("127.0.0.1", server.http.base_url.port))
                connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n{end}".encode())
        yield lambda: Counter(map(status, connections))


# A load prepares, then calls `measure` with what is to be measured.
def idle(_server, measure):
    return measure(lambda: time.sleep(SECONDS))


def downloads(server, measure):
    return measure(lambda: at_once(server, [("GET", SESSIONS, WITH_KEY)] * 16))


def long_queries(server, measure):
    tables = ("history?step=70&", "week?", "peaks?", "sessions?", "dwell?")
    paths = [f"/v1/lots/busy/{table}format=csv&start={MONTH_AGO:%FT%TZ}" for table in tables]
    paths.append(SESSIONS.replace("sessions", "aggregates"))
    return measure(lambda: at_once(server, [("GET", path, WITH_KEY) for path in paths * 2]))


def holding(count, path, end="\r\n", once_open=False):
    def load(server, measure):
        with unread(server, count, path, end) as statuses:
            if once_open:
                wait_until(lambda: "no answer" not in statuses())
            return measure(lambda: time.sleep(SECONDS) or statuses())

    return load


def many_times(server, measure):
    rows = (f"{MONTH_AGO + timedelta(seconds=n):%d %b %Y %T},1,empty\n" for n in range(100_000))
    options = {
        "content": gzip.compress((HEADER + "".join(rows)).encode()),
        "headers": {"Content-Encoding": "gzip"} | bearer(ADMIN_TOKEN),
    }
    return measure(lambda: at_once(server, [("POST", "/v1/cameras/busy/statuses", options)] * 2))


def late_row(server, measure):
    """One row ahead of 90 days of reports, 30 s apart, that never name its space."""
    layout, interval = grid_layout(100), 30 * clock.SECOND
    server.add_camera("late", layout, lot="late")
    times = range(clock.now() - 90 * clock.DAY, clock.now(), interval)
    positions = {space: place for place, space in enumerate(layout.space_ids)}
    entry = Entry.stating(times[0], 1, {"1": Status.EMPTY}, positions)
    gaps = np.full(5, interval // clock.SECOND, "<u2").tobytes()
    with closing(Backend(server.settings)) as backend, backend.database.write() as connection:
        row = entry._replace(packed_gaps=gaps, life_seconds=300).row(
            get_camera(connection, "late").pk
        )
        replace_rows(connection, reports, [row | {"observed_at": at} for at in times])
    late = f"{HEADER}{clock.moment(times[0] - interval).isoformat()},2,occupied\n"
    options = {"content": late, "headers": bearer(ADMIN_TOKEN)}
    found = measure(lambda: at_once(server, [("POST", "/v1/cameras/late/statuses", options)]))
    assert server.counts("late") == (1, 1, 98)
    return found


def pictures(server, measure):
    """Ten cameras send a frame each, until all are labelled."""
    lot, noon = SimulatedLot(seed=1), datetime(2025, 3, 3, 12)
    ((frame, _),) = lot.frames([noon])
    cameras = [f"large-{n}" for n in range(10)]

    def wait_for_labels(*names):
        for name in names:
            while server.camera(name)["progress"]["frames_waiting"]:
                time.sleep(0.5)

    for camera in ("small", *cameras):
        server.add_camera(camera, lot.layout, lot="pictures")
    server.post_frame("small", encode_jpeg(frame)).raise_for_status()  # Loads the teacher.
    wait_until(lambda: not server.camera("small")["progress"]["frames_waiting"])
    scale = (MAX_PIXELS / frame[..., 0].size) ** 0.5 * 0.999
    large = cv2.resize(frame, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    options = {"content": cv2.imencode(".png", large)[1].tobytes(), "headers": bearer(ADMIN_TOKEN)}

    def upload():
        statuses = at_once(server, [("POST", f"/v1/cameras/{c}/frames", options) for c in cameras])
        wait_for_labels(*cameras)
        return statuses

    return measure(upload)


STREAM = "/v1/events?lot=busy"
# By the server that they need: its limit on open files, and whether it runs jobs.
LOADS = {
    (8192, False): {
        "idle": idle,
        "streams": holding(900, STREAM, once_open=True),
        "many-times": many_times,
        "long-queries": long_queries,
        "downloads": downloads,
        "slow-readers": holding(16, SESSIONS, end=f"Authorization: Bearer {ADMIN_TOKEN}\r\n\r\n"),
        "late-row": late_row,
    },
    (1024, False): {
        "streams-at-limit": holding(1100, STREAM),
        "half-sent-at-limit": holding(1100, STREAM, end="X-"),
    },
    (8192, True): {"pictures": pictures},
}


def measured(server, token, work):
    """Runs `work` while a camera reports ten times a second, on a new connection each time."""
    root = psutil.Process(server.process.handle.pid)
    processes = [root, *root.children(recursive=True)]
    delays, stored, memory, done = [], [], [], threading.Event()

    def cpu_seconds():
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    def watch_memory():
        while not done.wait(0.02):
            memory.append(sum(process.memory_info().rss for process in processes))

    def report():
        at = datetime.now(UTC).isoformat()
        rows = "".join(f"{at},{n + 1},empty\n" for n in range(100))
        sent, answer = time.perf_counter(), None
        with suppress(httpx2.TransportError):
            answer = http.post("/v1/cameras/other/statuses", content=HEADER + rows)
        delays.append(time.perf_counter() - sent)
        stored.append(answer is not None and answer.is_success)

    def keep_reporting():
        # On a schedule, since waiting for each answer would hide a stall as one slow report.
        with ThreadPoolExecutor(10 * REPORT_TIMEOUT) as senders:
            senders.submit(report)
            while not done.wait(0.1):
                senders.submit(report)

    headers = bearer(token) | {"Connection": "close"}
    with (
        httpx2.Client(base_url=server.url, headers=headers, timeout=REPORT_TIMEOUT) as http,
        ThreadPoolExecutor(2) as pool,
    ):
        watchers = [pool.submit(watch_memory), pool.submit(keep_reporting)]
        started, cpu_before = time.perf_counter(), cpu_seconds()
        try:
            statuses = work() or {}
            seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu_before
        finally:
            done.set()
        for watcher in watchers:
            watcher.result()
    return [
        ", ".join(f"{count} × {status}" for status, count in statuses.items()),
        f"{seconds:.1f}",
        f"{sum(stored)} of {len(stored)}",
        *np.percentile(delays, [50, 100]) * 1000,
        max(memory) / 1e6,
        f"{cpu:.1f}",
    ]


@contextmanager
def serving(folder, database_url, files, jobs):
    port = free_port()
    arguments = [command("parkstill"), "serve", "--port", port, "--jobs" if jobs else "--no-jobs"]
    settings = {"admin_token": ADMIN_TOKEN, "data_dir": folder, "database_url": database_url}
    variables = settings_as_variables(settings)
    url = f"http://127.0.0.1:{port}"
    with (
        Process(with_file_limit(arguments, files), folder / "log", **variables) as process,
        httpx2.Client(base_url=url, timeout=60) as http,
    ):
        server = Server(http, url, process)
        server.settings = Settings(data_dir=folder, database_url=database_url or None)
        server.wait_until_ready()
        yield server


def main():
    names = [name for loads in LOADS.values() for name in loads]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", choices=names, help="By default all.")
    parser.add_argument("--postgresql", action="store_true", help="By default SQLite.")
    given = parser.parse_args()
    raise_file_limit()
    rows, token = [], None
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(running_postgres(fsync=True)) if given.postgresql else None
        database_url = postgres.new_database() if postgres else ""
        for (files, jobs), loads in LOADS.items():
            if not (chosen := [name for name in loads if name in (given.loads or names)]):
                continue
            with serving(folder, database_url, files, jobs) as server:
                if token is None:
                    add_month(server)
                    token = server.add_camera("other", grid_layout(100), lot="other")
                for name in chosen:
                    rows.append([name, *loads[name](server, partial(measured, server, token))])
                    print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["Load", "Its answers", "Seconds", "Reports stored", "Median, ms", "Worst"]
    print_table([*header, "Peak MB", "CPU, s"], rows)


if __name__ == "__main__":
    main()
