import json
from dataclasses import replace

import numpy as np
import pytest

from parkstill_learning.gate import GateReport, check_labels, check_student
from parkstill_learning.labels.sampling import sample
from parkstill_learning.labels.table import LabelTable
from tests.learning.lots import SPACES, busy, row_of, week


def check(frames):
    return check_labels(LabelTable(frames))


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
        (doubted(week(hours=range(24)), [0, 1, 23], 0.6), "at 00:00-02:00, 23:00-24:00"),
        (doubted(week(hours=range(24)), [3], np.nan), "at 03:00-04:00"),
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


def test_a_space_is_only_counted_while_the_layout_has_it():
    report = check(week(layout=row_of(4))[:30] + week()[30:])
    assert {seen.confident_share for seen in report.by_space.values()} == {1}
    assert len(report.by_space) == SPACES


@pytest.mark.parametrize(
    ("wrong", "previous", "reason"),
    [
        (0, 1.0, None),
        (2, None, None),
        (2, 1.0, "less than the previous student's 100.00%"),
        (10, None, "of the teacher's occupied labels, and needs 95%"),
    ],
)
def test_the_student_is_judged_on_each_class(wrong, previous, reason):
    table = LabelTable(week())
    report = check_labels(table)
    validation = sample(table.on(report.validation_days), lambda frame: frame.occupied, 1000)
    answers = validation.inputs.copy()
    answers[np.flatnonzero(answers)[:wrong]] = 0
    report = check_student(report, validation, answers, previous)
    assert report.passed == (reason is None)
    assert reason is None or reason in report.reason
    assert report.empty.agreement == 1
    assert report.occupied.agreement == pytest.approx(1 - wrong / report.occupied.labels)
    for slices in (report.by_hour, report.by_space):
        assert sum(seen.labels * seen.agreement for seen in slices.values()) == pytest.approx(
            200 - wrong
        )
