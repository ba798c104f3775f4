"""10,000 simulated cameras report to PostgreSQL over HTTP, beside a row-per-space baseline.

python -m benchmarks.city [--seconds 120] [--agents] [--burst 0]
"""

import argparse
import asyncio
import itertools
import random
import socket
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
import uvloop
from sqlalchemy import insert, literal, select, text

from benchmarks import city_baseline
from benchmarks.load import connections, flat_out, paced, request
from benchmarks.timing import print_delays, print_table
from parkstill_core.text.times import format_time
from parkstill_core.wire.protocol import LAYOUT_HEADER, SINCE_HEADER, layout_digest
from parkstill_server.auth.tables import tokens
from parkstill_server.auth.tokens import digest_of
from parkstill_server.backend import Backend
from parkstill_server.base import clock
from parkstill_server.base.settings import Settings
from parkstill_server.sites.tables import cameras, layouts, lots
from tests.deploy.conftest import parkstill
from tests.server.conftest import layout_of
from tests.servers import Process, free_port, running_server, wait_until
from tests.services import running_postgres, running_redis

CAMERAS, CAMERAS_PER_LOT, INTERVAL, POLL_INTERVAL = 10_000, 5, 30, 60
SPACES = [str(number) for number in range(100)]
CHANGING, SENDERS, QUESTIONS = 3, 64, 20


def add_city(server, backend):
    """Adds one camera through the API and copies it. Camera n's token is `token-n`."""
    server.add_camera("model", layout_of(*SPACES))
    numbers = range(2, CAMERAS + 2)
    live = {"state": "live", "days": 7, "layout_version": 1, "onboarding_since": clock.now()}
    with backend.database.write() as connection:
        names = {f"lot-{n % (CAMERAS // CAMERAS_PER_LOT)}" for n in numbers}
        connection.execute(insert(lots), [{"id": n, "name": n, "timezone": "UTC"} for n in names])
        connection.execute(
            insert(cameras),
            [{"pk": n, "id": f"c{n}", "lot_id": f"lot-{n % len(names)}", **live} for n in numbers],
        )
        copies = (
            select(cameras.c.pk, *list(layouts.c)[1:])
            .join(layouts, literal(True))
            .where(cameras.c.pk > 1)
        )
        connection.execute(insert(layouts).from_select(layouts.c.keys(), copies))
        connection.execute(
            insert(tokens),
            [{"digest": digest_of(f"token-{n}"), "camera_pk": n, "created_at": 0} for n in numbers],
        )
    with backend.database.read() as connection:
        # Or else PostgreSQL would tidy up after this set-up during the load.
        connection.execute(text("VACUUM ANALYZE"))
        connection.execute(text("CHECKPOINT"))
    return numbers, sorted(names)


def reports(numbers, prefix, stated, as_agents=False):
    """Each camera in turn. `stated` gives the number of spaces in each report of a round."""
    last_sent, digest = {}, layout_digest(layout_of(*SPACES).model_dump_json())
    chance, statuses = random.Random(0), ("occupied", "empty")
    for count in stated:
        bodies = [
            "".join(
                f"@,{space},{chance.choice(statuses)}\n" for space in chance.sample(SPACES, count)
            )
            for _ in range(50)
        ]
        for n in numbers:
            now = format_time(datetime.now(UTC))
            rows = chance.choice(bodies).replace("@", now)
            basis = (
                {SINCE_HEADER: last_sent.get(n, now), LAYOUT_HEADER: digest} if as_agents else {}
            )
            last_sent[n] = now
            body = f"observed_at,space_id,status\n{rows}".encode()
            yield request("POST", f"/{prefix}/cameras/c{n}/statuses", f"token-{n}", body, basis)


async def hold(port, numbers, lot_ids, key, seconds, as_agents):
    chance = random.Random(1)
    questions = (
        request("GET", f"/v1/lots/{chance.choice(lot_ids)}/occupancy", key)
        for _ in itertools.count()
    )
    # Like agents: every space at first, then the changes.
    stated = itertools.chain([len(SPACES)], itertools.repeat(CHANGING))
    sent = reports(numbers, "v1", stated, as_agents)
    polls = (
        request("GET", f"/v1/cameras/c{n}/assignment", f"token-{n}")
        for n in itertools.cycle(numbers)
    )
    async with connections(port, SENDERS) as send, connections(port, 8) as ask:
        return await asyncio.gather(
            paced(send, sent, CAMERAS / INTERVAL, seconds),
            paced(ask, questions, QUESTIONS, seconds),
            paced(send, polls, CAMERAS / POLL_INTERVAL, seconds * as_agents),
        )


