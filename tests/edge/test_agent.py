"""The agent against a link, a camera and a server that misbehave."""

import logging
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pytest

from parkstill_core.errors import ParkstillError
from parkstill_core.media.images import encode_jpeg
from parkstill_core.privacy.stamps import stamp_of
from tests.core.scenes import (
    ALL_UNKNOWN,
    draw_lot,
    lot_jpeg,
    statuses_with,
    write_video,
)
from tests.edge.stand_ins import refusal, reports_in
from tests.servers import wait_until


@pytest.fixture
def said(caplog):
    caplog.set_level(logging.INFO, "parkstill_edge")
    return lambda text: caplog.text.count(text)


def test_onboarding_uploads_each_file_once_and_in_order(server, make_agent, drop):
    server.state = "onboarding"
    second, first = drop(21), drop(20)
    make_agent(once=True).run()
    third = drop(22)
    make_agent(once=True).run()
    nine = datetime(2026, 3, 1, 9, tzinfo=UTC)  # Ten o'clock in Rome.
    assert [(at, stamp_of(body).original) for at, body in server.frames] == [
        (nine + timedelta(minutes=30 * step), stamp_of(path.read_bytes()).original)
        for step, path in enumerate([first, second, third])
    ]
    assert not server.reports


def test_a_live_camera_sends_only_changes_and_stores_no_picture(server, make_agent, drop, tmp_path):
    parked = [{0}, {0}, {0}, {0}, {0}, {0, 5}, {5}]
    for step, cars in enumerate(parked):
        drop(step, cars)
    make_agent(once=True).run()
    assert server.history() == [statuses_with(cars) for cars in parked]
    assert [len(report.statuses) for report in server.reports][-3:] == [1, 1, 1]
    assert "frames" not in server.calls
    assert b"JFIF" not in next(tmp_path.glob("*.sqlite")).read_bytes()


def test_frames_still_waiting_at_going_live_leave_as_reports(server, running, drop, tmp_path):
    server.state = "training"
    server.interfere = lambda name, _: name == "frames" and refusal(500, "not now")
    drop(0, {1}), drop(1, {2})
    with running():
        wait_until(lambda: server.calls.count("frames") >= 2)
        server.state = "live"
        wait_until(lambda: len(server.reports) == 2)
    assert server.history() == [statuses_with({1}), statuses_with({2})]
    assert "frames" not in server.calls[server.calls.index("statuses") :]
    assert b"JFIF" not in next(tmp_path.glob("*.sqlite")).read_bytes()


def test_one_bad_file_does_not_stop_a_folder(server, make_agent, drop, said):
    drop(0, {1}), drop(1, image=lot_jpeg()[:900]), drop(2, {2})
    make_agent(once=True).run()
    assert server.history() == [statuses_with({1}), statuses_with({2})]
    assert said("skipped 2026-03-01_00_30_00.jpg: the image is truncated")


def test_an_empty_folder_says_so(server, running, drop, said):
    with running(source_timeout=0.1):
        assert "holds no JPEG" in wait_until(lambda: server.faults.get("source"))
        drop(0)
        wait_until(lambda: server.reports and not server.faults)
    assert said("waiting for the first") == 1


def test_a_replay_waits_for_a_small_outbox(server, make_agent, drop):
    server.state = "onboarding"
    for step in range(8):
        drop(step)
    make_agent(once=True, outbox_mb=0.05).run()
    assert (len(server.frames), server.health["dropped"]) == (8, 0)


def test_a_video_is_sampled_in_its_own_time_and_only_once(server, make_agent, tmp_path):
    server.state = "onboarding"
    video = write_video(tmp_path / "20260301T100000Z.mp4", [draw_lot()] * 12)
    for _ in range(2):
        make_agent(source=str(video), interval=1, once=True).run()
    assert [f"{at:%H:%M:%S}" for at, _ in server.frames] == ["10:00:00", "10:00:01", "10:00:02"]


def test_it_starts_and_classifies_with_the_server_down(server, make_agent, running, drop, said):
    drop(0)
    make_agent(once=True).run()
    server.down = True
    drop(1, {1}), drop(2, {1, 2})
    with pytest.raises(ParkstillError, match=r"cannot reach .* \(2 items stay in the outbox"):
        make_agent(once=True).run()
    assert said("2 occupied, 10 empty, 0 unknown")
    with running():
        server.down = False
        wait_until(lambda: len(server.reports) == 3)
    assert server.history() == [statuses_with(cars) for cars in ({}, {1}, {1, 2})]


@pytest.mark.parametrize(
    "trouble",
    [
        refusal(401, "revoked"),
        refusal(404, "no such camera"),
        refusal(500, "oops"),
        refusal(507, "the disk is full", {"Retry-After": "0"}),
        (200, {"Content-Type": "text/html"}, b"<h1>Log in to the hotspot</h1>"),
    ],
)
def test_passing_trouble_loses_nothing(server, running, drop, trouble):
    tries = count()
    server.interfere = lambda name, _: name == "statuses" and next(tries) < 2 and trouble
    drop(0, {3})
    with running():
        wait_until(server.statuses)
    assert (server.history(), server.health["set_aside"]) == ([statuses_with({3})], 0)


def test_retry_after_is_obeyed(server, make_agent, drop):
    times = []

    def busy_once(name, _):
        times.extend([time.monotonic()] * (name == "statuses"))
        return name == "statuses" and len(times) == 1 and refusal(429, "", {"Retry-After": "1"})

    server.interfere = busy_once
    drop(0)
    make_agent(once=True).run()
    assert times[1] - times[0] >= 1  # A slow machine only makes it truer.


