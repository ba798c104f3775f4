import io
import random
from datetime import datetime

import pytest
from openpyxl import load_workbook

from parkstill_server.base import clock
from parkstill_server.insights.stay_rollups import sum_some_stays
from parkstill_server.occupancy.rollups import seal_a_day, sum_a_day
from parkstill_server.occupancy.stored_changes import delete_old_changes
from tests.server.auth.people import person
from tests.server.conftest import (
    ago,
    layout_of,
    on_one_database,
    post_counts,
    refusal,
    report,
    rows_of,
)
from tests.server.insights import brute_force as brute
from tests.server.insights.brute_force import CHARGING, LOCAL, SimulatedLot, minute_of

SPAN = {"start": "2025-10-24", "end": "2025-10-28"}
START, END = map(minute_of, SPAN.values())


def save(api, lot, **details):
    api.call("PUT", f"lots/{lot}", json={"name": lot, "timezone": "Europe/London"} | details)


def send(api, lot, minutes):
    if not lot.spaces:
        post_counts(api, [(LOCAL[at].isoformat(), *lot.sent[at]) for at in minutes], lot.id)
        return
    rows = [f"{LOCAL[at].isoformat()},{s},{v}" for at in minutes for s, v in lot.sent[at].items()]
    body = "\n".join(["observed_at,space_id,status", *rows])
    api.call("POST", f"cameras/{lot.id}/statuses", content=body)


@pytest.fixture
def city(api):
    chance = random.Random(3)
    lots = [
        SimulatedLot("high", "North", "on_street", "ABCD", 90, range(3000, 3305)),
        SimulatedLot("mill", "North", "off_street", closed=range(4400, 4700)),
        SimulatedLot("quay", "South", "on_street", "ABC"),
        SimulatedLot("yard", "South", "off_street"),
    ]
    for lot in lots:
        lot.simulate(chance)
    # One stay runs over the end of the range.
    lots[0].sent = {at: sent for at, sent in lots[0].sent.items() if abs(at - END) > 30}
    for at, status in ((-25, "empty"), (-10, "occupied"), (10, "empty")):
        lots[0].sent[END + at] = dict.fromkeys("ABCD", "unknown") | {"C": status}
    for lot in lots:
        if lot.spaces:
            api.add_camera(lot.id, layout_of(*lot.spaces), lot=lot.id)
            first = {"spaces": [f"{lot.id}:A"], "kind": "accessible"}
            api.call("PATCH", f"lots/{lot.id}/spaces", json=first)
        rules = {"time_limit_minutes": lot.limit, "charging_hours": lot.limit and CHARGING}
        save(api, lot.id, district=lot.district, placement=lot.placement, **rules)
        send(api, lot, lot.sent)
        if lot.closed:
            times = {"start": lot.closed.start, "end": lot.closed.stop}
            closure = {name: LOCAL[at].isoformat() for name, at in times.items()}
            api.call("POST", f"lots/{lot.id}/closures", json=closure)
    return lots


def assert_matches(given, expected):
    for name, value in expected.items():
        margin = 1e-3 if name in ("mean_minutes", "charging_turnover") else 1e-6
        assert given[name] == pytest.approx(value, abs=margin), name


def keep_up(backend, seal=False):
    while sum_a_day(backend.database) or sum_some_stays(backend.database):
        pass
    while seal and seal_a_day(backend.database, clock.now() + 1):
        pass


