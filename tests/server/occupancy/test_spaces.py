import pytest

from tests.server.conftest import ago, layout_of, locate, refusal, report

MORNING = {"start": "2025-05-01T10:00Z", "end": "2025-05-01T13:00Z"}


@pytest.fixture(autouse=True)
def cameras(api):
    api.add_camera("one", layout_of("A", "B"))
    api.add_camera("two", layout_of("B", "C"))


def statuses(api):
    return {space["id"]: space["status"] for space in api.get("lots/lot/spaces")}


def hours(api, *names):
    buckets = api.get("lots/lot/history", **MORNING)["buckets"]
    return [tuple(bucket[name] for name in names) for bucket in buckets]


def share(api, *spaces):
    return api.http.post("/v1/lots/lot/shared", json={"spaces": spaces})


def close(api, **closure):
    return api.http.post("/v1/lots/lot/closures", json=closure)


def test_kinds_and_coordinates(api):
    locate(api)
    report(api, "one", ago(minutes=1), A="empty", B="occupied")
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["one:A", "two:C"], "kind": "charging"})
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["one:A"], "latitude": 1, "longitude": 2})
    first, second = api.get("lots/lot/spaces")[:2]
    assert (first["kind"], first["latitude"], first["longitude"]) == ("charging", 1, 2)
    assert (second["kind"], second["latitude"]) == ("standard", 43.72)
    kinds = api.get("lots/lot/kinds")
    assert [(k["kind"], k["occupied"], k["empty"], k["unknown"]) for k in kinds] == [
        ("standard", 1, 0, 1),
        ("charging", 0, 1, 1),
    ]
    assert api.get("occupancy")["kinds"] == kinds
    for closed, expected in (
        ({"spaces": ["one:A", "one:B"]}, [(0, 0, 1, 1), (0, 0, 1, 1)]),
        ({}, [(0, 0, 0, 2), (0, 0, 0, 2)]),
    ):
        close(api, **closed).raise_for_status()
        kinds = api.get("lots/lot/kinds")
        assert [(k["occupied"], k["empty"], k["unknown"], k["closed"]) for k in kinds] == expected


def test_a_shared_space_counts_once_and_one_camera_covers_for_the_other(api, skip_ahead):
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["two:B"], "kind": "accessible"})
    assert share(api, "one:B", "two:B").json() == [{"id": "one:B", "spaces": ["one:B", "two:B"]}]
    report(api, "one", ago(minutes=80), A="empty", B="occupied")
    report(api, "two", ago(minutes=1), B="empty", C="empty")
    assert statuses(api) == {"one:A": "empty", "one:B": "occupied", "two:C": "empty"}
    skip_ahead(minutes=20)
    assert api.counts() == (0, 2, 1)
    api.call("DELETE", "cameras/one")
    kept = api.get("lots/lot/spaces")[0]
    assert (kept["id"], kept["kind"], kept["seen_as"]) == ("one:B", "accessible", ["two:B"])
    assert [session["space"] for session in api.get("lots/lot/sessions")] == ["one:B"]


def replay(api, camera, **statuses):
    """Reports at 10:00, and again that night, since a lone report would be taken for a stray."""
    for hour in (10, 23):
        report(api, camera, f"2025-05-01T{hour}:00Z", **statuses)


def test_sharing_and_closing_mend_days_that_were_summed(api, work, skip_ahead):
    replay(api, "one", A="empty", B="occupied")
    replay(api, "two", B="occupied", C="occupied")

    def check(*expected):
        for _source in ("reports", "rollups"):
            assert hours(api, "capacity", "occupied", "empty")[:2] == list(expected)
            skip_ahead(minutes=1)  # Upkeep's rest.
            work()

    check((4, 3, 1), (4, 1.5, 0.5))
    share(api, "one:B", "two:B")
    check((3, 2, 1), (3, 1, 0.5))
    closed = close(api, spaces=["two:B", "one:A"], start="2025-05-01T10:30").json()
    check((2, 1.5, 0.5), (1, 0.5, 0))
    assert [s["ended"] for s in api.get("lots/lot/sessions", **MORNING)] == ["closure", "outage"]
    api.call("PATCH", f"lots/lot/closures/{closed['id']}", json={"end": "2025-05-01T11:00"})
    check((2, 1.5, 0.5), (3, 1, 0.5))
    api.call("DELETE", f"lots/lot/closures/{closed['id']}")
    api.call("DELETE", "lots/lot/shared", params={"space": "two:B"})
    check((4, 3, 1), (4, 1.5, 0.5))


def test_history_tells_closed_spaces_from_unseen_ones(api, work, skip_ahead):
    replay(api, "one", A="empty", B="occupied")
    replay(api, "two", B="occupied", C="occupied")
    share(api, "one:B", "two:B")
    close(api, spaces=["two:B"], start="2025-05-01T10:30", end="2025-05-01T12:30")
    close(api, start="2025-05-01T12:00", end="2025-05-01T13:00")
    close(api, start="2020-01-01", end="2025-05-01T10:00")  # It had no spaces yet.
    for _source in ("reports", "rollups", "sealed rollups"):
        assert hours(api, "capacity", "closed") == [(2.5, 0.5), (2, 1), (0, 3)]
        week = api.get("lots/lot/week", start="2025-05-01", end="2025-05-02")["hours"]
        assert [hour["closed_share"] for hour in week[3 * 24 + 9 :][:5]] == pytest.approx(
            [0, 1 / 6, 1 / 3, 1, 0], abs=1e-5
        )
        work()
        skip_ahead(days=91)


