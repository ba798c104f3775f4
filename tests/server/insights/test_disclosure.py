"""What a published lot tells a caller with no key about one car's stay."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from parkstill_server.base import clock
from parkstill_server.insights.disclosure import widened
from tests.server.auth.people import call, routes_of
from tests.server.conftest import layout_of, locate, on_one_database, report, rows_of

HOUR = datetime.now(UTC).replace(minute=0, second=0, microsecond=0) - timedelta(hours=3)
ARRIVAL, DEPARTURE = HOUR + timedelta(seconds=427), HOUR + timedelta(seconds=2230)
STAY_MINUTES = "30.05"


@pytest.fixture
def published(api):
    api.add_camera("x", layout_of("A", "B"), lot="x")
    locate(api, "x")
    for at in (HOUR, ARRIVAL, DEPARTURE, HOUR + timedelta(hours=1), HOUR + timedelta(hours=2)):
        report(api, "x", at.isoformat(), A="occupied" if at == ARRIVAL else "empty", B="empty")
    api.call("PUT", "lots/x/published", json={"published": True})


@on_one_database
def test_no_route_gives_a_stay_without_a_key(api, published):
    traces = [STAY_MINUTES]
    for at in (ARRIVAL, DEPARTURE):
        traces += [f"{at:%H:%M:%S}", str(clock.instant(at))]

    def routes_that_tell():
        hour = {"GET /v1/feeds/cds/{lot_id}/events/events": {"event_time": f"{HOUR:%Y-%m-%dT%H}"}}
        reads = (name for name in routes_of(api.http.app) if name.startswith("GET"))
        texts = {name: call(api, name, {}, params=hour.get(name, {})).text for name in reads}
        return {name for name, text in texts.items() if any(trace in text for trace in traces)}

    with_key = {name.rpartition("/")[2] for name in routes_that_tell()}
    assert with_key >= {"sessions", "events", "dwell", "aggregates"}
    del api.http.headers["Authorization"]
    assert routes_that_tell() == set()


@on_one_database
def test_totals_stay_open_but_cannot_be_cut_down_to_a_stay(api, published):
    path = "/v1/feeds/cds/x/metrics/aggregates"
    space = rows_of(api.http.get("/v1/feeds/cds/x/metrics/sessions"))[0]["curb_space_id"]
    del api.http.headers["Authorization"]
    of_space = {"curb_place_type": "space", "curb_place_id": space}
    assert api.http.get(path, params=of_space).status_code == 401
    before = {"start_time": clock.instant(HOUR), "end_time": clock.instant(HOUR) + 1000}
    totals = rows_of(api.http.get(path, params=before | {"metric_type": "total_sessions"}))
    assert [row["value"] for row in totals] == ["1"]
    dwell = api.get("lots/x/dwell", start=HOUR.isoformat(), end=ARRIVAL.isoformat())
    assert (dwell["arrivals"], dwell["mean_minutes"], dwell["bins"]) == (1, None, [])


@pytest.mark.parametrize(
    ("zone", "unit", "first", "last"),
    [
        ("Europe/Rome", "days", "2025-10-25T22:00", "2025-10-26T23:00"),
        ("Europe/Rome", "hours", "2025-10-26T00:00", "2025-10-26T01:00"),
        ("Asia/Kolkata", "hours", "2025-10-26T00:30", "2025-10-26T01:30"),
    ],
)
def test_a_range_is_widened_in_local_time(zone, unit, first, last):
    def instant(text):
        return clock.instant(datetime.fromisoformat(f"{text}Z"))

    at = instant("2025-10-26T00:40")
    assert widened(at, at + 1, ZoneInfo(zone), unit) == (instant(first), instant(last))
