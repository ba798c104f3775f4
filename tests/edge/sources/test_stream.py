import logging
import os
import threading
import time
from contextlib import closing, suppress

import numpy as np
import pytest

from parkstill_edge.sources import stream
from parkstill_edge.sources.capture import SourceError
from parkstill_edge.sources.stream import StreamCamera
from tests.core.scenes import draw_lot, statuses_with, write_video
from tests.core.videos import grainy_video, with_losses
from tests.edge.sources.rtsp import PASSWORD, Player, rtsp_server
from tests.servers import wait_until

BITS = 10
QUIET_X265 = {"x265-params": "log-level=none:bframes=0:open-gop=0:pools=none"}


def numbered(number):
    """A frame that spells its number in black and white bars."""
    bits = np.array([255 * (number >> bit & 1) for bit in range(BITS)], np.uint8)
    return np.tile(bits.repeat(16)[None, :, None], (64, 1, 3))


def number_in(frame):
    bars = frame[32, 8::16, 0].tolist()
    assert all(abs(level - 128) > 64 for level in bars), "a grey or smeared picture"
    return sum((level > 128) << bit for bit, level in enumerate(bars))


@pytest.fixture
def address(tmp_path):
    with rtsp_server(tmp_path) as address:
        yield address


def counting(tmp_path, keyframe_every, codec="h264"):
    frames = [numbered(number) for number in range(2**BITS)]
    options = {"g": str(keyframe_every)} | (QUIET_X265 if codec == "hevc" else {})
    return write_video(tmp_path / "count.mp4", frames, 25, codec, **options)


def opened(address, interval, timeout=60):
    return closing(StreamCamera(address, None, {"rtsp_transport": "tcp"}, interval, timeout))


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_slow_reader_gets_the_newest_frame_even_between_keyframes(tmp_path, address, codec):
    with Player(counting(tmp_path, 50, codec), address) as player, opened(address, 0.1) as camera:
        first = number_in(camera.grab())
        wait_until(lambda: player.sent > first + 35)
        assert number_in(camera.grab()) > first + 15


def test_only_the_keyframes_that_are_asked_for_are_decoded(tmp_path, address):
    with Player(counting(tmp_path, 5), address) as player, opened(address, 20) as camera:
        first = number_in(camera.grab())
        wait_until(lambda: player.sent > first + 25)
        decoded = camera.frames_decoded
        numbers = [number_in(camera.grab()) for _ in range(2)]
        assert camera.frames_decoded == decoded + 2
    assert first + 10 < numbers[0] < numbers[1]


def test_a_stalled_stream_gives_no_old_picture(tmp_path, address):
    with Player(counting(tmp_path, 5), address) as player, opened(address, 0, timeout=2) as camera:
        camera.grab()
        player.paused = True
        with pytest.raises(SourceError, match="stalled"):
            for _ in range(50):  # A few may still be on their way.
                camera.grab()


def test_a_stream_that_is_stalled_when_opened_is_not_waited_for_again(tmp_path, address):
    with Player(counting(tmp_path, 5), address) as player:
        player.paused = True
        time.sleep(0.2)
        with opened(address, 0, timeout=1) as camera:
            camera._arrived.wait = lambda _: pytest.fail("a second wait")
            with pytest.raises(SourceError, match="stalled"):
                camera.grab()


def test_keyframes_may_be_further_apart_than_the_timeout(tmp_path, address, monkeypatch):
    with Player(counting(tmp_path, 100), address) as player:
        wait_until(lambda: player.sent > 5)
        with opened(address, 0.1, timeout=1.5) as camera:
            assert number_in(camera.grab()) >= 100
        monkeypatch.setattr(stream, "_LONGEST_KEYFRAME_GAP", 0)
        with opened(address, 0.1, 1.5) as camera, pytest.raises(SourceError, match="no keyframe"):
            camera.grab()


@pytest.mark.parametrize("codec", ["h264", "hevc"])
def test_a_damaged_stream_is_a_fault_until_it_mends(tmp_path, address, server, running, codec):
    whole = grainy_video(tmp_path / "whole.mp4", codec, 4)
    with running(source=address, interval=0.05):
        with Player(with_losses(whole, tmp_path / "lost.mp4", {0}), address):
            wait_until(lambda: "damaged" in server.faults.get("source", "") and server.reports)
            assert {one for seen in server.history() for one in seen.values()} == {"unknown"}
        with Player(whole, address):
            wait_until(lambda: server.statuses() == statuses_with({3}) and not server.faults)


def test_a_video_files_damage_is_reported_at_its_own_time(tmp_path, server, make_agent):
    whole = grainy_video(tmp_path / "whole.mp4", "h264", 8)
    video = with_losses(whole, tmp_path / "20260301T080000Z.mp4", {4})
    make_agent(source=str(video), interval=0.16, once=True).run()
    assert server.history() == [statuses_with({3}), dict.fromkeys(statuses_with({3}), "unknown")]
    assert server.reports[1].observed_at.year == 2026
    assert "damaged" in server.faults["source"]


def test_the_agent_reopens_a_stream_and_logs_no_password(
    tmp_path, address, server, running, caplog
):
    def lot(cars):
        frames = [draw_lot(cars, seed) for seed in range(5)]
        return Player(write_video(tmp_path / "lot.mp4", frames, 25), address)

    caplog.set_level(logging.INFO, "parkstill_edge")
    with running(source=address, interval=0.05):
        wait_until(lambda: "source" in server.faults)
        with lot({3}):
            wait_until(lambda: server.statuses() == statuses_with({3}) and not server.faults)
        wait_until(lambda: set(server.statuses().values()) == {"unknown"})
        with lot({3}):
            wait_until(lambda: server.statuses() == statuses_with({3}))
    assert "reading rtsp://127.0.0.1" in caplog.text
    assert PASSWORD not in caplog.text + str(server.health)


def test_a_wrong_password_is_named_and_not_shown(address):
    with pytest.raises(SourceError, match="401") as failure, opened(address.replace("2@", "3@"), 1):
        pass
    assert "hunter" not in str(failure.value)


def test_a_device_that_gives_raw_frames(tmp_path):
    """A pipe stands in for a USB camera, and carries the pixels that most of them give."""

    def film():
        with suppress(BrokenPipeError), (tmp_path / "device").open("wb", buffering=0) as pipe:
            while not done.wait(0.02):
                pipe.write(bytes([81, 90, 81, 240]) * (32 * 48))  # Red.

    os.mkfifo(tmp_path / "device")
    done = threading.Event()
    threading.Thread(target=film, daemon=True).start()
    options = {"video_size": "64x48", "pixel_format": "yuyv422"}
    with closing(StreamCamera(str(tmp_path / "device"), "rawvideo", options, 1, 20)) as camera:
        frames = [camera.grab() for _ in range(3)]
    done.set()
    assert np.abs(np.array(frames) - [255, 0, 0]).max() < 8
