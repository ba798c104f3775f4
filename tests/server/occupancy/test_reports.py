import gzip
import itertools
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import func, select

from parkstill_core.errors import InputError
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, write_reports
from parkstill_server.occupancy.intake import Submission, accept_submissions
from parkstill_server.occupancy.rollups import sum_a_day
from parkstill_server.occupancy.tables import reports
from parkstill_server.sites.cameras import get_camera
from tests.server.conftest import ago, layout_of

ALL_EMPTY = dict.fromkeys("ABC", "empty")
HEADER = "observed_at,space_id,status\n"


@pytest.fixture(autouse=True)
def camera(api):
    api.add_camera("cam", layout_of(*"ABC"), timezone="Europe/Rome")


def stored(backend):
    with backend.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(reports))


def test_a_camera_that_never_reported_is_unknown(api):
    assert api.counts() == (0, 0, 3)
    assert api.get("lots/lot/occupancy")["updated_at"] is None


def test_a_space_left_out_keeps_its_status(api):
    api.post_report("cam", ago(minutes=2), ALL_EMPTY)
    api.post_report("cam", ago(minutes=1), {"B": "occupied"})
    assert api.counts() == (1, 2, 0)


def test_a_space_left_out_after_an_outage_is_unknown(api):
    api.post_report("cam", ago(hours=3), ALL_EMPTY)
    api.post_report("cam", ago(minutes=1), {"B": "occupied"})
    assert api.counts() == (1, 0, 2)


def test_a_late_report_leaves_the_present_alone(api):
    api.post_report("cam", ago(minutes=1), ALL_EMPTY)
    api.post_report("cam", ago(minutes=30), dict.fromkeys("ABC", "occupied"))
    assert api.counts() == (0, 3, 0)


@pytest.mark.parametrize(
    ("interval", "count", "life"), [(0.5, 6, 5), (10, 6, 30), (60, 6, 90), (0.5, 2, 90)]
)
def test_a_status_expires_after_three_usual_intervals(api, skip_ahead, interval, count, life):
    for back in range(count):
        api.post_report("cam", ago(minutes=interval * back), ALL_EMPTY)
    skip_ahead(minutes=life - 1)
    assert api.counts() == (0, 3, 0)
    skip_ahead(minutes=1.1)
    assert api.counts() == (0, 0, 3)


def test_statuses_follow_their_spaces_into_a_new_layout(api):
    api.post_report("cam", ago(minutes=2), {"A": "empty", "B": "empty", "C": "occupied"})
    assert api.set_layout("cam", layout_of(*"CBDE"))["version"] == 2
    assert api.counts() == (1, 1, 2)
    old = write_reports([Report(datetime.now(UTC), {"A": Status.EMPTY, "B": Status.OCCUPIED}, 1)])
    api.call("POST", "cameras/cam/statuses", content=old)
    assert api.counts() == (2, 0, 2)


def test_a_time_with_no_offset_is_the_lots(api):
    api.post_report("cam", "2025-07-01 12:00:00", ALL_EMPTY)
    assert api.get("lots/lot/occupancy")["updated_at"] == "2025-07-01T10:00:00Z"


def test_a_spreadsheets_csv_reads_like_a_clean_one(api):
    at = ago(minutes=1)
    text = (
        f"\ufeffExport\r\nStatus;Space ID;Observed At\r\n\r\nOCCUPIED;A;{at}\r\nEmpty; B ;{at}\r\n"
    )
    body = gzip.compress(text.encode())
    api.call("POST", "cameras/cam/statuses", content=body, headers={"Content-Encoding": "gzip"})
    assert api.counts() == (1, 1, 1)


def test_an_id_with_decimals_is_the_whole_number_unless_the_layout_has_it(api):
    api.set_layout("cam", layout_of("1", "2", "2.0"))
    api.post_report("cam", ago(minutes=1), {"1.0": "occupied", "2": "empty", "2.0": "occupied"})
    assert api.counts() == (2, 1, 0)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("2025-01-02T10:00:00Z,Z9,empty", "unknown space 'Z9'"),
        ("2025-01-02T10:00:00Z,A,free", "line 3: the status 'free'"),
        ("02/01/2025 10:00,A,empty", "could be 2025-01-02 or 2025-02-01"),
        ("2150-01-01T10:00:00Z,A,empty", "in the future"),
        ("2025-01-01T10:00:00Z,A,occupied", "two different statuses"),
        ("2025-01-02T10:00:00Z,A", "line 3 has 2 of the 3 columns"),
    ],
)
def test_a_bad_row_refuses_the_whole_file(api, backend, rows, cause):
    body = f"{HEADER}2025-01-01T10:00:00Z,A,empty\n{rows}\n"
    answer = api.http.post("/v1/cameras/cam/statuses", content=body)
    assert answer.status_code == 422
    assert cause in answer.json()["detail"]
    assert stored(backend) == 0


def test_a_refused_submission_does_not_spoil_its_batch(api, backend):
    with backend.database.read() as connection:
        camera = get_camera(connection, "cam")
    now = datetime.now(UTC)
    batch = [Submission(camera, [Report(now, {space: Status.EMPTY})]) for space in "AZB"]
    refused = [isinstance(result, InputError) for result in accept_submissions(backend, batch)]
    assert refused == [False, True, False]
    assert api.counts() == (0, 2, 1)


def test_a_late_report_is_carried_through_many_later_ones(api):
    start = datetime.now(UTC) - timedelta(minutes=500)
    later = [Report(start + timedelta(minutes=n), {"A": Status.EMPTY}) for n in range(1, 500)]
    api.call("POST", "cameras/cam/statuses", content=write_reports(later))
    assert api.counts() == (0, 1, 2)
    api.post_report("cam", start.isoformat(), {"C": "occupied"})
    assert api.counts() == (1, 1, 1)


EVENING = datetime(2025, 5, 1, 22, tzinfo=UTC)
REPORTS = st.lists(
    st.builds(
        Report,
        st.one_of(st.integers(0, 12), st.integers(0, 300)).map(
            lambda n: EVENING + timedelta(minutes=n)
        ),
        st.dictionaries(st.sampled_from("ABC"), st.sampled_from(Status), min_size=1),
        st.sampled_from([1, 1, 2]),
    ),
    min_size=1,
    max_size=10,
)
_names = itertools.count()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sent=REPORTS, choices=st.data())
def test_any_order_and_repetition_gives_the_same_history(api, backend, sent, choices):
    def outcome(sequence, summing):
        name = f"c{next(_names)}"
        api.add_camera(name, layout_of(*"ABC"), lot=name)
        api.set_layout(name, layout_of(*"CDBA"))
        for report in sequence:
            api.call("POST", f"cameras/{name}/statuses", content=write_reports([report]))
            while summing and sum_a_day(backend.database):
                pass
        span = {"start": "2025-05-01T21:00Z", "end": "2025-05-02T06:00Z", "step": "15m"}
        return api.get(f"lots/{name}/history", **span)["buckets"]

    repeats = choices.draw(st.lists(st.sampled_from(sent), max_size=4))
    in_order = outcome(sorted(sent, key=lambda report: report.observed_at), summing=False)
    assert outcome(choices.draw(st.permutations(sent + repeats)), summing=True) == in_order
    assert any(bucket["capacity"] for bucket in in_order)
