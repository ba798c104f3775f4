"""What a live agent sends for spot checks."""

from parkstill_core.inference.student import Student
from parkstill_core.media.images import decode_image
from parkstill_core.wire.status import statuses_of
from tests.core.scenes import red_car_student, statuses_with
from tests.edge.stand_ins import refusal
from tests.servers import wait_until

ASKED = {"seed": "a", "checks_per_day": 48, "for_training": False}
CARS = {0, 2, 4, 6, 8, 10}


def test_crops_go_only_once_asked_for_and_show_the_spaces_of_their_answers(
    server, make_agent, drop
):
    for steps, asked in ((range(3), None), (range(3, 12), ASKED)):
        assert server.sheets == []
        server.crops = asked
        for step in steps:
            drop(step, CARS)
        make_agent(once=True).run()

    assert server.frames == []
    assert [(sheet.purpose, len(sheet.statuses)) for sheet in server.sheets] == [("check", 1)] * 8
    student = Student(red_car_student())
    for sheet in server.sheets:
        assert sheet.statuses == [statuses_with(CARS)[sheet.layout.space_ids[0]]]
        assert sheet.statuses == statuses_of(student.judge(decode_image(sheet.image), sheet.layout))
    assert {sheet.statuses[0] for sheet in server.sheets} == {"occupied", "empty"}


def test_crops_that_wait_hold_up_no_report_and_go_nowhere_once_turned_off(
    server, running, drop, monkeypatch
):
    monkeypatch.setattr("parkstill_edge.uplink.crops._RETRY_SECONDS", 0)
    server.crops = ASKED | {"for_training": True}
    server.interfere = lambda name, _: name == "crops" and refusal(507, "the store is full")
    for step in range(4):
        drop(step, CARS)
    with running():
        wait_until(lambda: len(server.reports) == 4 and "crops" in server.calls)
        server.crops = None
        polls = server.calls.count("assignment")
        wait_until(lambda: server.calls.count("assignment") > polls + 1)
        server.interfere = lambda name, request: None
        wait_until(lambda: server.calls.count("assignment") > polls + 4)
    assert server.sheets == []


def test_a_withheld_student_reports_unknown_and_its_crops_keep_its_answers(
    server, make_agent, drop
):
    server.crops, server.withheld_model = ASKED, server.sha256
    for step in range(3):
        drop(step, CARS)
    make_agent(once=True).run()
    assert {status for report in server.history() for status in report.values()} == {"unknown"}
    assert server.sheets
    assert all(sheet.statuses != ["unknown"] for sheet in server.sheets)

    server.release(red_car_student(0.4))
    drop(3, CARS)
    make_agent(once=True).run()
    assert server.statuses() == statuses_with(CARS)
