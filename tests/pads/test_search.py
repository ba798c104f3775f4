import numpy as np
import pytest

from parkstill_pads.search import Box, PadSearch, regions_of


def brightness(pixels):
    return pixels[..., 0].reshape(len(pixels) // 2, 2, -1, 2).mean((1, 3), np.float32) / 255


@pytest.mark.parametrize(
    ("other", "iou"),
    [(Box(0, 0, 10, 10), 1), (Box(5, 0, 15, 10), 1 / 3), (Box(20, 20, 30, 30), 0)],
)
def test_iou(other, iou):
    assert Box(0, 0, 10, 10).iou(other) == pytest.approx(iou)


def test_the_largest_perimeter_wins_over_the_largest_area():
    heat = np.zeros((40, 40), np.float32)
    heat[2:12, 2:12] = heat[20:22, 5:35] = 1
    assert [pad.box for pad in regions_of(heat, 0.5)] == [Box(5, 20, 35, 22), Box(2, 2, 12, 12)]


@pytest.mark.parametrize("second_look", [False, True])
@pytest.mark.parametrize("multiple", [32, 320])
@pytest.mark.parametrize("size_wh", [(640, 360), (361, 641), (1920, 1080), (200, 150)])
def test_the_box_is_in_the_frames_own_pixels(size_wh, multiple, second_look):
    frame = np.zeros((*size_wh[::-1], 3), np.uint8)
    frame[41:122, 73:180] = 255
    pad = PadSearch(brightness, 320, multiple, second_look).find(frame)
    assert pad.box == pytest.approx((73, 41, 180, 122), abs=max(size_wh) / 640 + 0.3)


def test_a_pad_too_large_for_the_first_look_is_found_in_a_wide_one():
    def short_sighted(pixels):
        heat = brightness(pixels)
        return heat * (heat.sum() < 40 * 40)

    frame = np.zeros((400, 640, 3), np.uint8)
    frame[20:380, 100:460] = 255
    pad = PadSearch(short_sighted, 320, 32, second_look=True).find(frame)
    assert pad.box.iou(Box(100, 20, 460, 380)) > 0.95


def test_a_second_look_rejects_what_is_only_faint():
    frame = np.zeros((360, 640, 3), np.uint8)
    frame[20:200, 20:200], frame[250:290, 500:540] = 100, 255
    search = PadSearch(brightness, 320, 32, second_look=True)
    assert search.find(frame).box.iou(Box(500, 250, 540, 290)) > 0.95
    assert search.find(frame[:, :400]) is None
