import random

from tests.server.conftest import ago, layout_of, locate, post_counts, refusal, report, rows_of
from tests.servers import bearer

DAY = {"start": "2025-03-03", "end": "2025-03-04"}


def hours(api, lot="lot", **span):
    buckets = api.get(f"lots/{lot}/history", **(span or DAY))["buckets"]
    return [(each["capacity"], each["occupied"], each["unknown"]) for each in buckets]


def test_odd_rows_are_mended_and_told_of(api):
    locate(api)
    values = [(1, 4), (1, 4), (2, -1), (3, 11), (4, 99), (5, ""), (6, 2), (6, 3)]
    taken = post_counts(api, [(f"2025-03-03T0{hour}:00", cars, 10) for hour, cars in values])
    assert len(taken.pop("notes")) == 5
    assert taken == {
        "rows": 8,
        "stored": 6,
        "repeated": 1,
        "conflicting": 1,
        "replaced": 0,
        "negative": 1,
        "over_capacity": 1,
        "not_known": 2,
    }
    assert hours(api)[:9] == [
        *[(0, 0, 0), (10, 4, 0), (10, 0, 0), (10, 10, 0), (10, 0, 10), (10, 0, 10)],
        *[(10, 3, 0), (10, 1.5, 5), (10, 0, 10)],
    ]
    assert post_counts(api, [("2025-03-03T01:00", 5, 10)])["replaced"] == 1
    assert hours(api)[1] == (10, 5, 0)
    assert set(hours(api, start="2025-06-01", end="2025-06-02")) == {(10, 0, 10)}
    assert api.call("DELETE", "lots/lot/counts", params=DAY) == {"deleted": 6}
    assert set(hours(api)) == {(0, 0, 0)}
    assert api.counts() == (0, 0, 0)


def test_the_order_of_arrival_makes_no_difference(api):
    chance, at, rows = random.Random(1), 1740960000, []
    for _ in range(60):
        at += chance.choice([60, 60, 120, 600, 3600, 100_000])
        rows.append((at, chance.randrange(20), 20))
    for lot in ("whole", "pieces"):
        locate(api, lot)
    post_counts(api, rows, "whole")
    chance.shuffle(rows)
    for first in range(0, 60, 3):
        post_counts(api, rows[first : first + 4], "pieces")
    span = {"start": "2025-03-03", "end": "2025-03-25"}
    assert hours(api, "pieces", **span) == hours(api, "whole", **span)


def test_a_counted_lot_is_in_the_present_and_the_feeds(api, skip_ahead):
    locate(api)
    post_counts(api, [(ago(minutes=90), 20, 40), (ago(minutes=1), 30, 40)])
    assert api.counts() == (30, 10, 0)
    assert api.get("occupancy")["occupied"] == 30
    assert api.get("feeds/parkapi")["lots"][0]["free"] == 10
    assert api.get("near", latitude=43.72, longitude=10.42)[0]["empty"] == 10
    assert api.get("overview")[0]["trend"][-3:] == [None, 0.5, 0.75]
    assert api.get("lots/lot/sessions") == api.get("lots/lot/spaces") == []
    metrics = rows_of(api.http.get("/v1/feeds/cds/lot/metrics/aggregates"))
    assert {row["metric_type"] for row in metrics if row["value"] != "-1"} == {"occupancy_percent"}
    closure = api.call("POST", "lots/lot/closures", json={"start": ago(hours=3)})
    assert api.get("lots/lot/occupancy")["closed"] == 40
    assert set(hours(api, start=ago(hours=3))) == {(0, 0, 0)}
    assert api.get("lots/lot/history")["buckets"][-1]["closed"] == 40
    api.call("DELETE", f"lots/lot/closures/{closure['id']}")
    assert api.get("overview", troubled=True) == []
    skip_ahead(minutes=90)
    assert [lot["id"] for lot in api.get("overview", troubled=True)] == ["lot"]
    assert api.counts() == (0, 0, 40)


def test_a_camera_takes_over_from_the_counts(api):
    locate(api)
    post_counts(api, [("2025-03-03T01:00", 5, 10), (ago(minutes=1), 5, 10)])
    api.add_camera("cam", layout_of("A"))
    report(api, "cam", "2025-03-03T02:00", A="occupied")
    assert hours(api)[1:3] == [(10, 5, 0), (1, 1, 0)]
    assert api.counts() == (0, 0, 1)
    body = "observed_at,occupied,capacity\n2025-03-03,1,2"
    status, detail = refusal(api.http.post("/v1/lots/lot/counts", content=body))
    assert (status, "has the camera cam" in detail) == (409, True)


def test_a_refused_file_stores_nothing(api):
    locate(api)
    body = f"observed_at,occupied,capacity\n{ago(hours=1)},1,2\n{ago(hours=-1)},1,2"
    status, detail = refusal(api.http.post("/v1/lots/lot/counts", content=body))
    assert (status, "in the future" in detail) == (422, True)
    assert api.counts() == (0, 0, 0)


def test_a_barriers_token_sends_its_own_lots_counts(api):
    def send(lot, token):
        body = "observed_at,occupied,capacity\n2025-03-03,1,2"
        return api.http.post(
            f"/v1/lots/{lot}/counts", content=body, headers=bearer(token)
        ).status_code

    for lot in ("lot", "other"):
        locate(api, lot)
    old, new = (api.call("POST", "lots/lot/counts/token")["token"] for _ in range(2))
    entries = len(api.get("audit"))
    assert (send("lot", new), send("other", new), send("lot", old)) == (200, 403, 401)
    assert len(api.get("audit")) == entries
    assert api.http.post("/v1/sign-in", json={"token": new}).status_code == 403
    api.call("DELETE", "lots/lot/counts/token")
    assert send("lot", new) == 401
