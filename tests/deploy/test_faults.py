"""One camera's whole loop through real Celery workers, while each part fails in turn."""

import errno
import itertools
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx2
import numpy as np
import psycopg
import pytest
from redis import Redis

from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_core.privacy.stamps import stamp_of
from parkstill_server.base import clock
from tests.deploy.conftest import parkstill
from tests.servers import Api, running_server, wait_until
from tests.services import running_postgres


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk to fill")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def filled(disk):
    with pytest.raises(OSError) as failure:
        (disk / "filler").write_bytes(bytes(33 * 2**20))
    assert failure.value.errno == errno.ENOSPC
    yield
    (disk / "filler").unlink()


def identity(jpeg):
    """What masking leaves the same. A file that was cut short does not decode."""
    return stamp_of(jpeg).original, decode_image(jpeg).shape


class Sender:
    """Sends as an agent does: each item again and again, until it is acknowledged."""

    def __init__(self, url, send, items):
        self.acknowledged, self.failures = [], 0
        self._url, self._send, self._items = url, send, items
        self.stop = threading.Event()

    def run(self):
        with httpx2.Client(base_url=self._url, timeout=30) as http:
            for item in itertools.takewhile(lambda _: not self.stop.is_set(), self._items):
                wait_until(lambda item=item: self._try(Api(http), item) or self.stop.is_set())

    def _try(self, api, item):
        with suppress(httpx2.TransportError):
            answer = self._send(api, item)
            if answer.is_success:
                self.acknowledged.append(item)
                return True
            assert answer.status_code == 503, answer.text
        self.failures += 1
        return False

    def wait_for_more(self, count):
        goal = len(self.acknowledged) + count
        wait_until(lambda: len(self.acknowledged) >= goal)


def test_nothing_is_lost_and_the_camera_goes_live_once(tmp_path, redis, small_disk, simulated):
    layout, frames = simulated
    redis_process, broker_url = redis
    with ExitStack() as stack:
        postgres = stack.enter_context(running_postgres())
        database_url = postgres.new_database()
        settings = {
            "database_url": database_url,
            "broker_url": broker_url,
            "storage_url": small_disk,
            "min_free_mb": 0,
            "max_backlog": 5000,
            "lease_seconds": 6,
        }

        def sql(query):
            with psycopg.connect(database_url) as connection:
                return connection.execute(query).fetchall()

        def start(arguments):
            return stack.enter_context(parkstill(arguments, tmp_path / "jobs.log", **settings))

        def holds(kind):
            return sql(f"SELECT 1 FROM jobs WHERE kind = '{kind}' AND lease IS NOT NULL")

        # The API runs a scheduler, so this makes two.
        server = stack.enter_context(running_server(tmp_path / "api", "--processes=2", **settings))
        start("scheduler")
        server.add_camera("cam", layout, days=3)
        server.add_camera("meter", layout, lot="other")
        server.add_camera("spare", lot="other")  # With no layout, its frames are only stored.
        times = [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=n) for n in range(4000)]
        tiny = encode_jpeg(np.zeros((32, 32, 3), np.uint8))
        reports = Sender(
            server.url, lambda api, at: api.post_report("meter", at, {"A1": "empty"}), times
        )
        uploads = Sender(server.url, lambda api, at: api.post_frame("spare", tiny, at), times)

        def survive(fail, recover):
            for sender in (reports, uploads):
                sender.wait_for_more(10)
            seen = reports.failures, uploads.failures
            fail()
            wait_until(lambda: reports.failures > seen[0] and uploads.failures > seen[1])
            recover()
            for sender in (reports, uploads):
                sender.wait_for_more(10)

        with ThreadPoolExecutor() as threads:
            running = [threads.submit(sender.run) for sender in (reports, uploads)]
            try:
                survive(server.process.kill, server.process.start)
                labeller = start("worker --queue=labelling --concurrency=1")
                wait_until(lambda: sql("SELECT 1 FROM jobs"))
                survive(postgres.crash, postgres.start)
            finally:
                reports.stop.set()
                uploads.stop.set()
            for each in running:
                each.result()

        with filled(small_disk):
            at, jpeg, _ = frames[0]
            refused = wait_until(
                lambda: (a := server.post_frame("cam", jpeg, at)).status_code != 503 and a
            )
            assert (refused.status_code, "No space left" in refused.text) == (507, True)
            assert server.camera("cam")["progress"]["frames_waiting"] == 0

        def post(some):
            for at, jpeg, _ in some:
                wait_until(lambda: server.post_frame("cam", jpeg, at).is_success)  # noqa: B023

        post(frames[:12])
        wait_until(lambda: holds("label"))
        labeller.kill()
        assert server.camera("cam")["progress"]["frames_waiting"] > 0
        labeller.start()
        post(frames[12:19])
        wait_until(lambda: server.camera("cam")["state"] == "training")

        # The message that would wake a trainer is lost with Redis.
        with Redis.from_url(broker_url) as queue:
            wait_until(lambda: queue.llen("training"))
        redis_process.kill()
        redis_process.start()
        trainer = start("worker --queue=training --concurrency=2")
        wait_until(lambda: holds("train"))
        trainer.kill()
        assert not sql("SELECT 1 FROM releases")
        trainer.start()
        server.wait_until_live("cam")
        # The labeller outlived Redis too.
        post(frames[19:])
        wait_until(lambda: server.camera("cam")["progress"]["frames_waiting"] == 0)

        assert sql("SELECT number FROM releases") == [(1,)]
        assert sql("SELECT passed FROM trainings") == [(True,)]
        assert server.camera("cam")["failing_jobs"] == []

        def stored(table, columns, camera, condition="true"):
            return sql(
                f"SELECT {columns} FROM {table} JOIN cameras ON pk = camera_pk "
                f"WHERE cameras.id = '{camera}' AND {condition} ORDER BY 1"
            )

        def files(camera):
            rows = stored("frames", "captured_at, key", camera, "stage <> 'receiving'")
            return [(at, (small_disk / key).read_bytes()) for at, key in rows]

        def instants(moments):
            return [clock.instant(moment.replace(tzinfo=UTC)) for moment in moments]

        taken = instants(at for at, _, _ in frames)
        assert [(at, identity(file)) for at, file in files("cam")] == [
            (at, identity(frame[1])) for at, frame in zip(taken, frames, strict=True)
        ]
        assert stored("reports", "observed_at", "cam") == [(at,) for at in taken]
        assert files("spare") == [(at, tiny) for at in instants(uploads.acknowledged)]
        assert stored("reports", "observed_at", "meter") == [
            (at,) for at in instants(reports.acknowledged)
        ]
