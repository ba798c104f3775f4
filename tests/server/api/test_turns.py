import asyncio
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from fastapi import Response
from PIL import Image

from parkstill_core.media.images import decode_image
from parkstill_server.api import bodies, turns
from parkstill_server.api.routes import cds
from parkstill_server.api.turns import Lane, Lanes, ReadTurns
from parkstill_server.base.errors import BusyError
from parkstill_server.learning import uploads
from tests.server.conftest import ago, layout_of, on_one_database, refusal, report
from tests.servers import wait_until


def png(width, height):
    file = io.BytesIO()
    Image.new("1", (width, height)).save(file, "PNG")
    return file.getvalue()


class Gate:
    """Holds the calls of a function until it is opened."""

    def __init__(self, function):
        self.entered, self._function, self._open = 0, function, threading.Event()

    def __call__(self, *arguments):
        self.entered += 1
        assert self._open.wait(60)
        return self._function(*arguments)

    @contextmanager
    def holding(self, calls):
        """Starts all the calls, and gives their futures."""
        with ThreadPoolExecutor(len(calls)) as pool:
            try:
                yield [pool.submit(call) for call in calls]
            finally:
                self._open.set()


@on_one_database
def test_long_reads_leave_room_for_reports_frames_and_short_reads(api, backend, monkeypatch):
    api.add_camera("cam", layout_of("A"))
    gate, lane = Gate(cds.Curb.of), api.http.app.state.lanes.long_reads
    monkeypatch.setattr(cds.Curb, "of", gate)

    def download():
        return api.http.get("/v1/feeds/cds/lot/metrics/sessions").status_code

    with gate.holding([download] * 50) as downloads:
        wait_until(lambda: (lane._waiting, gate.entered) == (49, 1), 30)
        assert backend.database.engine.pool.checkedout() == 1
        report(api, "cam", ago(seconds=1), A="occupied")
        assert api.post_frame("cam", png(64, 48)).status_code == 202
        assert api.counts() == (1, 0, 0)
    assert {each.result() for each in downloads} == {200}


@on_one_database
def test_large_pictures_are_decoded_one_at_a_time_and_small_ones_pass(api, monkeypatch):
    cameras, large, small = [f"cam-{n}" for n in range(10)], png(3000, 2000), png(64, 48)
    for camera in cameras:
        api.add_camera(camera)
    gate, lane = Gate(decode_image), api.http.app.state.lanes.large_pictures
    monkeypatch.setattr(
        uploads, "decode_image", lambda data: (decode_image if data == small else gate)(small)
    )
    with gate.holding([lambda c=c: api.post_frame(c, large) for c in cameras]) as posts:
        wait_until(lambda: (lane._waiting, gate.entered) == (9, 1), 30)
        assert api.post_frame("cam-0", small).status_code == 202
    assert {each.result().status_code for each in posts} == {202}


@on_one_database
def test_a_full_backlog_is_refused_before_the_frame_is_decoded(api, backend):
    backend.settings.max_backlog = 1
    api.add_camera("cam")
    assert api.post_frame("cam", png(64, 48)).status_code == 202
    assert api.post_frame("cam", b"not a picture").status_code == 429


@on_one_database
def test_waiting_bodies_are_bounded_and_reports_still_pass(api, monkeypatch):
    api.add_camera("cam", layout_of("A"))
    frame, gate = png(64, 48) + bytes(100_000), Gate(uploads.stamp_of)
    monkeypatch.setattr(bodies, "MAX_HELD_BYTES", 150_000)
    monkeypatch.setattr(uploads, "stamp_of", gate)
    with gate.holding([lambda: api.post_frame("cam", frame)]):
        wait_until(lambda: gate.entered, 30)
        status, detail = refusal(api.post_frame("cam", frame))
        assert (status, "too many large bodies" in detail) == (429, True)
        report(api, "cam", ago(seconds=1), A="occupied")
    assert api.post_frame("cam", frame).status_code == 202


def test_callers_alternate_and_a_full_queue_refuses(monkeypatch):
    monkeypatch.setattr(turns, "share_of_files", lambda _: 3)
    lane, order = Lane("things", 1), []

    async def work(caller):
        async with lane.turn(caller):
            order.append(caller)
            await asyncio.sleep(0)

    async def main():
        return await asyncio.gather(*map(work, "aaabc"), return_exceptions=True)

    *served, last = asyncio.run(main())
    assert (order, served, type(last)) == (list("abaa"), [None] * 4, BusyError)


def test_a_wait_that_is_too_long_is_refused_and_costs_no_turn(monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAIT_SECONDS", 0.01)
    lane = Lane("things", 1)

    async def main():
        async with lane.turn("a"):
            with pytest.raises(BusyError, match="too many things"):
                await lane.turn("b").__aenter__()
        async with lane.turn("b"):
            return "served"

    assert asyncio.run(main()) == "served"


def test_a_slow_reader_keeps_no_turn_and_what_waits_to_be_sent_is_bounded(monkeypatch):
    body = bytes(range(256)) * 4000
    monkeypatch.setattr(turns, "MAX_UNSENT_BYTES", 2 * len(body))
    app = ReadTurns(Response(body), Lanes())
    scope = {"type": "http", "method": "GET", "path": "/v1/lots/a/sessions", "headers": []}

    async def main():
        reading, statuses = asyncio.Event(), asyncio.Queue()

        async def read():
            parts = []

            async def send(message):
                if "status" in message:
                    statuses.put_nowait(message["status"])
                else:
                    await reading.wait()
                    parts.append(message["body"])

            await app(dict(scope), asyncio.Event().wait, send)
            return b"".join(parts)

        async with asyncio.timeout(30):
            readers = [asyncio.create_task(read()) for _ in range(3)]
            assert [await statuses.get() for _ in readers] == [200, 200, 429]
            reading.set()
            assert (await asyncio.gather(*readers)).count(body) == 2
            assert await read() == body

    asyncio.run(main())