def cpu_seconds(process):
    """Of a process and its children, living or ended."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


async def most(port, messages, seconds):
    async with connections(port, SENDERS) as send:
        await flat_out(send, messages, SENDERS, 2)
        return await flat_out(send, messages, SENDERS, seconds)


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120, help="how long to hold the load")
    parser.add_argument("--burst", type=int, default=5, help="seconds for each top rate")
    parser.add_argument("--agents", action="store_true", help="add agents' headers and polls")
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        postgres = stack.enter_context(running_postgres(fsync=True))
        url = postgres.new_database()
        settings = {
            "database_url": url,
            "broker_url": stack.enter_context(running_redis(folder))[1],
        }
        server = stack.enter_context(running_server(folder, "--processes=2", **settings))
        worker = parkstill("worker --concurrency=1", folder / "worker.log", **settings)
        stack.enter_context(worker)
        backend = stack.enter_context(closing(Backend(Settings(database_url=url))))
        numbers, lot_ids = add_city(server, backend)
        key = server.call("POST", "readers", json={"id": "planner"})["token"]

        def ask(query):
            with backend.database.read() as connection:
                return connection.scalar(text(query))

        assert (ask("SHOW fsync"), ask("SHOW synchronous_commit")) == ("on", "on")
        empty_size = ask("SELECT pg_database_size(current_database())")
        port = server.http.base_url.port
        parts = {
            "the API": server.process.handle.pid,
            "PostgreSQL": postgres.pid,
            "the worker": worker.handle.pid,
        }
        before = {name: cpu_seconds(psutil.Process(pid)) for name, pid in parts.items()}
        psutil.cpu_percent()
        load = hold(port, numbers, lot_ids, key, options.seconds, options.agents)
        stored, answered, polled = uvloop.run(load)
        held = f"Held for {options.seconds} s, the machine {psutil.cpu_percent():.0f}% busy"
        assert ask("SELECT count(*) FROM reports") == len(stored)
        print_delays(
            held,
            {
                f"Reports, {CAMERAS / INTERVAL:.0f} a second, all stored": stored,
                f"Current occupancy, {QUESTIONS} a second": answered,
            }
            | ({f"Polls, {CAMERAS / POLL_INTERVAL:.0f} a second": polled} if polled else {}),
        )
        for name, pid in parts.items():
            spent = cpu_seconds(psutil.Process(pid)) - before[name]
            print(
                f"All the CPU time of {name}, for each report: {spent / len(stored) * 1000:.2f} ms"
            )
        if not options.burst:
            return
        ours = (ask("SELECT pg_database_size(current_database())") - empty_size) / len(stored)

        with backend.database.write() as connection:
            city_baseline.statuses.create(connection)
            connection.execute(text(city_baseline.KEY))
        plain_port = free_port()
        plain = [
            sys.executable,
            "-m",
            "uvicorn",
            "--factory",
            "benchmarks.city_baseline:create_app",
        ]
        plain += ["--workers=2", "--no-access-log", f"--port={plain_port}"]
        log = folder / "plain.log"
        stack.enter_context(Process(plain, log, PARKSTILL_DATABASE_URL=url))
        wait_until(lambda: log.read_text().count("startup complete") == 2 and listening(plain_port))

        rates = {}
        for name, at, prefix, stated in (
            ("Baseline, one batch insert a report", plain_port, "insert", len(SPACES)),
            ("Baseline, one `COPY` a report", plain_port, "copy", len(SPACES)),
            ("Parkstill, sent three changes", port, "v1", CHANGING),
            ("Parkstill, sent every space", port, "v1", len(SPACES)),
        ):
            messages = reports(numbers, prefix, itertools.repeat(stated))
            rates[name] = uvloop.run(most(at, messages, options.burst))

        theirs = ask(
            "SELECT pg_total_relation_size('plain_statuses') / count(*) FROM plain_statuses"
        )
        theirs *= len(SPACES)
    disk = [f"{theirs:,} B"] * 2 + [f"{ours:.0f} B, {theirs / ours:.0f}× less"] * 2
    first = next(iter(rates.values()))
    print_table(
        ["", "Top rate, reports a second", "Against the first", "Disk a report, with indexes"],
        [
            [name, rate, f"{rate / first:.1f}×", size]
            for (name, rate), size in zip(rates.items(), disk, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
