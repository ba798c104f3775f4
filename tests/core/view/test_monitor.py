import struct
import zlib
from datetime import datetime, timedelta
from itertools import permutations

import cv2
import numpy as np
import pytest

from parkstill_core.layouts.files import read_layout
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import decode_image
from parkstill_core.view.alignment import edge_field, thumbnail
from parkstill_core.view.monitor import ViewMonitor
from parkstill_learning.datasets import read_datasets
from tests.core.scenes import LAYOUT, SIZE_WH, draw_lot, with_noise
from tests.core.spoiling import POOR, UNREADABLE, part

START = datetime(2026, 3, 1, 8)
LATER = START + timedelta(hours=1)
LOT = draw_lot({0, 3, 4, 9}, seed=1)


@pytest.fixture
def monitor():
    monitor = ViewMonitor(LAYOUT)
    monitor.inspect(draw_lot({1, 3, 8}), START)
    return monitor


def moved(frame, dx=0, dy=0, turn=0, zoom=1):
    matrix = cv2.getRotationMatrix2D((320, 180), turn, zoom)
    matrix[:, 2] += dx, dy
    return cv2.warpAffine(frame, matrix, SIZE_WH, borderMode=cv2.BORDER_REPLICATE)


def with_clock(frame):
    return cv2.putText(frame.copy(), "2026-03-01 08:00", (5, 25), 0, 0.8, (255, 255, 255), 2)


HARMLESS = {
    "full": draw_lot(range(12)),
    "empty and noiseless": draw_lot(noise=0),
    "every car one bay along": draw_lot({2, 4, 9}),
    "dusk": with_noise(LOT * 0.15, 1),
    "a shadow": with_noise(LOT * np.where(np.tri(360, 640, 100), 0.4, 1)[..., None], 1),
    "infrared": 255 - LOT[..., [1, 1, 1]].copy(),
    "4K": cv2.resize(LOT, (3840, 2160)),
    "squeezed": cv2.resize(LOT, (320, 320), interpolation=cv2.INTER_AREA),
}


@pytest.mark.parametrize("frame", HARMLESS.values(), ids=HARMLESS)
def test_what_is_no_fault(monitor, frame):
    view = monitor.inspect(frame, LATER)
    assert (view.fault, view.shift, view.hidden.any()) == (None, (0, 0), False)
    assert view.layout is LAYOUT


def test_a_lot_whose_cars_come_and_go_at_random_never_seems_to_move():
    random = np.random.default_rng(0)
    for _ in range(12):
        monitor = ViewMonitor(LAYOUT)
        for hours in random.integers(0, 200, 5).tolist():
            cars = np.flatnonzero(random.random(12) < random.random())
            view = monitor.inspect(draw_lot(cars, hours), START + timedelta(hours=hours))
            assert (view.fault, view.shift) == (None, (0, 0))


BLIND = {
    "black": (with_noise(LOT * 0.0 + 12, 4), "too dark"),
    "dark": (with_noise(LOT * 0.05, 1), "too dark"),
    "grey": (np.full_like(LOT, 128), "covered"),
    "white": (with_noise(LOT * 0.2 + 250, 1), "blinded"),
    "cloth": (with_noise(LOT * 0.0 + np.linspace(50, 150, 640)[:, None], 2), "covered"),
    "misted": (cv2.GaussianBlur(LOT, (0, 0), 14), "misted"),
}


@pytest.mark.parametrize(("frame", "reason"), BLIND.values(), ids=BLIND)
def test_a_blind_frame_is_known_with_or_without_a_reference(monitor, frame, reason):
    for one in (monitor, ViewMonitor(LAYOUT)):
        view = one.inspect(with_clock(frame), LATER)
        assert (view.fault.code, view.hidden.all()) == ("blind", True)
        assert reason in view.fault.detail
        assert one.inspect(LOT, LATER).fault is None


