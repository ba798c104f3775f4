import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parkstill_core.wire.freshness import status_life
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report
from parkstill_edge.backoff import backoff_seconds
from parkstill_edge.store import AgentStore, StoreError
from parkstill_edge.uplink.deltas import DeltaEncoder
from parkstill_edge.uplink.outbox import FRAME, REPORT, Outbox

START = datetime(2026, 3, 1, tzinfo=UTC)
WRITER = """
import sys, threading
from datetime import UTC, datetime
from pathlib import Path
from parkstill_edge.uplink.outbox import Outbox
from parkstill_edge.store import AgentStore
outbox = Outbox(AgentStore(Path(sys.argv[1])), 2**30, threading.Event())
for number in range(900):
    outbox.add("report", datetime.now(UTC), b"%05d" % number * 1000)
    print(number, flush=True)
"""


def outbox_in(store, limit=2**30):
    return Outbox(store, limit, threading.Event())


def test_what_was_queued_survives_a_kill_in_mid_write(tmp_path):
    command = [sys.executable, "-c", WRITER, tmp_path / "store"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as writer:
        for _ in range(50):
            queued = int(writer.stdout.readline()) + 1
        writer.kill()
    with closing(AgentStore(tmp_path / "store")) as store:
        bodies = [item.body for item in outbox_in(store).oldest(1000)]
    assert len(bodies) >= queued
    assert bodies == [b"%05d" % number * 1000 for number in range(len(bodies))]


def test_an_overflow_is_bounded_counted_and_remembered(tmp_path):
    with closing(AgentStore(tmp_path / "store")) as store:
        outbox = outbox_in(store, 35_000)
        for minute in range(10):
            outbox.add(REPORT, START + timedelta(minutes=minute), bytes(10_000))
    assert (tmp_path / "store").stat().st_size < 90_000
    with closing(AgentStore(tmp_path / "store")) as store:
        outbox = outbox_in(store, 35_000)
        assert [item.at.minute for item in outbox.oldest(10)] == [7, 8, 9]
        assert outbox.losses.dropped == 7
        assert "from 2026-03-01T00:00:00Z to 2026-03-01T00:06:00Z" in outbox.losses.recent_gap()
        assert not outbox.has_room(10_000)


def test_frames_and_reports_keep_their_order(tmp_path):
    with closing(AgentStore(tmp_path / "store")) as store:
        outbox = outbox_in(store)
        for kind in (REPORT, REPORT, FRAME, FRAME, REPORT):
            outbox.add(kind, START, b"")
        batches = []
        while items := outbox.oldest(10):
            batches.append([item.kind for item in items])
            outbox.remove(items)
    assert batches == [[REPORT, REPORT], [FRAME], [FRAME], [REPORT]]


def test_a_full_card_loses_nothing_already_queued(tmp_path):
    with closing(AgentStore(tmp_path / "store")) as store:
        outbox = outbox_in(store)
        outbox.add(REPORT, START, b"first")
        with store.transaction() as db:
            db.execute("PRAGMA max_page_count = 30")
        with pytest.raises(StoreError, match="full"):
            outbox.add(FRAME, START, bytes(500_000))
        outbox.add(REPORT, START, b"second")
        assert [item.body for item in outbox.oldest(10)] == [b"first", b"second"]


def test_a_damaged_file_is_kept_and_replaced(tmp_path):
    (tmp_path / "store").write_bytes(b"rubbish" * 1000)
    with closing(AgentStore(tmp_path / "store")) as store:
        assert store.was_damaged
        assert len(outbox_in(store)) == 0
    assert (tmp_path / "store.damaged").read_bytes() == b"rubbish" * 1000


def test_a_file_in_use_or_from_the_future_is_left_alone(tmp_path):
    with closing(AgentStore(tmp_path / "store")), pytest.raises(StoreError, match="another agent"):
        AgentStore(tmp_path / "store")
    with closing(sqlite3.connect(tmp_path / "store")) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="newer version"):
        AgentStore(tmp_path / "store")


GAPS = st.sampled_from([1, 55, 200, 300, 301, 900, 1800, 5400, 9000])
STATUSES = st.fixed_dictionaries(dict.fromkeys("abc", st.sampled_from(Status)))


@given(st.lists(st.tuples(GAPS, STATUSES, st.integers(0, 9)), min_size=10, max_size=60))
def test_shortened_reports_always_rebuild_the_whole(steps):
    known, at, held, gaps, version = DeltaEncoder(), START, {}, [], 1
    for seconds, statuses, event in steps:
        gap = timedelta(seconds=seconds)
        at += gap
        if event == 0:
            known = DeltaEncoder()  # The agent restarts.
        if event == 1:
            version, held = version + 1, {}
        if gap > status_life(gaps):
            held = {}
        gaps.append(gap)
        sent, known = known.encode(Report(at, statuses, version))
        held |= sent.statuses
        assert sent.statuses
        assert held == statuses


def test_a_late_report_and_the_one_after_it_are_whole():
    known, sizes = DeltaEncoder(), []
    for minute in (5, 6, 2, 7, 8):
        report = Report(START + timedelta(minutes=minute), dict.fromkeys("abc", Status.EMPTY))
        sent, known = known.encode(report)
        sizes.append(len(sent.statuses))
    assert sizes == [3, 1, 3, 3, 1]


@pytest.mark.parametrize(("failures", "most"), [(1, 1), (4, 8), (10**6, 300)])
def test_backoff_doubles_to_a_limit_with_jitter(failures, most):
    waits = {backoff_seconds(failures, 1, 300) for _ in range(20)}
    assert len(waits) > 1
    assert all(most / 2 <= wait <= most for wait in waits)
