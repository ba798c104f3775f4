from datetime import datetime, timedelta

import numpy as np
import pytest
from sqlalchemy import func, select

from parkstill_server.base import clock
from parkstill_server.occupancy.tables import reports, rollups
from parkstill_server.occupancy.totals import reports_of
from tests.server.conftest import ago, layout_of, on_one_database

DAY = {"start": "2025-05-01T00:00Z", "end": "2025-05-03T00:00Z"}


@pytest.fixture(autouse=True)
def camera(api):
    api.add_camera("cam", layout_of(*"ABCD"), timezone="Europe/Rome")


def history(api, **query):
    return api.get("lots/lot/history", **query)["buckets"]


def count(backend, table, *conditions):
    with backend.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).where(*conditions))


def test_the_rate_is_occupied_time_over_known_time(api):
    api.post_report("cam", "2025-05-01T10:00Z", {"A": "occupied", "B": "empty"})
    api.post_report("cam", "2025-05-01T10:15Z", {"B": "occupied"})
    buckets = history(api, start="2025-05-01T10:00Z", end="2025-05-01T13:00Z", step="1h")
    assert buckets[0] == {
        "start": "2025-05-01T10:00:00Z",
        "end": "2025-05-01T11:00:00Z",
        "capacity": 4,
        "occupied": 1.75,
        "empty": 0.25,
        "unknown": 2,
        "occupancy_rate": 0.875,
        "coverage": 0.5,
        "closed": 0,
    }
    # The last report holds until 11:45, and the outage after it is not an empty lot.
    assert [(b["occupancy_rate"], b["coverage"]) for b in buckets[1:]] == [(1, 0.375), (None, 0)]


def test_history_keeps_the_capacity_of_its_time(api, skip_ahead):
    for seconds in (1, 0):
        api.post_report("cam", ago(hours=5, seconds=seconds), {"A": "occupied"})
    api.set_layout("cam", layout_of(*"AB"))
    skip_ahead(hours=3)
    api.call("DELETE", "cameras/cam")
    capacities = [b["capacity"] for b in history(api, start=ago(hours=6.5), end=ago(hours=-4.5))]
    assert [capacities[n] for n in (0, 2, 5, 8, 10)] == [0, 4, 4, 2, 0]


@pytest.mark.parametrize(("day", "hours"), [("2025-03-30", 23), ("2025-10-26", 25)])
def test_days_follow_the_lots_calendar(api, day, hours):
    end = datetime.fromisoformat(day) + timedelta(days=2)
    buckets = history(api, start=day, end=end, step="1d")
    lengths = [
        datetime.fromisoformat(b["end"]) - datetime.fromisoformat(b["start"]) for b in buckets
    ]
    assert lengths == [timedelta(hours=hours), timedelta(hours=24)]


@pytest.mark.parametrize("step", ["3600", "60m", "1h", "hour", "PT1H", "1 Hours"])
def test_spellings_of_a_step(api, step):
    assert len(history(api, **DAY, step=step)) == 48


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"start": "2025-05-02", "end": "2025-05-01"}, "start must be before end"),
        ({"start": "1990-01-01", "step": "1w"}, "over 3660 days"),
        (DAY | {"step": "1s"}, "over 40000 buckets"),
        ({"start": "2025-01-01", "end": "2025-06-01", "step": "20m"}, "multiple of 15 minutes"),
        ({"step": "0"}, "cannot read the step"),
        ({"step": "P1M"}, "cannot read the step"),
        ({"start": "yesterday"}, "as a time"),
    ],
)
def test_a_bad_query_names_its_cause(api, query, cause):
    answer = api.http.get("/v1/lots/lot/history", params=query)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]


def post_an_evening(api):
    for at, status in (("20:07", "occupied"), ("21:01", "empty"), ("23:41", "occupied")):
        api.post_report("cam", f"2025-05-01T{at}Z", {"A": status, "B": "empty"})


def test_rollups_give_the_same_answers_and_are_mended_by_a_late_report(api, backend, work):
    post_an_evening(api)
    before = {step: history(api, **DAY, step=step) for step in ("7m", "1h", "1d")}
    work()
    assert count(backend, rollups, rollups.c.totals.is_not(None)) == 2
    assert {step: history(api, **DAY, step=step) for step in before} == before
    api.post_report("cam", "2025-05-01T22:40Z", dict.fromkeys("ABCD", "occupied"))
    assert history(api, **DAY)[22]["occupied"] == pytest.approx(4 / 3)


def test_old_reports_are_deleted_and_their_totals_kept(api, backend, work, skip_ahead):
    post_an_evening(api)
    before = history(api, **DAY)
    work()
    skip_ahead(days=89)
    work()
    assert count(backend, reports) == 3
    skip_ahead(days=2)
    work()
    assert count(backend, reports) == 0
    assert history(api, **DAY) == before
    late = api.post_report("cam", "2025-05-01T12:00Z", {"A": "empty"})
    assert (late.status_code, "too late for 2025-05-01" in late.text) == (422, True)


def test_a_camera_added_again_under_its_id_counts_once_where_both_reported(api, work):
    api.post_report("cam", "2025-05-01T10:00Z", {"A": "occupied", "B": "empty"})
    before = history(api, **DAY)
    api.call("DELETE", "cameras/cam")
    api.add_camera("cam", layout_of(*"ABCD"), timezone="Europe/Rome")
    api.post_report("cam", "2025-05-01T10:00Z", {"A": "occupied", "B": "empty"})
    for _source in ("reports", "rollups"):
        assert history(api, **DAY) == before
        work()


@on_one_database
def test_a_reading_passes_over_a_layout_that_is_saved_meanwhile(api, backend):
    api.post_report("cam", ago(minutes=10), {"A": "occupied"})
    edges = clock.now() - np.array([9, 1]) * clock.MINUTE
    with backend.database.read() as connection:
        lot = reports_of(connection, "lot")
        api.set_layout("cam", layout_of(*"ABCDE"))
        api.post_report("cam", ago(minutes=5), {"E": "occupied"})
        assert (lot.totals(edges) / np.diff(edges)).tolist() == [[1], [0], [4]]
        assert lot.changes(*edges.tolist()).places == [f"cam:{space}" for space in "ABCD"]