def test_a_closure_with_a_mistyped_year_is_corrected(api, work, skip_ahead):
    def correct(**closure):
        return api.http.put(f"/v1/lots/lot/closures/{closed['id']}", json=closure)

    replay(api, "one", A="empty", B="occupied")
    closed = close(api, start="2015-05-01T11:00", end="2025-05-01T12:00").json()
    work()
    assert hours(api, "occupied", "closed") == [(0, 2), (0, 2), (0, 0)]
    assert correct(start="2025-05-01T11:00", reason="Market").json()["end"] is None
    assert hours(api, "occupied", "closed") == [(1, 0), (0, 2), (0, 2)]
    skip_ahead(minutes=1)
    work()
    skip_ahead(days=91)
    work()
    assert correct(start="2025-05-01T11:00", reason="Fair").json()["reason"] == "Fair"
    assert refusal(correct(start="2025-05-01T12:00"))[0] == 409


def test_groups_are_shared_all_or_none(api):
    def share_all(*groups):
        return api.http.post("/v1/lots/lot/shared", json={"groups": groups})

    assert "two:D" in refusal(share_all(["one:A", "two:C"], ["one:B", "two:D"]))[1]
    assert api.counts() == (0, 0, 4)
    assert len(share_all(["one:A", "two:C"], ["one:B", "two:B"]).json()) == 2
    assert api.counts() == (0, 0, 2)


def test_a_closure_holds_between_its_dates(api, skip_ahead):
    report(api, "one", ago(minutes=1), A="empty", B="empty")
    close(api, spaces=["one:A"], start=ago(minutes=-10), end=ago(minutes=-20))
    seen = []
    for _ in range(3):
        seen.append((statuses(api)["one:A"], api.counts(), api.get("occupancy")["closed"]))
        skip_ahead(minutes=11)
    assert seen == [("empty", (0, 2, 2), 0), ("closed", (0, 1, 2), 1), ("empty", (0, 2, 2), 0)]


def test_days_whose_reports_are_gone_cannot_be_closed(api, work, skip_ahead):
    report(api, "one", "2025-05-01T10:00Z", A="empty")
    work()
    skip_ahead(days=91)
    work()
    status, detail = refusal(close(api, start="2025-04-01"))
    assert (status, "2025-05-01" in detail) == (409, True)
    assert api.get("lots/lot/closures") == []


def test_bad_requests_name_their_cause(api):
    def patch(**change):
        return api.http.patch("/v1/lots/lot/spaces", json=change)

    share(api, "one:B", "two:B")
    for answer, status, cause in [
        (patch(spaces=["A"], kind="loading"), 422, "write it as camera:space_id"),
        (patch(spaces=["one:A"], kind="bus"), 422, "'accessible'"),
        (patch(spaces=["one:A"], latitude=3), 422, "both latitude and longitude"),
        (share(api, "one:A", "two:B"), 422, "two spaces of camera one"),
        (share(api, "one:A", "two:\0"), 422, "has no space"),
        (close(api, space=["one:A"]), 422, "unknown field 'space'"),
        (close(api, start="2025-05-02", end="2025-05-01"), 422, "must end after it starts"),
        (api.http.delete("/v1/lots/lot/closures/7"), 404, "no closure 7"),
        (api.http.delete("/v1/lots/lot/shared?space=%00"), 404, "is not shared"),
        (api.http.post("/v1/lots/nil/closures", json={}), 404, "no lot 'nil'"),
    ]:
        assert (answer.status_code, cause in answer.text) == (status, True), answer.text


def test_two_shared_spaces_can_be_joined(api):
    for camera in ("three", "four"):
        api.add_camera(camera, layout_of("B"))
    share(api, "one:B", "two:B")
    share(api, "three:B", "four:B")
    share(api, "four:B", "two:B")
    assert api.get("lots/lot/shared") == [
        {"id": "three:B", "spaces": ["three:B", "four:B", "one:B", "two:B"]}
    ]


def test_spaces_counted_apart_stay_closed_and_keep_their_kind(api):
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["two:B"], "kind": "loading"})
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["one:B"], "latitude": 1, "longitude": 2})
    report(api, "two", ago(minutes=1), B="empty", C="empty")
    share(api, "one:B", "two:B")
    api.call("PATCH", "lots/lot/spaces", json={"spaces": ["one:B"], "kind": "accessible"})
    close(api, spaces=["one:B"])
    api.call("DELETE", "lots/lot/shared", params={"space": "one:B"})
    assert {
        s["id"]: (s["status"], s["kind"], s["latitude"]) for s in api.get("lots/lot/spaces")
    } == {
        "one:A": ("unknown", "standard", None),
        "one:B": ("closed", "accessible", 1),
        "two:B": ("closed", "accessible", 1),
        "two:C": ("empty", "standard", None),
    }
