import math
import os
import socket
import time
from contextlib import closing, suppress
from itertools import count

import pytest
from pymavlink.dialects.v20 import common

from parkstill_core.errors import InputError
from parkstill_core.media.images import encode_jpeg
from parkstill_edge.cli import app
from parkstill_pads.angles import FieldOfView, Offset
from parkstill_pads.mavlink import LandingTargetLink
from parkstill_pads.search import Box
from tests.edge.stand_ins import serving
from tests.pads.scenes import ground, rows_of, run, save, with_pad


class Autopilot:
    def __init__(self, listener):
        self._listener = listener
        self.flags = "--fov", 90, "--mavlink", f"udpout:127.0.0.1:{listener.getsockname()[1]}"

    def heard(self):
        messages, parser = [], common.MAVLink(None)
        with suppress(TimeoutError):
            while True:
                messages += parser.parse_buffer(self._listener.recv(1024))
        return messages


@pytest.fixture
def autopilot():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(0.1)
        yield Autopilot(listener)


@pytest.fixture(autouse=True)
def keep_signal_handlers(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.mark.parametrize(
    ("view", "centre", "degrees"),
    [
        (FieldOfView(90), (320, 180), (0, 0)),
        (FieldOfView(90), (640, 180), (45, 0)),
        (FieldOfView(90), (160, 0), (-26.565, -29.358)),
        (FieldOfView(60, 50), (0, 360), (-30, 25)),
    ],
)
def test_angles_follow_a_pinhole_camera(view, centre, degrees):
    offset = view.offset_of(Box(*centre, *centre), (640, 360))
    assert (math.degrees(offset.x), math.degrees(offset.y)) == pytest.approx(degrees, abs=0.001)


def test_a_live_pad_is_sent_and_no_pad_is_not(autopilot):
    pictures = iter([ground(), with_pad((480, 100))[0], ground(seed=1)])
    with serving(lambda _: (200, {}, encode_jpeg(next(pictures)))) as camera:
        rows = rows_of(run(app, "detect", camera, *autopilot.flags, "--limit", 3, "--max-age", 60))
    (target,) = autopilot.heard()
    assert (target.get_type(), target.frame) == ("LANDING_TARGET", common.MAV_FRAME_BODY_FRD)
    angles = math.atan(160 / 320), math.atan(-80 / 320)
    assert (target.angle_x, target.angle_y) == pytest.approx(angles, abs=0.01)
    assert target.size_x == pytest.approx(math.atan(210 / 320) - math.atan(110 / 320), abs=0.02)
    assert [row["angle_x"] for row in rows] == ["", f"{target.angle_x:.5f}", ""]


def test_nothing_is_sent_for_a_frame_that_came_late(autopilot):
    seeds = count()

    def slow_camera(_):
        time.sleep(0.15)
        return 200, {}, encode_jpeg(with_pad(seed=next(seeds))[0])

    with serving(slow_camera) as camera:
        result = run(app, "detect", camera, *autopilot.flags, "--limit", 2, "--max-age", 0.1)
    assert all(row["x_min"] for row in rows_of(result))
    assert autopilot.heard() == []
    assert result.stderr.count("older than --max-age") == 1


def test_a_frozen_camera_goes_stale(autopilot):
    picture = encode_jpeg(with_pad()[0])

    def frozen_camera(_):
        time.sleep(0.1)
        return 200, {}, picture

    with serving(frozen_camera) as camera:
        run(app, "detect", camera, *autopilot.flags, "--limit", 15, "--max-age", 1)
    sent = autopilot.heard()
    assert len(sent) < 10
    assert len({target.time_usec for target in sent}) == 1


def test_a_recording_is_sent_only_as_a_replay(autopilot, tmp_path):
    image = save(tmp_path / "pad.png", with_pad()[0])
    with pytest.raises(InputError, match="--replay"):
        run(app, "detect", image, *autopilot.flags)
    run(app, "detect", image, *autopilot.flags, "--replay", "--max-age", 60, "--system", 7)
    assert [target.get_srcSystem() for target in autopilot.heard()] == [7]


def test_a_serial_port_gets_the_same_message():
    ours, theirs = os.openpty()
    with closing(LandingTargetLink(f"{os.ttyname(theirs)},115200", max_age=60)) as link:
        assert link.send(Offset(0.25, -0.5, 0.1, 0.1), time.monotonic())
        (target,) = common.MAVLink(None).parse_buffer(os.read(ours, 1024))
    os.close(ours)
    os.close(theirs)
    assert (target.angle_x, target.angle_y) == (0.25, -0.5)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--mavlink", "udpout:127.0.0.1:1"], "give --fov"),
        (["--fov", 180], "between 0 and 180"),
        (["--fov", 60, "--replay", "--mavlink", "flight.tlog"], "udpout:HOST:PORT"),
        (["--fov", 60, "--replay", "--mavlink", "udpout:127.0.0.1:70000"], "udpout:HOST:PORT"),
    ],
)
def test_wrong_flags_are_named(tmp_path, flags, cause):
    with pytest.raises(InputError, match=cause):
        run(app, "detect", tmp_path, *flags)
