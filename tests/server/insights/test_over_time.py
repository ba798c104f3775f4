from datetime import UTC, datetime, timedelta

import pytest

from tests.server.conftest import ago, layout_of, on_one_database, refusal, report, rows_of

pytestmark = on_one_database


@pytest.fixture(autouse=True)
def camera(api):
    api.add_camera("cam", layout_of(*"ABCD"), timezone="Europe/Rome")


def report_hourly(api, first, hours, occupied):
    """`occupied` gives how many spaces are taken at a time in UTC."""
    times = [datetime.fromisoformat(first) + timedelta(hours=n) for n in range(hours)]
    rows = [
        f"{at.replace(tzinfo=UTC)},{space},{'occupied' if n < occupied(at) else 'empty'}"
        for at in times
        for n, space in enumerate("ABCD")
    ]
    body = "\n".join(["observed_at,space_id,status", *rows])
    api.call("POST", "cameras/cam/statuses", content=body)


def test_the_week_follows_the_lots_clocks_through_a_change(api):
    # 08:00 in Rome is 07:00 UTC on the first Monday, and 06:00 on the second.
    full = {datetime(2025, 3, 24, 7), datetime(2025, 3, 31, 6)}
    report_hourly(api, "2025-03-23", 24 * 11 + 6, lambda at: 4 if at in full else 0)
    hours = api.get("lots/lot/week", start="2025-03-24", end="2025-04-07")["hours"]
    assert [hour for hour in hours if hour["occupancy_rate"]] == [
        {"weekday": 1, "hour": 8, "occupancy_rate": 1, "coverage": 1, "closed_share": 0}
    ]
    # The second Thursday was an outage, which lowers the coverage and not the rate.
    assert hours[3 * 24 + 12] == {
        "weekday": 4,
        "hour": 12,
        "occupancy_rate": 0,
        "coverage": 0.5,
        "closed_share": 0,
    }
    assert hours[6 * 24 + 2]["coverage"] == 0  # 02:00 was skipped on the one Sunday in view.


@pytest.mark.parametrize(("day", "length"), [("2025-03-30", 23), ("2025-10-26", 25)])
def test_a_full_day_is_above_the_threshold_for_all_its_hours(api, day, length):
    date = datetime.fromisoformat(day)
    report_hourly(api, str(date - timedelta(days=1)), 72, lambda at: 4)
    (peak,) = api.get("lots/lot/peaks", start=day, end=date + timedelta(days=1))["days"]
    assert (peak["date"], peak["hours"], peak["hours_above"]) == (day, length, length)


def test_peaks_count_only_what_was_in_view(api):
    report_hourly(api, "2025-05-01T08:00", 4, lambda at: {9: 4, 10: 3}.get(at.hour, 1))
    report(api, "cam", "2025-05-02T10:00Z", A="occupied")
    span = {"start": "2025-05-01", "end": "2025-05-03"}
    peaks = api.get("lots/lot/peaks", **span)
    assert (peaks["peak_at"], peaks["peak_rate"]) == ("2025-05-01T09:00:00Z", 1)
    assert [(d["hours_known"], d["hours_above"], d["peak_rate"]) for d in peaks["days"]] == [
        (4.5, 1, 1),
        (0, 0, None),
    ]
    assert api.get("lots/lot/peaks", **span, threshold=0.7)["hours_above"] == 2


def test_sessions_say_how_they_began_and_ended(api):
    report(api, "cam", ago(minutes=400), A="occupied", B="empty", C="empty")
    report(api, "cam", ago(minutes=380), A="empty", B="occupied", C="occupied")
    report(api, "cam", ago(minutes=350), B="empty")
    report(api, "cam", ago(minutes=5), C="occupied")
    assert [
        (each["space"], each["began"], round(each["minutes"]), each["ended"], each["complete"])
        for each in api.get("lots/lot/sessions")
    ] == [
        ("cam:A", "outage", 20, "departure", False),
        ("cam:B", "arrival", 30, "departure", True),
        ("cam:C", "arrival", 120, "outage", False),
        ("cam:C", "outage", 5, "ongoing", False),
    ]
    dwell = api.get("lots/lot/dwell")
    assert (dwell["cut_by_outage"], round(dwell["mean_minutes"])) == (3, 30)
    assert "about 30 min apart" in dwell["note"]


def test_a_stay_is_followed_past_the_range_and_into_a_new_layout(api):
    start, end = ago(minutes=50), ago(minutes=45)
    report(api, "cam", ago(minutes=60), C="empty")
    report(api, "cam", start, C="occupied")
    api.set_layout("cam", layout_of(*"CA"))
    report(api, "cam", ago(minutes=30), A="empty")
    report(api, "cam", ago(minutes=10), C="empty")
    (session,) = api.get("lots/lot/sessions", start=start, end=end)
    assert (round(session["minutes"]), session["complete"]) == (40, True)
    assert api.get("lots/lot/sessions", start=end) == []


def test_pages_of_sessions_make_up_the_whole(api):
    report_hourly(api, "2025-05-01", 12, lambda at: at.hour % 2 * 4)
    query = "?start=2025-05-01&end=2025-05-02"
    whole, paged = api.http.get(f"/v1/lots/lot/sessions{query}").json(), []
    query += "&limit=5"
    while query:
        answer = api.http.get(f"/v1/lots/lot/sessions{query}")
        paged += answer.json()
        query = answer.links.get("next", {}).get("url")
    assert (len(whole), paged) == (24, whole)


def test_limits_and_extreme_dates(api):
    for path, cause in [
        ("sessions?start=2025-01-01&end=2025-03-01", "over 31 days"),
        ("week?start=2010-01-01", "over 3660 days"),
        ("peaks?threshold=85", "threshold"),
        ("sessions?after=x", "not a session's id"),
        ("dwell?end=9999-01-01", "between the years"),
    ]:
        status, detail = refusal(api.http.get(f"/v1/lots/lot/{path}"))
        assert (status, cause in detail) == (422, True), detail
    for end in ("1970-01-01", "2200-12-31"):
        assert api.get("lots/lot/sessions", end=end) == []
        assert api.get("lots/lot/dwell", end=end)["turnover"] is None
        assert api.get("lots/lot/peaks", end=end)["peak_rate"] is None


@pytest.mark.parametrize("limit", [1, 3])
def test_pages_of_sessions_add_up_to_the_export(api, limit):
    api.add_camera("paged", layout_of("A", "B"), lot="paged")
    first = datetime(2025, 5, 1)
    rows = [
        f"{first + timedelta(hours=hour)},{space},{'occupied' if taken else 'empty'}"
        for hour in range(12 * 24)
        # B's one stay lasts far longer than a page looks ahead at first.
        for space, taken in (("A", hour % 30 < 9), ("B", 40 < hour < 200))
    ]
    api.call(
        "POST", "cameras/paged/statuses", content="\n".join(["observed_at,space_id,status", *rows])
    )
    query = {"start": "2025-05-01", "end": "2025-05-12"}
    pages = []
    while page := api.get(
        "lots/paged/sessions", limit=limit, **query, **({"after": pages[-1]["id"]} if pages else {})
    ):
        pages += page
    whole = rows_of(api.http.get("/v1/lots/paged/sessions", params=query | {"format": "csv"}))
    assert [(s["id"], s["end"]) for s in pages] == [(s["id"], s["end"]) for s in whole]
    assert (len(pages), max(s["minutes"] for s in pages)) == (10, 159 * 60)
