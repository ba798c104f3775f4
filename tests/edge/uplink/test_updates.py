import pytest

from tests.core.scenes import ALL_UNKNOWN, LAYOUT, red_car_student, statuses_with
from tests.edge.stand_ins import refusal
from tests.servers import wait_until


@pytest.mark.parametrize(
    ("model", "sha256", "cause"),
    [
        (red_car_student(-0.3), "0" * 64, "checksum"),
        (b"not a model", None, "not a usable ONNX model"),
        (red_car_student(card='{"format": 2}'), None, "cannot run the model"),
        (red_car_student(last_step="Identity"), None, "trial run"),
    ],
    ids=["checksum", "rubbish", "newer", "trial"],
)
def test_a_bad_model_leaves_the_old_one_running(server, running, drop, model, sha256, cause):
    good = server.model
    with running():
        drop(0)
        wait_until(server.statuses)
        server.release(model, sha256)
        assert cause in wait_until(lambda: server.faults.get("model"))
        drop(1, {4})
        wait_until(lambda: server.statuses() == statuses_with({4}))
        server.release(good)
        wait_until(lambda: not server.faults)


def test_with_no_sound_model_at_all_every_space_is_unknown(server, make_agent, drop):
    server.release(b"not a model")
    drop(0, {1})
    make_agent(once=True).run()
    assert server.history() == [ALL_UNKNOWN]
    assert "there is no other" in server.faults["model"]


def test_release_rollback_layout_and_reopening_reach_the_agent(server, running, drop):
    def polled():
        polls = server.calls.count("assignment")
        wait_until(lambda: server.calls.count("assignment") > polls + 1)

    first = server.model
    with running():
        server.release(red_car_student(-0.3))
        polled()
        drop(0, {1})
        wait_until(lambda: server.statuses() == statuses_with(set(range(12)) - {1}))
        server.release(first)
        polled()
        drop(1, {1})
        wait_until(lambda: server.statuses() == statuses_with({1}))
        server.layout = LAYOUT.model_copy(update={"spaces": LAYOUT.spaces[:2]})
        server.layout_version = 2
        polled()
        drop(2, {1})
        wait_until(lambda: server.reports[-1].layout_version == 2)
        assert server.reports[-1].statuses == {"A0": "empty", "A1": "occupied"}
        server.state = "onboarding"
        polled()
        drop(3)
        wait_until(lambda: server.frames)


def test_new_polygons_under_an_old_number_never_get_the_old_reports(server, running, drop):
    with running():
        drop(0, {1})
        wait_until(server.statuses)
        server.interfere = lambda name, _: name == "statuses" and refusal(503, "restoring")
        drop(1, {2})
        wait_until(lambda: server.calls.count("statuses") > 1)
        server.layout = LAYOUT.model_copy(update={"spaces": LAYOUT.spaces[:4]})
        assert "no longer has" in wait_until(lambda: server.faults.get("set_aside"))
        server.interfere = lambda *_: None
        drop(2, {3})
        wait_until(lambda: len(server.reports) == 2)
    assert list(server.reports[1].statuses.values()) == ["empty", "empty", "empty", "occupied"]
