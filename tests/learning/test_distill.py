from dataclasses import replace

import numpy as np
import pytest

from parkstill_core.errors import InputError
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.media.footage import folder_shots
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_learning.datasets import LabelledCamera, read_datasets
from parkstill_learning.distill import distill
from parkstill_learning.evaluation.evaluate import evaluate
from parkstill_learning.names import STUDENTS
from tests.learning.lots import LAYOUT, SPACES, busy, draw, row_of, week, write_camera
from tests.learning.scoring import shares


def answers(model, cars):
    return (Student(model).judge(draw(cars), LAYOUT) > 0.5).tolist()


@pytest.mark.parametrize("student", STUDENTS)
def test_every_student_learns_a_lot_and_runs_on_the_edge(student):
    result = distill(week(days=3), student=student)
    assert result.gate.passed, result.gate.reason
    assert Student(result.model).card.architecture == student
    assert answers(result.model, [1001, 0] * 5) == [True, False] * 5


@pytest.mark.parametrize("cars", [[0] * SPACES, [7] * SPACES, [7] + [0] * (SPACES - 1)])
def test_a_week_in_which_nothing_moves_waits_before_a_frame_is_read(cars):
    frames = week(lambda _: cars, hours=range(24))
    result = distill([replace(frame, read=pytest.fail) for frame in frames], days_to_wait=1)
    assert result.model is None
    assert not result.gate.passed


@pytest.mark.parametrize(("car", "unproven"), [(0, "occupied"), (7, "empty")])
def test_a_lot_that_lacks_a_class_gets_a_student_that_knows_both(car, unproven, simulated):
    result = distill(week(lambda _: [car] * SPACES), untrained=True)
    assert f"the class {unproven} is unproven" in result.gate.reason
    layout, frames = simulated
    frame = decode_image(frames[2][1])
    base = Student(BASE_STUDENT.read_bytes()).judge(frame, layout)
    assert Student(result.model).judge(frame, layout) == pytest.approx(base, abs=0.02)


def test_a_student_learns_to_doubt_where_the_teacher_did():
    def at_night(frame):
        """An orange glow that hides nothing, which only the teacher's doubt can teach."""
        glow = encode_jpeg((decode_image(frame.read()) * (0.5, 0.3, 0.1)).astype(np.uint8))
        return replace(frame, occupied=np.full(SPACES, 0.5, np.float32), read=lambda: glow)

    frames = [at_night(f) if f.local_time.hour > 14 else f for f in week(days=4)]
    by_hour = distill(frames).gate.by_hour
    assert min(by_hour[hour].readable for hour in range(8, 15)) >= 0.9
    assert max(by_hour[hour].readable for hour in range(15, 18)) <= 0.1


def test_a_space_whose_car_never_moved_is_seen_empty_when_it_leaves():
    result = distill(week(lambda moment: [7, *busy(moment)[1:]], days=3))
    assert answers(result.model, [0] + [7] * (SPACES - 1)) == [False] + [True] * (SPACES - 1)


def test_bad_frames_and_an_older_layout_do_not_stop_it(capsys):
    frames = week(days=4, layout=row_of(4))[:10] + week(days=4)[10:]
    frames[12] = replace(frames[12], read=lambda: b"{}")
    assert distill(frames[::-1], untrained=True).gate.passed
    assert f"skipped {frames[12].name}" in capsys.readouterr().err


@pytest.mark.parametrize("lost", [range(3, 5), range(5, 6)])
def test_lost_frames_are_a_refusal(lost):
    frames = [
        replace(frame, read=bytes) if frame.day.day in lost else frame for frame in week(days=3)
    ]
    result = distill(frames)
    assert result.model is None
    assert "days have 0 confident empty labels" in result.gate.reason


def test_labels_that_the_pictures_do_not_explain_are_refused():
    random = np.random.default_rng(0)
    frames = [replace(f, occupied=random.permutation(f.occupied)) for f in week(days=3)]
    result = distill(frames)
    assert result.model is None
    assert "Check that the outlines" in result.gate.reason


def test_the_same_seed_gives_the_same_file_which_equals_its_predecessor():
    first = distill(week(days=2))
    second = distill(week(days=2), previous=first.model)
    assert second.model == first.model is not None
    assert second.gate.previous_agreement == first.gate.agreement


def test_an_unknown_student_is_named():
    with pytest.raises(InputError, match="no student called 'tiny'"):
        distill(week(), student="tiny")


def test_a_student_is_known_to_have_seen_its_camera(tmp_path):
    frames, model = week(days=3, hours=range(8, 16)), tmp_path / "student.onnx"
    (camera,) = read_datasets([write_camera(tmp_path / "north", frames)])
    model.write_bytes(distill([f for f in camera.frames if f.day in camera.days[:2]]).model)
    evaluation, _ = evaluate(str(model), [LabelledCamera("later", camera.frames)], from_day=3)
    assert evaluation.trained_on == ["later"]


def test_a_real_camera_takes_an_untrained_student_through_the_gate(data):
    """`test_loop.py` does the same from the base student, and on the teacher's labels."""
    folder = data / "cnr-ext" / "camera3"
    (camera,) = read_datasets([folder])
    first = [frame for frame in camera.frames if frame.day in camera.days[:7]]
    result = distill(first, untrained=True)
    assert result.gate.passed, result.gate.reason
    later = [s for s in folder_shots(folder / "frames") if s.captured_at.date() > camera.days[6]]
    wrong, unknown = shares(result.model, folder, first[0].layout, later)
    assert wrong <= 0.03
    assert unknown <= 0.15
