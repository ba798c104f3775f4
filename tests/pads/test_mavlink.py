import math
import os
import socket
import termios
import time
from contextlib import closing, suppress
from itertools import count

import numpy as np
import pytest
from pymavlink.dialects.v20 import common

from parkstill_core.errors import InputError, ParkstillError
from parkstill_core.media.images import encode_jpeg
from parkstill_edge.cli import app
from parkstill_pads.angles import FieldOfView, Offset
from parkstill_pads.detect import print_pads
from parkstill_pads.frames import recorded_frames
from parkstill_pads.mavlink import LandingTargetLink
from parkstill_pads.search import Box, Pad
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


def box_of_ring(centre_xyz, tilt_degrees=0, turn_degrees=0):
    """A ring 1 m across, in a 640×360 frame of 90 degrees."""
    ring = 0.5 * np.exp(1j * np.linspace(0, 2 * np.pi, 720))
    tilt, turn = np.radians([tilt_degrees, turn_degrees])
    flat = (ring.real + 1j * ring.imag * np.cos(tilt)) * np.exp(1j * turn)
    seen = (flat + complex(*centre_xyz[:2])) / (centre_xyz[2] + ring.imag * np.sin(tilt))
    x, y = 320 + 320 * seen.real, 180 + 320 * seen.imag
    shows = (abs(x - 320) <= 320) & (abs(y - 180) <= 180)
    return Box(x[shows].min(), y[shows].min(), x[shows].max(), y[shows].max())


@pytest.mark.parametrize(
    ("centre", "tilt", "turn", "error"),
    [
        ((0, 0, 5), 0, 0, 0.001),
        ((3, -1.5, 4), 0, 0, 0.001),
        ((0, 0, 5), 40, 0, 0.01),
        ((0, 0, 5), 30, 45, 0.08),
        ((0, 1, 2), 0, 0, 0.05),
        ((0, 0, 0.7), 0, 0, 0.001),
    ],
)
def test_the_distance_is_along_the_line_of_sight(centre, tilt, turn, error):
    offset = FieldOfView(90).offset_of(box_of_ring(centre, tilt, turn), (640, 360), pad_size=1)
    assert offset.distance == pytest.approx(math.hypot(*centre), rel=error)


@pytest.mark.parametrize("centre", [(0, 1.4, 2), (-2.3, 0, 2), (1.9, 1, 2)])
def test_a_pad_whose_width_is_hidden_has_no_distance(centre):
    assert FieldOfView(90).offset_of(box_of_ring(centre), (640, 360), pad_size=1).distance is None


def test_the_distance_is_sent_and_its_lack_is_named(autopilot, tmp_path):
    image = save(tmp_path / "pad.png", with_pad((480, 100), 50)[0])
    command = "detect", image, *autopilot.flags, "--replay", "--max-age", 60
    sized, unsized = run(app, *command, "--pad-size", 0.75), run(app, *command)
    first, second = autopilot.heard()
    assert first.distance == pytest.approx(0.75 / 101 * math.hypot(320, 160, 80), rel=0.05)
    assert rows_of(sized)[0]["distance"] == f"{first.distance:.3f}"
    assert second.distance == 0
    assert ["rangefinder" in result.stderr for result in (sized, unsized)] == [False, True]


def test_px4_is_sent_tangents(autopilot, tmp_path):
    image = save(tmp_path / "pad.png", with_pad((560, 100))[0])
    run(app, "detect", image, *autopilot.flags, "--replay", "--max-age", 60, "--autopilot", "PX4")
    (target,) = autopilot.heard()
    assert (target.angle_x, target.angle_y) == pytest.approx((240 / 320, -80 / 320), abs=0.01)


@pytest.mark.parametrize(
    ("system", "kind", "sent"),
    [
        (1, common.MAV_AUTOPILOT_PX4, math.tan(0.7)),
        (1, common.MAV_AUTOPILOT_ARDUPILOTMEGA, 0.7),
        (2, common.MAV_AUTOPILOT_PX4, 0.7),
    ],
)
def test_the_vehicles_heartbeat_says_which_autopilot_it_is(system, kind, sent):
    vehicle, offset = common.MAVLink(None, system, 1), Offset(0.7, 0, 0.1, 0.1)
    heartbeat = vehicle.heartbeat_encode(common.MAV_TYPE_QUADROTOR, kind, 0, 0, 0).pack(vehicle)
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        address = f"udpout:127.0.0.1:{listener.getsockname()[1]}"
        with closing(LandingTargetLink(address, max_age=60)) as link:
            link.send(offset, time.monotonic())
            listener.sendto(b"torn" + heartbeat, listener.recvfrom(1024)[1])
            link.send(offset, time.monotonic())
            (target,) = vehicle.parse_buffer(listener.recv(1024))
    assert (target.angle_x, target.get_seq()) == (pytest.approx(sent), 1)


def test_a_dead_serial_port_is_not_sent_to_and_is_opened_again(monkeypatch):
    ours, theirs = os.openpty()
    offset = Offset(0.25, -0.5, 0.1, 0.1)
    with closing(LandingTargetLink(f"{os.ttyname(theirs)},115200", max_age=60)) as link:
        new_ours, new_theirs = os.openpty()
        os.close(ours)
        os.close(theirs)
        assert not link.send(offset, time.monotonic())
        assert "cannot send to /dev/" in link.fault
        # A pseudo-terminal cannot be plugged in again under a chosen name.
        monkeypatch.setattr(link, "_address", f"{os.ttyname(new_theirs)},115200")
        assert link.send(offset, time.monotonic())
        assert link.fault is None
        assert common.MAVLink(None).parse_buffer(os.read(new_ours, 1024))[0].angle_x == 0.25
    os.close(new_ours)
    os.close(new_theirs)


def test_a_serial_port_that_takes_no_more_is_a_fault(tmp_path, capsys):
    ours, theirs = os.openpty()
    (frame,) = recorded_frames(save(tmp_path / "pad.png", ground()))
    with closing(LandingTargetLink(f"{os.ttyname(theirs)},115200", max_age=60)) as link:
        termios.tcflow(theirs, termios.TCOOFF)
        with pytest.raises(ParkstillError, match="cannot send to /dev/"):
            print_pads([(frame, Pad(Box(9, 9, 50, 50), 1))] * 3, FieldOfView(90), link)
    os.close(ours)
    os.close(theirs)
    printed = capsys.readouterr()
    assert len(printed.out.splitlines()) == 4
    assert printed.err.count("was not sent") == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--mavlink", "udpout:127.0.0.1:1"], "give --fov"),
        (["--pad-size", 1], "give --fov"),
        (["--fov", 60, "--pad-size", 75], "in metres"),
        (["--fov", 60, "--pad-size", "nan"], "in metres"),
        (["--fov", 180], "between 0 and 180"),
        (["--fov", 60, "--replay", "--mavlink", "flight.tlog"], "udpout:HOST:PORT"),
        (["--fov", 60, "--replay", "--mavlink", "udpout:127.0.0.1:70000"], "udpout:HOST:PORT"),
    ],
)
def test_wrong_flags_are_named(tmp_path, flags, cause):
    with pytest.raises(InputError, match=cause):
        run(app, "detect", tmp_path, *flags)
