import cv2
import numpy as np
import pytest

from parkstill_core.errors import ModelError
from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.layout import Layout, shifted
from parkstill_core.wire.status import statuses_of
from tests.core.scenes import LAYOUT, draw_lot, red_car_student, statuses_with

NOISE = np.random.default_rng(0).integers(0, 256, (360, 640, 3), np.uint8)


def boxes(*corners_and_sides):
    spaces = [
        {"id": str(index), "points": [(x, y), (x + side, y), (x + side, y + side), (x, y + side)]}
        for index, (x, y, side) in enumerate(corners_and_sides)
    ]
    return Layout(image_size=(640, 360), spaces=spaces)


@pytest.mark.parametrize("shape", ["box", "rotated", "sheared"])
@pytest.mark.parametrize("side", [16, 32, 64, 128])
def test_a_crop_is_its_window_averaged_down(shape, side):
    (crop,) = Cropper(boxes((200, 104, side)), CropRule(size=16, shape=shape)).crop(NOISE)
    window = NOISE[104 : 104 + side, 200 : 200 + side]
    expected = cv2.resize(window, (16, 16), interpolation=cv2.INTER_AREA)
    assert np.abs(crop.astype(int) - expected).max() <= 1


def test_a_crop_does_not_depend_on_the_other_spaces():
    spaces = [(3, 5, 20), (301, 77, 90), (441, 161, 199), (0, 211, 149), (120, 33, 41)]
    rule = CropRule(size=16, margin=0.1)
    together = Cropper(boxes(*spaces), rule).crop(NOISE).astype(int)
    alone = np.concatenate([Cropper(boxes(space), rule).crop(NOISE) for space in spaces])
    assert np.abs(together - alone).max() <= 1


@pytest.mark.parametrize("size_wh", [(3840, 2160), (640, 640), (321, 181)])
def test_a_layout_scales_to_the_frame(size_wh):
    cropper, frame = Cropper(LAYOUT, CropRule(size=16)), draw_lot({0, 5, 9})
    usual = cropper.crop(frame).astype(int)
    assert np.abs(cropper.crop(cv2.resize(frame, size_wh)) - usual).mean() < 5


def test_more_spaces_than_one_remap_or_one_batch_can_take():
    spaces = [(16 * (index % 39), 8 * (index // 39), 16) for index in range(1500)]
    frame = NOISE.copy()
    crops = Cropper(boxes(*spaces), CropRule(size=32)).crop(frame)
    assert np.array_equal(crops[-1], Cropper(boxes(spaces[-1]), CropRule(size=32)).crop(frame)[0])
    frame[:96], frame[96:] = (200, 0, 0), 0
    occupied = Student(red_car_student()).judge(frame, boxes(*spaces))
    assert (occupied > 0.5).tolist() == [y < 96 for _, y, _ in spaces]


@pytest.mark.parametrize("shift", [(-500, 0), (900, 900), (-900, -900)])
def test_spaces_shifted_off_the_frame_still_crop(shift):
    crops = Cropper(shifted(LAYOUT, shift), CropRule(size=8)).crop(np.full_like(NOISE, 7))
    assert (crops == 7).all()


def test_a_student_follows_a_change_of_layout():
    student, frame = Student(red_car_student()), draw_lot({1, 4})
    assert statuses_of(student.judge(frame, LAYOUT)) == list(statuses_with({1, 4}).values())
    assert statuses_of(student.judge(frame, boxes((170, 70, 40)))) == ["occupied"]


def test_nan_is_unknown():
    assert statuses_of(np.array([0.2, np.nan, 0.8], "f")) == ["empty", "unknown", "occupied"]
    assert statuses_of(np.array([0.21, 0.5, 0.79], "f")) == ["unknown"] * 3


UNUSABLE = {
    "empty": (b"", "not a usable ONNX"),
    "cut short": (BASE_STUDENT.read_bytes()[:5000], "not a usable ONNX"),
    "a stranger's": (red_car_student(card=""), "not a Parkstill student"),
    "newer": (red_car_student(card='{"format": 2}'), "cannot run the model"),
    "other input": (red_car_student(input_name="images"), "trial run"),
    "logits": (red_car_student(last_step="Identity"), "no probability"),
    "nan": (red_car_student(gain=float("nan")), "no probability"),
}


@pytest.mark.parametrize(("model", "cause"), UNUSABLE.values(), ids=UNUSABLE)
def test_an_unusable_model_is_refused_on_opening(model, cause):
    with pytest.raises(ModelError, match=cause) as failure:
        Student(model)
    assert "\n" not in str(failure.value)