def test_a_refused_report_is_set_aside_and_its_batch_is_not(server, make_agent, drop, tmp_path):
    def refuse_four_o_clock(name, request):
        times = [report.observed_at for report in reports_in(request)] if name == "statuses" else []
        return datetime(2026, 3, 1, 3, tzinfo=UTC) in times and refusal(422, "not that one")

    parked = [{step, 11} for step in range(11)]
    drop(0, parked[0])
    make_agent(once=True).run()
    for step in range(1, 11):
        drop(step, parked[step])
    server.down = True
    with pytest.raises(ParkstillError, match="10 items"):
        make_agent(once=True).run()
    server.down, server.interfere = False, refuse_four_o_clock
    make_agent(once=True).run()
    assert server.history() == [statuses_with(cars) for cars in parked if 8 not in cars]
    assert server.health["set_aside"] == 1
    with closing(sqlite3.connect(next(tmp_path.glob("*.sqlite")))) as db:
        assert "not that one" in db.execute("SELECT reason FROM set_aside").fetchone()[0]


def test_neither_a_damaged_report_nor_refused_health_jams_the_outbox(
    server, make_agent, drop, tmp_path
):
    drop(0)
    make_agent(once=True).run()
    with closing(sqlite3.connect(next(tmp_path.glob("*.sqlite")))) as db, db:
        db.execute("INSERT INTO outbox (kind, at, body) VALUES ('report', 0, x'00')")
    server.interfere = lambda name, _: name == "health" and refusal(422, "too new")
    drop(1, {1})
    make_agent(once=True).run()
    assert server.statuses() == statuses_with({1})


def test_an_overflow_drops_the_oldest_and_reports_the_gap(server, running, camera):
    server.state, server.down = "onboarding", True
    with running(source=camera.url, interval=0.02, upload_interval=0, outbox_mb=0.1):
        wait_until(lambda: camera.requests > 10)
        server.down = False
        wait_until(lambda: server.frames)
    assert server.health["dropped"] > 0
    assert "the outbox overflowed" in server.faults["gap"]
    assert stamp_of(server.frames[0][1]).original != stamp_of(camera.picture(1)).original


def test_a_camera_uploads_at_its_own_slower_pace(server, running, camera):
    server.state = "onboarding"
    with running(source=camera.url, interval=0.01):
        wait_until(lambda: camera.requests > 5 and server.frames)
    assert len(server.frames) == 1


def test_a_wrong_clock_is_mended_even_in_what_was_queued(server, running, camera):
    server.state, server.down, server.clock_ahead = "onboarding", True, -86400
    with running(source=camera.url, interval=0.01):
        wait_until(lambda: camera.requests > 1)
        server.down = False
        ((captured_at, _),) = wait_until(lambda: server.frames)
    assert abs(captured_at + timedelta(days=1) - datetime.now(UTC)) < timedelta(minutes=5)
    assert "clock" in server.faults


def test_a_covered_camera_gives_unknown_and_a_reason(server, running, drop):
    with running():
        drop(0, {1}), drop(1, image=encode_jpeg(np.zeros((360, 640, 3), np.uint8)))
        wait_until(lambda: server.statuses() == ALL_UNKNOWN)
        assert "black" in wait_until(lambda: server.faults.get("blind"))
        drop(2, {2})
        wait_until(lambda: server.statuses() == statuses_with({2}) and not server.faults)


def test_a_camera_moved_while_the_agent_was_off_is_noticed(server, make_agent, drop):
    drop(0, {1})
    make_agent(once=True).run()
    drop(1, image=encode_jpeg(np.roll(draw_lot({1}), (60, 130), axis=(0, 1))))
    make_agent(once=True).run()
    assert server.history() == [statuses_with({1}), ALL_UNKNOWN]
    assert "moved" in server.faults


@pytest.mark.parametrize(
    ("picture", "reason"),
    [(b'{"error": "busy"}', "but JSON"), (lot_jpeg({1, 2}), "repeating one picture")],
    ids=["rubbish", "frozen"],
)
def test_a_failing_camera_gives_unknown_until_it_recovers(server, running, camera, picture, reason):
    sound = camera.picture
    with running(source=camera.url, interval=0.02, frozen_after=0.1):
        wait_until(lambda: server.statuses() == statuses_with({1, 2}))
        camera.picture = lambda _: picture
        wait_until(lambda: server.statuses() == ALL_UNKNOWN)
        assert reason in wait_until(lambda: server.faults.get("source"))
        camera.picture = sound
        wait_until(lambda: server.statuses() == statuses_with({1, 2}) and not server.faults)


def test_falling_confidence_is_reported_with_no_image(server, make_agent, drop):
    def frame(redness):
        pixels = draw_lot()
        pixels[..., 0] = np.minimum(pixels[..., 0], 255 - redness) + redness
        return encode_jpeg(pixels)

    for day in range(7):
        drop(48 * day + 24, image=frame(0))
    make_agent(once=True).run()
    assert not server.faults
    for day in range(7, 11):
        drop(48 * day + 24, image=frame(27))
    make_agent(once=True).run()
    assert "confidence has fallen" in server.faults["drift"]
    assert not server.frames


def test_once_with_a_wrong_token_says_so(make_agent, drop):
    drop(0)
    with pytest.raises(ParkstillError, match=r"401 .* the token is not valid"):
        make_agent(once=True, token="wrong").run()
