"""No report, however dated, changes what it does not speak of, or holds up the others."""

from datetime import UTC, datetime, timedelta

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select, update

from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_server.base import clock
from parkstill_server.base.migrations.versions import v2_second_release
from parkstill_server.occupancy import late_reports
from parkstill_server.occupancy.intake import Submission, accept_submissions
from parkstill_server.occupancy.rollups import seal_a_day, sum_a_day
from parkstill_server.occupancy.tables import reports, rollups, unsettled
from parkstill_server.sites.cameras import get_camera
from parkstill_server.sites.tables import releases
from tests.server.conftest import ago, layout_of, report
from tests.server.learning.test_onboarding import release

MAY = datetime(2025, 5, 1, tzinfo=UTC)
FULL = dict.fromkeys("ABC", Status.OCCUPIED)
ONE = {"A": Status.OCCUPIED}


@pytest.fixture(autouse=True)
def camera(api):
    api.add_camera("cam", layout_of(*"ABC"))


def send(api, sent, camera="cam"):
    api.call("POST", f"cameras/{camera}/statuses", content=write_reports(sent))


def changes_only(start, count, minutes):
    """Every space at first, and then A alone."""
    return [
        Report(start + timedelta(minutes=n * minutes), ONE if n else FULL) for n in range(count)
    ]


def rows(backend, table=reports):
    with backend.database.read() as connection:
        return connection.execute(select(table).order_by(table.c.observed_at)).all()


def days(api, *names, start=MAY, count=4):
    span = {"start": start.isoformat(), "end": (start + timedelta(days=count)).isoformat()}
    buckets = api.get("lots/lot/history", **span, step="1d")["buckets"]
    return [tuple(bucket[name] for name in names) for bucket in buckets]


def seal_first_of_may(backend):
    while sum_a_day(backend.database):
        pass
    with backend.database.write() as connection:
        first = rollups.c.day == clock.instant(MAY) // clock.DAY
        connection.execute(update(rollups).where(first).values(summed_at=0))
    assert seal_a_day(backend.database, summed_before=1)


@pytest.mark.parametrize("stray", ["1970-01-01T00:00:10Z", "2025-04-30T22:00Z"])
def test_a_report_from_before_the_deleted_days_leaves_the_kept_ones_alone(api, backend, stray):
    send(api, changes_only(MAY, 4 * 72, minutes=20))
    seal_first_of_may(backend)
    kept = rows(backend)
    report(api, "cam", stray, B="empty")
    assert rows(backend)[1:] == kept
    assert days(api, "occupied", "coverage") == [(3, 1)] * 4


def test_the_first_kept_reports_keep_the_pace_of_the_deleted_ones(api, backend):
    second = changes_only(MAY + timedelta(days=1, hours=8), 3, minutes=1)
    send(api, changes_only(MAY, 8, minutes=1) + second)
    seal_first_of_may(backend)
    send(api, [Report(MAY + timedelta(days=1, hours=2), ONE), *second])
    assert [row.life_seconds for row in rows(backend)[1:]] == [300] * 3


def test_a_stray_date_has_no_say_in_how_long_a_status_holds(api, backend):
    send(api, changes_only(MAY, 3, minutes=1))
    before = rows(backend)
    report(api, "cam", "1970-01-01T00:00:10Z", B="empty")
    assert rows(backend)[1:] == before


@pytest.mark.parametrize("shared", [False, True])
def test_a_stray_report_adds_its_camera_only_while_its_status_holds(api, work, shared):
    send(api, changes_only(MAY, 4 * 24, minutes=60))
    work()
    api.add_camera("new", layout_of(*"ABCDE"))
    if shared:
        api.call("POST", "lots/lot/shared", json={"spaces": ["cam:A", "new:A"]})
    report(api, "new", "1970-01-01T00:00Z", A="empty")
    report(api, "new", "2025-05-02T12:00Z", B="empty")
    added = (4 if shared else 5) * 1.5 / 24
    for _source in ("reports", "rollups"):
        assert days(api, "capacity") == [(3,), (3 + added,), (3,), (3,)]
        assert days(api, "capacity", start=datetime(1970, 1, 1, tzinfo=UTC), count=2) == [
            (5 * 1.5 / 24,),
            (0,),
        ]
        work()


def test_the_nights_of_a_replay_are_unseen_time(api, backend):
    for day in (2, 0, 1):
        send(api, changes_only(MAY + timedelta(days=day, hours=6), 12, minutes=60))
    expected = [(2.25, 0.694444), (3, 0.520833), (3, 0.520833), (2.125, 0), (0, 0)]
    assert days(api, "capacity", "coverage", count=5) == expected
    seal_first_of_may(backend)
    send(api, [Report(MAY + timedelta(days=1, hours=6, minutes=30), ONE)])
    assert days(api, "capacity", "coverage", count=5) == expected


def test_a_gap_of_days_in_a_replay_is_an_outage_even_if_they_were_summed(api, work):
    api.add_camera("other", layout_of("A"))
    for day in range(5):
        for hour in ("00", "12"):
            report(api, "other", f"2025-05-0{day + 1}T{hour}:00Z", A="empty")
    for day in (0, 4):
        send(api, changes_only(MAY + timedelta(days=day), 2, minutes=60))
        work()
    assert days(api, "capacity", count=5) == [(4,)] * 5


@pytest.fixture
def long_chain(api, monkeypatch):
    """Gives a late report that runs through 200 later ones, and makes each turn one page long."""
    monkeypatch.setattr(late_reports, "TURN_SECONDS", 0)
    monkeypatch.setattr(late_reports, "PAUSE_SECONDS", 0)
    start = datetime.now(UTC) - timedelta(minutes=201)
    send(api, [Report(start + timedelta(minutes=n), ONE) for n in range(1, 201)])
    return Report(start, {"C": Status.EMPTY})


def test_a_request_is_answered_once_its_late_report_is_settled(api, backend, long_chain):
    send(api, [long_chain])
    assert [row.empty for row in rows(backend)] == [1] * 201
    assert rows(backend, unsettled) == []


def test_a_turn_is_short_and_upkeep_finishes_what_a_dead_server_left(
    api, backend, work, long_chain
):
    with backend.database.read() as connection:
        camera = get_camera(connection, "cam")
    [receipt] = accept_submissions(backend, [Submission(camera, [long_chain])])
    assert not receipt.settled
    assert sum(row.empty for row in rows(backend)) == 8
    report(api, "cam", ago(), B="occupied")
    assert api.counts() == (2, 0, 1)
    work()
    assert (api.counts(), rows(backend, unsettled)) == ((2, 1, 0), [])


def test_an_upgrade_finds_the_replays_and_sums_their_days_again(api, backend, work):
    send(api, changes_only(MAY, 2, minutes=60))
    report(api, "cam", "1970-01-01T00:00Z", A="empty")
    release(backend, b"model")
    work()
    before = days(api, "capacity", "occupied")
    with backend.database.write() as connection:
        connection.exec_driver_sql("DELETE FROM replays")
        connection.execute(update(releases).values(onboarding_since=0))
        with Operations.context(MigrationContext.configure(connection)):
            v2_second_release.fill_in_old_rows()
        assert set(connection.scalars(select(rollups.c.summed_at))) == {None}
        since = connection.scalar(select(releases.c.onboarding_since))
        assert since == get_camera(connection, "cam").onboarding_since > 0
    assert days(api, "capacity", "occupied") == before == [(3, 0.3125), (0.125, 0), (0, 0), (0, 0)]