def test_only_the_covered_spaces_are_hidden(monitor):
    frame = LOT.copy()
    frame[:, :170] = 20
    view = monitor.inspect(frame, LATER)
    assert (view.fault, np.flatnonzero(view.hidden).tolist()) == (None, [0, 6])


@pytest.mark.parametrize("black", [8, 16, 28])
def test_an_unlit_space_in_a_lit_picture_is_hidden(monitor, black):
    light = np.full((*LOT.shape[:2], 1), 0.6)
    light[40:160, 310:415] = 0.01
    frame = with_noise(black + LOT * light, 1.5)
    for view in (monitor.inspect_alone(frame), monitor.inspect(frame, LATER)):
        assert (view.fault, np.flatnonzero(view.hidden).tolist()) == (None, [3])


@pytest.mark.parametrize("name", [name for name in UNREADABLE if name.endswith("cover")])
def test_a_grainy_cover_is_blind_and_never_the_reference(monitor, name):
    frame, fresh = UNREADABLE[name](LOT, np.random.default_rng(0)), ViewMonitor(LAYOUT)
    faults = [one.inspect(with_clock(frame), LATER).fault for one in (monitor, fresh)]
    assert [fault.code for fault in faults] == ["blind"] * 2
    assert faults[0].is_darkness == ("black" in name)
    assert not fresh.has_reference


def test_a_part_that_stays_covered_is_reported_and_costs_no_other_space(monitor):
    frame = LOT.copy()
    frame[:, :320] = 150
    views = [monitor.inspect(frame, LATER + timedelta(minutes=minutes)) for minutes in (0, 11)]
    assert [view.problem and view.problem.code for view in views] == [None, "obscured"]
    assert (views[1].fault, np.flatnonzero(views[1].hidden).tolist()) == (None, [0, 1, 2, 6, 7, 8])


def test_a_small_cover_is_known_by_the_edges_that_it_takes(data):
    layout = read_layout(data / "pklot/pucpr/layout.json")
    monitor, shots = ViewMonitor(layout), folder_shots(data / "pklot/pucpr")
    for hours, shot in enumerate(shots[:8]):
        monitor.inspect(shot.pixels(), START + timedelta(hours=hours))
    frame = shots[8].pixels().copy()
    middle = np.array(frame.shape[1::-1]) // 2
    covered = with_noise(cv2.circle(frame, middle.tolist(), int(middle[0] / 4), (90,) * 3, -1), 2)
    assert (
        monitor.inspect(covered, LATER).hidden.sum()
        > 2 * monitor.inspect_alone(covered).hidden.sum()
    )


def test_mist_over_a_part_hides_that_part_of_a_real_lot(data):
    layout = read_layout(data / "pklot/pucpr/layout.json")
    frame = decode_image((data / "as-published/pklot/2012-09-28_10_01_08.jpg").read_bytes())
    x, y = np.array([one.mean(axis=0) for one in layout.polygons((1280, 720))], int).T
    under = part(frame, np.random.default_rng(3), 0.44)[y, x, 0] > 0.5
    misted = UNREADABLE["mist over 44%"](frame, np.random.default_rng(3))
    monitor = ViewMonitor(layout)
    assert 0.2 < under.mean() < 0.8
    assert (monitor.inspect_alone(misted).hidden == under).mean() > 0.9
    for spoil in POOR.values():
        assert not monitor.inspect_alone(spoil(frame, np.random.default_rng(3))).hidden.any()


def test_real_nights_are_read_before_and_after_a_day(data):
    folder = data / "field/ostrava"
    layout, day = read_layout(folder / "layout.json"), folder / "frames/day-02.jpg"
    for night in folder.glob("frames/dark-*"):
        for order in permutations([decode_image(path.read_bytes()) for path in (day, night)]):
            monitor = ViewMonitor(layout)
            assert not any(monitor.inspect(frame, LATER).hidden.any() for frame in order)


