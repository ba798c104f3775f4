from datetime import timedelta

import pytest

from parkstill_server.base import clock
from tests.server.conftest import layout_of, on_one_database, report

DETAILS = ["the spaces are too dark to read", "the spaces are black or covered"]


def now():
    return clock.moment(clock.now())


@pytest.fixture
def wait_for(skip_ahead):
    def skip_to(hour):
        skip_ahead(hours=(hour - now().hour - now().minute / 60) % 24 + 0.1)

    return skip_to


@pytest.fixture
def go_dark(api, work, wait_for):
    """Gives the camera's problems, and the alerts raised so far, once it is dark at an hour."""
    api.add_camera("cam", layout_of("A"))

    def at(hour, detail=DETAILS[0], code="blind"):
        wait_for(hour)
        report(api, "cam", now(), A="unknown")
        api.call("PUT", "cameras/cam/health", json={"faults": [{"code": code, "detail": detail}]})
        work()
        problems = [problem["code"] for problem in api.get("lots/lot/problems")]
        return problems, [f"{alert['code']} {alert['event']}" for alert in api.get("alerts")]

    return at


def live_through_days(api, dark_hours):
    for hours in range(72, 0, -1):
        at = now() - timedelta(hours=hours)
        report(api, "cam", at, A="unknown" if at.hour in dark_hours else "empty")


@on_one_database
@pytest.mark.parametrize("detail", DETAILS)
def test_a_new_camera_may_be_dark_by_night_but_not_at_noon(api, go_dark, detail):
    assert go_dark(23, detail) == (["dark"], [])
    assert go_dark(12, detail) == (["blind"], ["blind raised"])
    assert go_dark(23, detail) == (["blind"], ["blind raised"])


@pytest.mark.parametrize(
    ("dark_hours", "hour", "expected"),
    [(range(12), 11, (["dark"], [])), ((), 2, (["blind"], ["blind raised"]))],
    ids=["a long night", "a lit lot"],
)
def test_the_days_before_say_what_is_usual(api, go_dark, wait_for, dark_hours, hour, expected):
    wait_for(hour - 1)
    live_through_days(api, dark_hours)
    assert go_dark(hour) == expected


@on_one_database
def test_a_pale_cover_is_no_night(go_dark):
    assert go_dark(23, "the spaces are grey or covered") == (["blind"], ["blind raised"])


@on_one_database
def test_the_unlit_part_of_a_lot_raises_no_alert(go_dark):
    assert go_dark(23, "some of the spaces are too dark to read", "obscured") == (["dark"], [])
