"""What a proxy answers in the server's place costs nothing."""

import threading
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest

from parkstill_core.media.images import encode_jpeg
from parkstill_core.wire.protocol import layout_digest
from parkstill_core.wire.status_csv import Report
from parkstill_edge.store import AgentStore
from parkstill_edge.uplink.outbox import REPORT, Outbox, pack_report
from tests.core.scenes import LAYOUT, draw_lot, lot_jpeg, statuses_with
from tests.servers import wait_until

PAGE = {"Content-Type": "text/html"}, b"<h1>Refused</h1>"
JSON = {"Content-Type": "application/json"}, b'{"detail": "the body is too large: over 1 MB"}'


@pytest.mark.parametrize("state", ["live", "onboarding"])
@pytest.mark.parametrize("answer", [(400, *PAGE), (413, *JSON), (422, *JSON)], ids=str)
def test_a_refusal_is_a_fault_and_no_loss(server, running, drop, state, answer):
    server.state = state
    server.interfere = lambda name, _: name in ("frames", "statuses") and answer
    drop(0, {1}), drop(1, {2})
    with running():
        assert f"a proxy answered {answer[0]}" in wait_until(lambda: server.faults.get("proxy"))
        server.interfere = lambda *_: None
        wait_until(lambda: len(server.frames + server.reports) == 2 and not server.faults)
    assert server.health["set_aside"] == 0


def test_a_frame_over_the_limit_holds_up_no_smaller_one(server, running, drop):
    def limit(name, request):
        return name == "frames" and len(request.body) > len(lot_jpeg()) and (413, *PAGE)

    server.state, server.interfere = "onboarding", limit
    drop(0, image=encode_jpeg(draw_lot(noise=40), 100)), drop(1), drop(2)
    with running():
        wait_until(lambda: len(server.frames) == 2)
        drop(3)
        wait_until(lambda: len(server.frames) == 3)
        assert "a proxy answered 413" in server.faults["proxy"]
        server.interfere = lambda *_: None
        wait_until(lambda: len(server.frames) == 4 and not server.faults)
    assert server.health["set_aside"] == 0


def test_batches_shrink_to_pass_a_limit(server, make_agent, drop, tmp_path):
    drop(0)
    make_agent(once=True).run()
    parked = [{number % 12, number % 7} for number in range(200)]
    with closing(AgentStore(next(tmp_path.glob("*.sqlite")))) as store:
        outbox = Outbox(store, 2**30, threading.Event())
        for minute, cars in enumerate(parked):
            at = datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=minute)
            body = pack_report(Report(at, statuses_with(cars), 1))
            outbox.add(REPORT, at, body, layout=layout_digest(LAYOUT.model_dump_json()))
    refused = []

    def limit(name, request):
        if name == "statuses" and len(request.body) > 500:
            refused.append(request)
            return 413, *PAGE
        return None

    server.interfere = limit
    make_agent(once=True).run()
    assert server.history()[1:] == [statuses_with(cars) for cars in parked]
    assert 0 < len(refused) < 20


def test_a_wrong_date_is_a_fault_and_moves_no_time(server, running, camera):
    def ten_minutes_fast(name, request):
        status, headers, body = server.answer(name, request)
        return status, headers | {"Date": formatdate(time.time() + 600, usegmt=True)}, body

    server.interfere = ten_minutes_fast
    with running(source=camera.url, interval=0.02):
        wait_until(lambda: server.reports and server.faults)
    assert server.reports[0].observed_at <= datetime.now(UTC)
    assert list(server.faults) == ["proxy_clock"]
