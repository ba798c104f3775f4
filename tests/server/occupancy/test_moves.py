"""Two lots' histories, while a camera of three taken spaces passes between them."""

from datetime import UTC, datetime

import pytest
from sqlalchemy import func, select

from parkstill_server.base import clock
from parkstill_server.occupancy.rollups import seal_a_day, sum_a_day
from parkstill_server.occupancy.tables import reports, rollups
from tests.server.auth.people import person
from tests.server.conftest import layout_of, on_one_database, report

START = clock.instant(datetime(2025, 3, 3, tzinfo=UTC))
TAKEN = dict.fromkeys("ABC", "occupied")


def at(hours):
    return clock.moment(START + round(hours * clock.HOUR))


class Town:
    def __init__(self, api, backend, monkeypatch):
        self.api, self.database, self.hours = api, backend.database, 0
        monkeypatch.setattr(clock, "now", lambda: clock.instant(at(self.hours)))
        api.add_camera("stays", layout_of("A"), lot="old")
        api.add_camera("mover", layout_of(*"ABC"), lot="old")
        api.add_camera("there", layout_of(*"AB"), lot="new")

    def run_until(self, end):
        """The mover reports on each hour."""
        hours, self.hours = range(self.hours, end), end
        rows = "".join(f"{at(hour)},{space},occupied\n" for hour in hours for space in TAKEN)
        body = f"observed_at,space_id,status\n{rows}"
        self.api.call("POST", "cameras/mover/statuses", content=body)

    def move(self, lot, **how):
        return self.api.call("PUT", "cameras/mover/lot", json={"lot": lot, **how})["since"]

    def history(self, lot, end=72):
        """The capacity and the cars in each half day."""
        found = self.api.get(f"lots/{lot}/history", start=at(0), end=at(end), step="12h")
        return [(bucket["capacity"], bucket["occupied"]) for bucket in found["buckets"]]

    def sum_days(self):
        while sum_a_day(self.database):
            pass

    def seal(self, lot):
        with self.database.write() as connection:
            summed = (rollups.c.lot_id == lot) & rollups.c.summed_at.is_not(None)
            connection.execute(rollups.update().where(summed).values(summed_at=1))
        while seal_a_day(self.database, 2):
            pass

    def oldest_report(self):
        with self.database.read() as connection:
            return clock.moment(connection.scalar(select(func.min(reports.c.observed_at))))


@pytest.fixture
def town(api, backend, monkeypatch):
    town = Town(api, backend, monkeypatch)
    town.run_until(36)
    town.sum_days()
    return town


@pytest.mark.parametrize(
    ("backend", "sealed_first"), [("sqlite", "old"), ("postgresql", "new")], indirect=["backend"]
)
def test_each_lot_keeps_the_time_that_the_camera_was_in_it(town, api, sealed_first):
    assert town.move("new") == "2025-03-04T12:00:00Z"
    assert (api.counts("old"), api.counts("new")) == ((0, 0, 1), (3, 0, 2))
    assert api.get("overview", q="new")[0]["trend"] == [None] * 23 + [1]
    town.run_until(73)
    old, new = [(4, 3)] * 3 + [(1, 0)] * 3, [(2, 0)] * 3 + [(5, 3)] * 3
    assert (town.history("old"), town.history("new")) == (old, new)
    town.sum_days()
    assert (town.history("old"), town.history("new")) == (old, new)

    # A late report counts for the lot of its time, although that day was summed.
    report(api, "mover", at(6.5), **dict.fromkeys("ABC", "empty"))
    old[0] = (4, 2.875)
    assert (town.history("old"), town.history("new")) == (old, new)

    # One lot's deleting its reports must leave those that the other has yet to sum again.
    town.sum_days()
    town.seal(sealed_first)
    [other] = {"old", "new"} - {sealed_first}
    with town.database.write() as connection:
        unsealed = rollups.update().where(~rollups.c.sealed)
        connection.execute(unsealed.values(totals=None, summed_at=None))
    assert (town.history("old"), town.history("new")) == (old, new)
    late = api.post_report("mover", at(6), TAKEN)
    assert late.is_success == (sealed_first == "new"), late.text
    town.sum_days()
    town.seal(other)
    assert (town.history("old"), town.history("new")) == (old, new)
    assert town.oldest_report() == at(71)


def test_a_camera_that_was_in_the_wrong_lot_takes_its_past_along(town):
    assert town.move("new", with_history=True) is None
    assert (town.history("old", 36), town.history("new", 36)) == ([(1, 0)] * 3, [(5, 3)] * 3)
    town.run_until(49)
    town.sum_days()
    town.seal("new")
    assert town.oldest_report() == at(47)


@on_one_database
def test_days_of_which_only_totals_are_kept_stay_behind(town):
    town.seal("old")
    assert town.move("new", with_history=True) == "2025-03-04T00:00:00Z"
    assert town.history("old", 36) == [(4, 3), (4, 3), (1, 0)]
    assert town.history("new", 36) == [(2, 0), (2, 0), (5, 3)]


@on_one_database
def test_a_camera_may_come_back_and_outlast_a_lot_that_it_was_in(town, api):
    town.move("new")
    town.run_until(48)
    town.move("old")
    town.run_until(72)
    old = [(4, 3)] * 3 + [(1, 0)] + [(4, 3)] * 2
    assert town.history("old") == old
    assert town.history("new") == [(2, 0)] * 3 + [(5, 3)] + [(2, 0)] * 2
    api.call("DELETE", "lots/new", params={"with_cameras": True})
    assert town.history("old") == old
    api.call("PUT", "lots/new", json={"name": "Again", "timezone": "UTC"})
    assert town.history("new") == [(0, 0)] * 6


@on_one_database
def test_spaces_keep_their_kind_and_closure_also_under_a_shared_name(town, api):
    api.call("POST", "lots/old/shared", json={"spaces": ["stays:A", "mover:A"]})
    api.call("PATCH", "lots/old/spaces", json={"spaces": ["stays:A"], "kind": "accessible"})
    api.call("POST", "lots/old/closures", json={"spaces": ["mover:B"]})
    api.call("POST", "lots/old/closures", json={"start": str(at(100))})
    town.move("new")
    spaces = {each["id"]: (each["kind"], each["status"]) for each in api.get("lots/new/spaces")}
    assert [spaces[f"mover:{id_}"] for id_ in "ABC"] == [
        ("accessible", "occupied"),
        ("standard", "closed"),
        ("standard", "occupied"),
    ]
    assert [each["spaces"] for each in api.get("lots/new/closures")] == [["mover:B"]]
    assert [each["kind"] for each in api.get("lots/old/spaces")] == ["accessible"]
    town.move("old")
    assert len(api.get("lots/old/closures")) == 2


@on_one_database
def test_nobody_takes_a_past_from_a_lot_that_is_not_theirs(town, api):
    town.move("new")
    limited = person(api, "warden", "operator", ["new"])

    def move(lot):
        body = {"lot": lot, "with_history": True}
        return api.http.put("/v1/cameras/mover/lot", json=body, headers=limited)

    assert move("old").status_code == 403
    assert move("new").json()["since"] == "2025-03-04T12:00:00Z"
    assert town.history("old", 36) == [(4, 3)] * 3
