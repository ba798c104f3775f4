import json
from dataclasses import replace

import numpy as np
import pytest

from parkstill_learning.gate.labels import check_labels
from parkstill_learning.gate.report import GateReport
from parkstill_learning.gate.student import Validation, check_student
from parkstill_learning.labels.sampling import sample
from parkstill_learning.labels.table import LabelTable
from tests.learning.lots import SPACES, busy, row_of, week


def check(frames, days_to_wait=7):
    return check_labels(LabelTable(frames), days_to_wait)


def doubted(frames, hours, occupied):
    return [
        replace(frame, occupied=np.full(SPACES, occupied, np.float32))
        if frame.local_time.hour in hours
        else frame
        for frame in frames
    ]


@pytest.mark.parametrize(("days", "held_out"), [(2, [4]), (4, [6]), (7, [8, 9]), (9, [9, 10, 11])])
def test_the_last_quarter_of_the_days_validates(days, held_out):
    report = check(week(days=days))
    assert report.passed
    assert [day.day for day in report.validation_days] == held_out
    assert len(report.training_days) == days - len(held_out)


def test_an_empty_weekend_is_not_what_validates():
    report = check(week(lambda moment: busy(moment) * (moment.weekday() < 5)))
    assert report.passed
    assert [day.weekday() for day in report.validation_days] == [4, 6]


@pytest.mark.parametrize(
    ("frames", "reason"),
    [
        ([], "0 of the 2 days"),
        (week(days=1), "1 of the 2 days"),
        (week(lambda _: [0] * SPACES), "No space was ever seen occupied"),
        (week(lambda _: [7] * SPACES), "No space was ever seen empty"),
        (week(lambda _: [7] + [0] * (SPACES - 1), hours=range(24)), "occupied labels show too"),
        (week(days=2, hours=[8, 9]), "need 30"),
    ],
)
def test_labels_that_cannot_teach_are_refused_with_the_reason(frames, reason):
    report = check(frames)
    assert not report.passed
    assert reason in report.reason
    assert GateReport(**json.loads(json.dumps(report.model_dump(mode="json"), allow_nan=False)))


def test_one_dark_frame_is_not_a_blind_hour():
    report = check(week() + doubted(week(days=1, hours=[6]), [6], 0.5))
    assert report.passed
    assert report.by_hour[6].confident_share == 0


def test_an_unlit_night_counts_against_its_hours_and_not_the_spaces():
    report = check(week() + doubted(week(hours=[2, 3]), [2, 3], np.nan))
    assert report.by_hour[2].visible_share == 0
    assert {seen.visible_share for seen in report.by_space.values()} == {1}


def test_a_space_is_only_counted_while_the_layout_has_it():
    report = check(week(layout=row_of(4))[:30] + week()[30:])
    assert {seen.confident_share for seen in report.by_space.values()} == {1}
    assert len(report.by_space) == SPACES


@pytest.mark.parametrize(("car", "unproven"), [(0, "occupied"), (7, "empty")])
def test_a_missing_class_is_waited_for_and_then_named(car, unproven):
    frames = week(lambda _: [car] * SPACES)
    assert "in 7 more days, the camera goes live" in check(frames).reason
    report = check(frames, days_to_wait=0)
    assert (report.passed, report.unproven, report.training_days) == (True, unproven, [])


def test_next_to_no_labels_are_refused_however_long_the_wait():
    report = check(week(days=2, hours=[8]), days_to_wait=0)
    assert not report.passed
    assert "Send frames more often" in report.reason


def judge(frames, spoil=lambda answers, samples: None, previous=False):
    """The verdict on a student that repeats the teacher, but for what `spoil` changes."""
    table = LabelTable(frames)
    report = check_labels(table)
    held_out = table.on(report.validation_days)
    samples = sample(held_out, lambda frame: frame.occupied, 1000, doubtful=True)
    answers = samples.inputs.copy()
    spoil(answers, samples)
    perfect = Validation(samples, samples.inputs) if previous else None
    return check_student(report, Validation(samples, answers), perfect)


def missing_cars(count, answer=0):
    def spoil(answers, _):
        cars = np.flatnonzero(answers)
        answers[cars[np.linspace(0, len(cars) - 1, count, dtype=int)]] = answer

    return spoil


@pytest.mark.parametrize(
    ("wrong", "previous", "reason"),
    [
        (0, True, None),
        (2, False, None),
        (2, True, "less than the previous student's 100.00%"),
        (12, False, "of the teacher's occupied labels, and may contradict 5%. Check"),
    ],
)
def test_the_student_is_judged_on_each_class(wrong, previous, reason):
    report = judge(week(), missing_cars(wrong), previous)
    assert report.passed == (reason is None)
    assert reason is None or reason in report.reason
    assert report.empty.agreement == 1
    assert report.occupied.agreement == pytest.approx(1 - wrong / report.occupied.labels)
    for slices in (report.by_hour, report.by_space):
        assert sum(seen.labels * seen.agreement for seen in slices.values()) == pytest.approx(
            200 - wrong
        )


@pytest.mark.parametrize(("wrong", "passed"), [(3, True), (4, True), (8, False)])
def test_a_sparse_week_is_not_decided_by_three_crops(wrong, passed):
    report = judge(week(hours=range(8, 12)), missing_cars(wrong))
    assert report.occupied.labels < 50
    assert report.passed == passed


@pytest.mark.parametrize(("doubts", "passed"), [(30, True), (80, False)])
def test_doubt_is_not_disagreement_but_a_student_must_answer(doubts, passed):
    report = judge(week(), missing_cars(doubts, answer=0.4))
    assert (report.passed, report.occupied.wrong) == (passed, 0)


@pytest.mark.parametrize("label", [0.6, np.nan], ids=["doubted", "hidden"])
def test_hours_that_cannot_be_read_are_shown_and_refuse_nothing(label):
    night = [*range(7), *range(17, 24)]
    report = judge(doubted(week(hours=range(24)), night, label))
    assert report.passed
    assert {h: s.readable for h, s in report.by_hour.items()} == {
        hour: hour not in night for hour in range(24)
    }


@pytest.mark.parametrize(("field", "value"), [("hours", 17), ("space_ids", "S3")])
def test_one_hour_or_space_of_disagreement_is_shown_and_refuses_nothing(field, value):
    def spoil(answers, samples):
        rows = getattr(samples, field) == value
        answers[rows] = 1 - answers[rows]

    report = judge(week(), spoil)
    assert report.passed
    slices = report.by_hour | report.by_space
    assert [key for key, seen in slices.items() if seen.is_disputed] == [value]