def test_a_slow_turn_is_not_learnt_as_normal():
    monitor = ViewMonitor(LAYOUT)
    frames = (moved(draw_lot({hours % 12}, hours), turn=hours / 24) for hours in range(0, 240, 4))
    faults = [
        monitor.inspect(f, START + timedelta(hours=4 * at)).fault for at, f in enumerate(frames)
    ]
    assert not any(faults[:6])
    assert {fault and fault.code for fault in faults[-12:]} == {"moved"}


def test_the_first_release_s_state_still_opens():
    field = (edge_field(thumbnail(LOT)) * 127).round().astype(np.int8)
    saved = struct.pack("<BHdff", 1, 64, 0, 0, 0) + zlib.compress(field.tobytes())
    assert ViewMonitor(LAYOUT, saved).inspect(LOT, LATER).fault is None
    assert ViewMonitor(LAYOUT, saved).inspect(moved(LOT, dy=45), LATER).fault.code == "moved"


@pytest.mark.parametrize("shift", [(4, 0), (-9, 6), (14, -12)])
def test_a_shift_is_followed_there_and_back(monitor, shift):
    view = monitor.inspect(moved(LOT, *shift), LATER)
    assert view.fault is None
    assert view.shift == pytest.approx(shift, abs=1.5)
    assert view.layout.spaces[0].polygon == pytest.approx(LAYOUT.spaces[0].polygon + view.shift)
    assert monitor.inspect(moved(draw_lot({5}), *shift), LATER).layout is view.layout
    assert monitor.inspect(LOT, LATER).layout is LAYOUT


@pytest.mark.parametrize(
    "move", [{"dx": 50}, {"dx": 120}, {"dy": 70}, {"turn": 8}, {"zoom": 1.2}], ids=str
)
def test_a_larger_move_is_a_fault_that_is_never_learnt(monitor, move):
    for day in range(4):
        view = monitor.inspect(moved(LOT, **move), LATER + timedelta(days=day))
        assert view.fault.code == "moved"


def test_what_it_has_learnt_survives_saving(monitor):
    shift = monitor.inspect(moved(LOT, 10, 5), LATER).shift
    restored = ViewMonitor(LAYOUT, monitor.save())
    assert restored.save() == monitor.save()
    assert restored.inspect(moved(LOT, 10, 5), LATER).shift == shift
    assert restored.inspect(moved(LOT, turn=8), LATER).fault


def test_a_state_that_cannot_be_read_is_ignored(monitor):
    saved = monitor.save()
    for unreadable in (b"x", saved[:500], b"\2" + saved[1:]):
        assert ViewMonitor(LAYOUT, unreadable).save() == ViewMonitor(LAYOUT).save()


@pytest.mark.parametrize(
    ("camera", "torn"),
    [
        ("pklot/pucpr", []),
        ("pklot/ufpr05", ["2013-03-03_12_25_07.jpg", "2013-03-03_12_35_07.jpg"]),
        ("cnr-ext/camera1", []),
    ],
)
def test_real_frames_raise_no_false_alarm(data, camera, torn):
    monitor = ViewMonitor(read_layout(data / camera / "layout.json"))
    shots = folder_shots(data / camera)
    assert [s.name for s in shots if monitor.inspect(s.pixels(), s.captured_at).fault] == torn


def test_a_camera_that_really_moved_is_followed_or_given_up(data):
    def centres(layout):
        return np.array([space.polygon.mean(axis=0) for space in layout.spaces])

    (camera,) = read_datasets([data / "as-published" / "pklot-moved"])
    for before, after in permutations(camera.frames, 2):
        monitor = ViewMonitor(before.layout)
        monitor.inspect(decode_image(before.read()), before.local_time)
        view = monitor.inspect(decode_image(after.read()), after.local_time)
        # The publishers redrew the spaces after each move, each time a little differently.
        error = np.linalg.norm(centres(view.layout) - centres(after.layout), axis=1)
        assert view.fault.code == "moved" if view.fault else np.median(error) < 20