def test_a_study_equals_brute_force_as_reports_are_summed_changed_and_deleted(api, backend, city):
    def figures(lots, start=START, end=END, **options):
        return brute.occupancy(lots, start, end, **options) | brute.stays(
            lots, start, end, **options
        )

    def check(expected):
        period = api.get("study", **SPAN)["period"]
        for given, own in zip([period["whole"], *period["districts"]], expected, strict=True):
            assert_matches(given, own)

    def expect():
        return [figures(lots) for lots in (city, city[:2], city[2:])]

    expected = expect()
    assert 0 < expected[0]["hours_above"] < expected[0]["hours_known"] < 97
    assert min(expected[0][name] for name in ("over_two_days", "overstay_rate", "closed_share")) > 0
    check(expected)
    keep_up(backend)
    check(expected)

    # A late report just after the range ends a stay that began inside it.
    high = city[0]
    late = END + 1
    high.sent[late] = dict.fromkeys(high.spaces, "empty")
    send(api, high, [late])
    before, expected = expected, expect()
    assert expected != before
    check(expected)

    sessions = api.get("lots/high/sessions", **SPAN)
    keep_up(backend, seal=True)
    check(expected)
    assert api.get("lots/high/sessions", **SPAN) == sessions

    high.limit = 30
    save(api, "high", time_limit_minutes=30)
    expected = expect()
    check(expected)
    keep_up(backend)
    check(expected)

    by_hour = brute.grouped(city, START, END, lambda n: (max(LOCAL[n].weekday(), 4), LOCAL[n].hour))
    for n, hour in enumerate(api.get("study", **SPAN)["period"]["hours"]):
        sums = by_hour[4 + n // 24, n % 24]
        assert_matches(hour, brute.rates(sums) | {"closed_share": sums["closed"] / sums.total()})

    odd = {"start": "2025-10-24T13:00", "end": "2025-10-27T09:15"}
    assert_matches(
        api.get("study", **odd)["period"]["whole"], figures(city, *map(minute_of, odd.values()))
    )
    for kind in ("accessible", "standard"):
        assert_matches(
            api.get("study", kind=kind, **SPAN)["period"]["whole"], figures(city, kind=kind)
        )
    charged = api.get("study", lot="high", during="charging_hours", **SPAN)["period"]["whole"]
    by_quarter = lambda at: brute.is_charged(at.replace(minute=at.minute // 15 * 15))  # noqa: E731
    assert_matches(charged, brute.occupancy([high], START, END, only=by_quarter))

    # With single stays deleted too, the totals are final.
    assert not delete_old_changes(backend.database, clock.now() - clock.HOUR)
    assert delete_old_changes(backend.database, clock.now())
    assert api.get("lots/high/sessions", **SPAN) == []
    save(api, "high", time_limit_minutes=600)
    check(expected)
    keep_up(backend)
    check(expected)


@on_one_database
def test_an_areas_history_week_and_peaks_equal_brute_force(api, backend, city):
    keep_up(backend)
    for area, lots in [
        ({"district": "north"}, city[:2]),
        ({"placement": "off_street"}, city[1::2]),
    ]:
        hours = brute.grouped(lots, START, END, lambda minute: minute // 60)
        buckets = api.get("area/history", **area, **SPAN)["buckets"]
        assert len(buckets) == 97
        for bucket, sums in zip(buckets, hours.values(), strict=True):
            means = {name: sums[name] / 60 for name in ("occupied", "empty", "unknown", "closed")}
            assert_matches(bucket, means | brute.rates(sums))
        week = brute.grouped(lots, START, END, lambda n: (LOCAL[n].isoweekday(), LOCAL[n].hour))
        for hour in api.get("area/week", **area, **SPAN)["hours"]:
            assert_matches(hour, brute.rates(week[hour["weekday"], hour["hour"]]))
        sunday = api.get("area/peaks", **area, **SPAN)["days"][2]
        expected = brute.occupancy(lots, minute_of("2025-10-26"), minute_of("2025-10-27"))
        assert_matches(sunday, expected | {"hours": 25})
    assert_matches(api.get("area/stays", **SPAN), brute.stays(city, START, END))

    limited = person(api, "ann", "planner", ["mill", "quay"])
    own = api.call("GET", "study", params=SPAN, headers=limited)
    assert own["area"]["name"] == "Some lots of Parkstill"
    assert_matches(own["period"]["whole"], brute.occupancy(city[1:3], START, END))
    assert [d["lots"] for d in api.call("GET", "districts", headers=limited)] == [1, 1]

    rows = rows_of(
        api.http.get("/v1/area/history", params=SPAN | {"by_lot": True, "format": "csv"})
    )
    assert len(rows) == 4 * 97
    assert [(row["lot"], row["start"], row["start_local"]) for row in rows[49:51]] == [
        ("high", "2025-10-26T00:00:00Z", "2025-10-26 01:00:00"),
        ("high", "2025-10-26T01:00:00Z", "2025-10-26 01:00:00"),
    ]


@on_one_database
def test_a_study_is_compared_and_written_as_a_workbook(api):
    save(api, "mill", name='=HYPERLINK("x")', district="=1+1")
    save(api, "new")
    post_counts(api, [("2024-07-01T09:00", 2, 10), ("2025-07-01T09:00", 9, 10)], "mill")
    post_counts(api, [("2025-07-01T09:00", 9, 10)], "new")
    query = {"start": "2025-07-01", "end": "2025-07-02", "against": "year_before"}
    study = api.get("study", **query)
    assert [study[each]["whole"]["occupancy_rate"] for each in ("period", "against")] == [0.9, 0.2]
    assert study["period"]["whole"]["arrivals"] is None
    assert "only one of the two periods: 1" in study["notes"][-1]

    book = load_workbook(
        io.BytesIO(api.http.get("/v1/study", params=query | {"format": "xlsx"}).content)
    )
    assert "f" not in {cell.data_type for sheet in book for row in sheet for cell in row}
    headings, *rows = book["Lots"].values
    lots = [dict(zip(headings, row, strict=True)) for row in rows]
    assert [(lot["Period"], lot["Occupancy"]) for lot in lots if lot["Lot"] == "mill"] == [
        ("Studied", 0.9),
        ("Compared", 0.2),
    ]
    assert (lots[0]["Name"], lots[0]["District"]) == ('=HYPERLINK("x")', "=1+1")
    assert lots[0]["Peak at (local)"] == datetime(2025, 7, 1, 9)
    assert lots[0]["Peak at (UTC)"] == datetime(2025, 7, 1, 8)

    for wrong, cause in [
        ("district=West", "no district 'West'"),
        ("against_start=2024-01-01", "both against_start and against_end"),
        ("start=2199-01-01&end=2199-02-01", "has not begun"),
    ]:
        assert cause in refusal(api.http.get(f"/v1/study?{wrong}"))[1]


def test_districts_are_renamed_and_merged(api):
    for lot, district in (("a", "North"), ("b", "South"), ("c", "South")):
        save(api, lot, district=district)
    api.call("PATCH", "districts", json={"name": "north", "new_name": "SOUTH"})
    assert api.get("districts") == [{"name": "SOUTH", "lots": 3}]


@on_one_database
def test_the_live_list_has_the_spaces_seen_past_the_limit(api):
    api.add_camera("cam", layout_of(*"ABCDE"))
    save(api, "lot", time_limit_minutes=60)
    # E passes the limit only after the last report.
    arrivals = {"A": 200, "B": 120, "C": 50, "D": 150, "E": 70}
    for minutes in range(160, 19, -10):
        taken = {s: minutes <= at and (s != "D" or minutes > 30) for s, at in arrivals.items()}
        statuses = {space: "occupied" if each else "empty" for space, each in taken.items()}
        report(api, "cam", ago(minutes=minutes, seconds=minutes / 10), **statuses)
    found = api.get("area/overstays")
    assert "one car from the next" in found["note"]
    assert [(o["space"], o["minutes_over"], o["arrival_seen"]) for o in found["overstays"]] == [
        ("cam:A", 80, False),
        ("cam:B", 40, True),
    ]
    assert api.get("area/overstays", kind="accessible")["overstays"] == []
    save(api, "lot", charging_hours="off")
    assert api.get("area/overstays")["overstays"] == []


@on_one_database
def test_every_table_of_a_lot_names_it_and_gives_local_times(api):
    api.add_camera("cam", layout_of("A"), timezone="Asia/Kolkata")
    report(api, "cam", "2025-03-03T03:00Z", A="occupied")
    api.call("POST", "lots/lot/closures", json={"start": "2025-03-03T09:00"})
    span = "start=2025-03-03T03:00Z&end=2025-03-04"
    tables = [f"{name}?{span}" for name in ("history", "week", "peaks", "sessions", "dwell")]
    for table in [*tables, "spaces?", "kinds?", "closures?", "problems?"]:
        row = rows_of(api.http.get(f"/v1/lots/lot/{table}&format=csv"))[0]
        assert (row["lot"], row["timezone"]) == ("lot", "Asia/Kolkata")
        for name in [name for name, cell in row.items() if cell.endswith(":00Z")]:
            ahead = datetime.fromisoformat(f"{row[f'{name}_local']}Z") - datetime.fromisoformat(
                row[name]
            )
            assert ahead.total_seconds() == 5.5 * 3600
    now = rows_of(api.http.get("/v1/occupancy/lots?format=csv"))[0]
    assert now["updated_at_local"] == "2025-03-03 08:30:00"
