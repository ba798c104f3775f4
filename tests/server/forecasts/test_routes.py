"""The forecast and the public page's data, through the API."""

from datetime import datetime

import numpy as np
import pytest

from parkstill_server.base import clock
from parkstill_server.forecasts.grid import STEP
from parkstill_server.forecasts.stored import store_a_forecast
from tests.server.conftest import (
    ago,
    layout_of,
    locate,
    on_one_database,
    post_counts,
    refusal,
    report,
    rows_of,
)
from tests.server.forecasts.counted_lots import add_counted_lot, cars_at, text
from tests.simulated_lots import simulate


def test_nothing_observed_after_the_start_is_used(api):
    at, cars = (each[::6] for each in simulate("shops", 200, days=20))
    locate(api, timezone="Europe/Rome")
    now = len(at) - 75
    post_counts(api, [(text(t), n, 200) for t, n in zip(at[: now + 1], cars, strict=False)])
    query = {"from": text(at[now]), "hours": 3}
    before = api.get("lots/lot/forecast", **query)
    post_counts(api, [(text(t + 1000), 500, 500) for t in at[now:]])
    assert api.get("lots/lot/forecast", **query) == before

    assert (before["status"], before["days_of_history"]) == ("ok", 19)
    assert datetime.fromisoformat(before["observed_at"]) == clock.moment(int(at[now]))
    steps = before["steps"]
    assert [clock.instant(datetime.fromisoformat(s["at"])) for s in steps] == [*at[now + 1 :][:6]]
    assert all(0 <= s["low"] < s["occupied"] < s["high"] <= 200 for s in steps)
    assert abs(np.array([s["occupied"] for s in steps]) - cars[now + 1 :][:6]).mean() < 25
    assert all(1 < step["past_error"] < 30 for step in steps)
    assert api.get("lots/lot/forecast", **query | {"hours": 24})["steps"][:6] == steps


@on_one_database
def test_a_camera_lot_is_forecast_from_its_reports(api, backend):
    api.add_camera("cam", layout_of("A", "B"))
    start = clock.now() // clock.DAY * clock.DAY - 5 * clock.HOUR
    halves = ("empty", "occupied")
    rows = "".join(
        f"{text(at)},A,occupied\n{text(at)},B,{halves[at // clock.HOUR % 24 // 12]}\n"
        for at in range(start - 9 * clock.DAY, start + 1, STEP)
    )
    api.call("POST", "cameras/cam/statuses", content=f"observed_at,space_id,status\n{rows}")
    before = api.get("lots/lot/forecast", **{"from": text(start)})
    report(api, "cam", text(start + 1), A="empty", B="empty")
    assert api.get("lots/lot/forecast", **{"from": text(start)}) == before
    evening, morning = before["steps"][3], before["steps"][24]
    assert (evening["occupied"], morning["occupied"]) == pytest.approx((2, 1), abs=0.15)
    assert evening["chance_of_space"] < 0.1 < 0.9 < morning["chance_of_space"]

    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["cam:B"], "kind": "loading"})
    for kind, cars in (("standard", (1, 1)), ("loading", (1, 0))):
        steps = api.get("lots/lot/forecast", kind=kind, **{"from": text(start)})["steps"]
        assert (steps[3]["occupied"], steps[24]["occupied"]) == pytest.approx(cars, abs=0.15)
        assert {step["capacity"] for step in steps} == {1}
    assert api.get("lots/lot/forecast", kind="charging")["status"] == "too_little_history"

    # The loading bay is free every morning, but a driver is promised nothing by that.
    api.call("PUT", "lots/lot/published", json={"published": True, "allow_unchecked": True})
    store_a_forecast(backend.database)
    for hours in (1, 13):
        [lot] = api.get("feeds/drivers", at=ago(hours=-hours))["lots"]
        assert lot["forecast"]["free"] == 0
        assert lot["forecast"]["chance_of_space"] < 0.1


@on_one_database
def test_it_says_when_it_has_too_little_history(api):
    add_counted_lot(api, "new", days=3)
    add_counted_lot(api, "old")
    locate(api, "bare")
    for lot, start, reason in [
        ("new", None, "some on 4"),
        ("bare", None, "some on 0"),
        ("old", ago(days=-30), "nothing was observed in the last 21 days"),
        ("old", "2199-01-01", "some on 0"),
        ("old", "1970-01-01", "some on 0"),
    ]:
        found = api.get(f"lots/{lot}/forecast", **({"from": start} if start else {}))
        assert (found["status"], found["steps"]) == ("too_little_history", [])
        assert reason in found["detail"]
    assert refusal(api.http.get("/v1/lots/old/forecast?hours=25"))[0] == 422
    assert len(rows_of(api.http.get("/v1/lots/old/forecast?format=csv"))) == 48


@on_one_database
def test_there_is_no_chance_of_a_space_while_it_is_closed(api):
    add_counted_lot(api)
    api.call("POST", "lots/lot/closures", json={"start": ago(minutes=-45), "end": ago(minutes=-75)})
    steps = api.get("lots/lot/forecast", hours=1.5)["steps"]
    assert [(s["is_open"], s["chance_of_space"]) for s in steps] == [
        (True, 0.99),
        (False, 0),
        (True, 0.99),
    ]
    api.call("PUT", "lots/lot", json={"name": "x", "timezone": "UTC", "opening_hours": "08-20"})
    for step in api.get("lots/lot/forecast")["steps"][2:]:
        assert step["is_open"] == (8 <= datetime.fromisoformat(step["at"]).hour < 20)


def test_the_public_pages_data_has_published_lots_and_fresh_forecasts(
    api, backend, work, skip_ahead
):
    for lot, days in (("lot", 15), ("new", 1), ("private", 1)):
        add_counted_lot(api, lot, days)
        api.call("PUT", f"lots/{lot}/published", json={"published": lot != "private"})
    at = clock.now() + 200 * clock.MINUTE

    def forecasts(**query):
        return {e["id"]: e["forecast"] for e in api.get("feeds/drivers", **query)["lots"]}

    assert forecasts(at=text(at)) == {"lot": None, "new": None}
    work("training")
    assert not store_a_forecast(backend.database)
    found = forecasts(at=text(at))
    assert (found["lot"]["free"], found["new"]) == (pytest.approx(100 - cars_at(at), abs=2), None)
    assert forecasts(lots="private,lot") == {"lot": None}
    assert refusal(api.http.get("/v1/feeds/drivers", params={"at": ago(days=-2)}))[0] == 422

    skip_ahead(hours=3)
    assert forecasts(at=text(at))["lot"] is None
    work("training")
    assert forecasts(at=text(at))["lot"]["chance_of_space"] == 0.99
