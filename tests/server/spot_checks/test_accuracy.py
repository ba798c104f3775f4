"""From blind marks and reports to the figures of a camera, a lot and the city."""

from datetime import UTC, datetime

import numpy as np
import pytest

from parkstill_server.base import clock
from parkstill_server.sites.lots import Lot
from parkstill_server.spot_checks.daylight import periods_of
from tests.core.scenes import LAYOUT
from tests.server.auth.people import person
from tests.server.conftest import ago, on_one_database, refusal, report, rows_of
from tests.server.spot_checks.conftest import AUTUMN, Camera


def figures(api, path, *names, headers=None, **params):
    rows = api.call("GET", f"{path}accuracy", params=params, headers=headers)["rows"]
    return {(row["month"], row["light"]): tuple(row[name] for name in names) for row in rows}


@pytest.mark.parametrize("backend", ["postgresql"], indirect=True)
def test_accuracy_is_by_marks_alone_and_by_month_day_and_night(api, camera, work):
    camera.turn_on()
    camera.post()
    camera.post(day=31, number=20, season=AUTUMN)  # At 22:00, and all wrong.
    camera.post(day=31, number=1, statuses=["unknown"] * 12)
    work()
    queue = api.get("spot-checks")
    assert (queue["waiting"], set(queue["checks"][0])) == (36, {"id", "camera", "points"})
    assert figures(api, "", "accuracy", "teacher_agreement")["all", "all"] == (None, 0.3333)

    camera.mark_all()
    found = figures(api, "cameras/cam/", "marked", "accuracy", "unknown_but_readable")
    assert found["all", "all"] == (24, 0.5, 12)
    assert found["2026-03", "all"] == found["2026-03", "day"] == (12, 1, 0)
    assert found["2026-04", "night"] == found["all", "night"] == (12, 0, 0)
    assert found["2026-04", "day"] == (0, None, 12)
    march = figures(api, "lots/lot/", "accuracy_low", "accuracy_high", last_month="2026-03")
    assert march["all", "all"] == (pytest.approx(0.699, abs=0.001), 1)
    assert rows_of(api.http.get("/v1/accuracy?format=csv"))[0]["wrong"] == "12"
    [own] = api.get("cameras/cam/releases")
    assert (own["marked"], own["accuracy"]) == (24, 0.5)

    path = f"cameras/cam/spot-checks/{queue['checks'][0]['id']}/mark"
    api.call("PUT", path, json={"mark": "cannot_tell"})
    assert figures(api, "", "cannot_tell")["all", "all"] == (1,)
    api.call("PUT", path, json={"mark": None})
    assert api.get("spot-checks")["checks"] == queue["checks"][:1]


@on_one_database
def test_the_city_weighs_cameras_by_their_spaces_and_keeps_to_the_callers_lots(
    api, backend, camera
):
    other = Camera(api, backend, "other", lot="theirs")
    camera.turn_on(per_day=4)
    other.turn_on(per_day=12)
    camera.post()
    other.post(season=AUTUMN)
    camera.mark_all()
    # Marking one camera less must not make it count for less.
    marks = iter(range(12))
    other.mark_all(lambda seen: seen if next(marks) < 2 else None)
    assert figures(api, "", "marked", "accuracy", "cameras_marked")["all", "all"] == (14, 0.75, 2)

    limited = person(api, "limited", "operator", ["lot"])
    assert figures(api, "", "checks", "accuracy", headers=limited)["all", "all"] == (12, 1)
    assert api.call("GET", "accuracy", headers=limited)["cameras"] == 1
    assert api.call("GET", "spot-checks", headers=limited) == {"waiting": 0, "checks": []}
    theirs = api.get("spot-checks")["checks"][0]["id"]
    for name, status in (("other", 403), ("cam", 404)):
        image = f"/v1/cameras/{name}/spot-checks/{theirs}/image"
        assert api.http.get(image, headers=limited).status_code == status


def test_uptime_and_unknown_come_from_every_report_and_outlast_them(
    api, backend, work, monkeypatch, skip_ahead
):
    midnight = clock.instant(datetime(2026, 3, 31, tzinfo=UTC))
    monkeypatch.setattr(clock, "now", lambda: midnight)
    Camera(api, backend).turn_on()
    statuses = dict.fromkeys(LAYOUT.space_ids[:9], "empty")
    skip_ahead(days=2)
    for hour in ("09:00", "10:30"):  # Each holds for 90 minutes.
        report(api, "cam", f"2026-03-31T{hour}:00Z", **statuses)
    work()
    found = figures(api, "lots/lot/", "uptime", "unknown")
    assert found["2026-03", "day"] == (0.25, 0.25)
    assert found["2026-03", "night"] == found["2026-04", "all"] == (0, None)
    assert found["all", "all"] == (0.0625, 0.25)

    report(api, "cam", "2026-03-31T22:00:00Z", **dict.fromkeys(LAYOUT.space_ids, "unknown"))
    for days in (1, 91):
        skip_ahead(days=days)
        work()
        assert figures(api, "", "uptime", "unknown")["2026-03", "night"] == (0.125, 1)


@on_one_database
def test_a_moved_cameras_past_stays_with_its_former_lot(api, camera, work):
    camera.turn_on()
    camera.post()
    report(api, "cam", ago(seconds=0), A0="empty")
    api.call("PUT", "lots/next", json={"name": "next", "timezone": "UTC"})
    api.call("PUT", "cameras/cam/lot", json={"lot": "next"})
    camera.post(taken_at=ago(seconds=-1), statuses=["unknown"] * 12)
    work()
    for path, checks, agreement in (("lots/lot/", 12, 1), ("lots/next/", 12, 0), ("", 24, 0.5)):
        found = figures(api, path, "checks", "teacher_agreement")
        assert found["all", "all"] == (checks, agreement)
    assert "like 2026-03" in refusal(api.http.get("/v1/accuracy?last_month=March"))[1]


def test_night_is_from_sunset_to_sunrise_and_the_month_is_the_lots():
    def periods(latitude, longitude, timezone, *times):
        lot = Lot.model_construct(latitude=latitude, longitude=longitude, timezone=timezone)
        instants = [clock.instant(datetime.fromisoformat(time)) for time in times]
        return periods_of(lot, np.array(instants))

    # At midsummer the sun is up in London from 04:43 to 21:21, and all night in Tromsø.
    times = [f"2026-06-21T{time}+01:00" for time in ("04:38", "04:48", "21:16", "21:26")]
    nights = [night for _, night in periods(51.507, -0.128, "Europe/London", *times)]
    assert nights == [True, False, False, True]
    assert periods(69.65, 18.96, "Europe/Oslo", "2026-06-30T22:30Z") == [("2026-07", False)]
    assert periods(None, None, "Europe/Oslo", "2026-06-30T22:30Z") == [("2026-07", True)]
