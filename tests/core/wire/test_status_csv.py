from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parkstill_core.errors import TableError, TooLargeError
from parkstill_core.text.tables import as_text
from parkstill_core.wire.freshness import status_life
from parkstill_core.wire.status import Status
from parkstill_core.wire.status_csv import Report, read_reports, write_reports

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
HEADER = "observed_at,space_id,status\n"
IDS = st.text("aZ09 ,;\"'é车=", min_size=1, max_size=8).filter(lambda text: text == text.strip())


@given(
    st.lists(st.dictionaries(IDS, st.sampled_from(Status), min_size=1), min_size=1, max_size=4),
    st.none() | st.integers(1, 999),
)
def test_reports_come_back_as_written(statuses, version):
    reports = [
        Report(NOON + timedelta(milliseconds=500 * index), one, version)
        for index, one in enumerate(statuses)
    ]
    assert read_reports(write_reports(reports), UTC) == reports


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "2026-03-01T12:00:00Z,A1,occupied",
        "\ufeffStatus;Space ID;Observed At;note\r\nOCCUPIED; A1;2026-03-01 13:00;x\r\n;;;\r\n",
        "My lot\n\n" + HEADER.replace(",", "\t") + "1772366400\tA1\toccupied\n" * 2,
    ],
)
def test_a_csv_is_read_as_people_save_it(text):
    expected = [Report(NOON, {"A1": Status.OCCUPIED})]
    assert read_reports(text.encode(), ZoneInfo("Europe/Rome")) == expected


@pytest.mark.parametrize(
    "times",
    [
        ("01/03/2026 12:00", "14/03/2026 12:00"),
        ("3/1/26 12:00 PM", "3/14/26 12:00 PM"),
        ("01.03.2026 12:00:00", "14.03.2026 12:00:00"),
        ("1 Mar 2026 12:00", "14-MAR-2026 13:00:00+01:00"),
        ("Sunday, March 1st, 2026 at 12:00 PM", "2026/3/14 12:00"),
    ],
)
def test_dates_are_read_in_the_order_that_fits_them_all(times):
    text = HEADER + "".join(f'"{time}",A1,empty\n' for time in times)
    read = [report.observed_at for report in read_reports(text.encode(), UTC)]
    assert read == [NOON, NOON.replace(day=14)]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no header"),
        (HEADER.encode(), "no rows"),
        (HEADER.encode("utf-16"), "UTF-8"),
        (b"observed_at,space_id,status,status\n", "twice"),
        (f"{HEADER}2026-03-01,A1".encode(), "line 2 has 2 of the 3"),
        (f"{HEADER}noon,A1,empty".encode(), "line 2: cannot read 'noon'"),
        (f"{HEADER}01/03/2026 12:00,A1,empty".encode(), "line 2: .* 2026-01-03 or 2026-03-01"),
        (f"{HEADER}2026-03-01,A1,full".encode(), "'full' is not"),
        (f"{HEADER}2026-03-01,A1,empty\n2026-03-01,A1,occupied".encode(), "line 3: .* two"),
    ],
)
def test_a_bad_csv_is_refused_with_its_line(data, cause):
    with pytest.raises(TableError, match=cause):
        read_reports(data, UTC)


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: NOON + timedelta(seconds=n),
        lambda n: f"{NOON + timedelta(seconds=n):%d/%m/%Y %H:%M:%S}",
        lambda n: f"2026-03-01T12:00:00.000000{n:06}Z",
    ],
    ids=["different times", "ambiguous dates", "spellings of one time"],
)
def test_too_many_times_are_refused_before_the_rest_is_read(spell):
    rows = "".join(f"{spell(n)},A1,empty\n" for n in range(4001))
    with pytest.raises(TooLargeError, match="over 1000 different times"):
        read_reports(f"{HEADER}{rows}a broken row".encode(), UTC)


def test_a_thousand_times_are_read():
    rows = "".join(f"{NOON + timedelta(seconds=n)},A1,empty\n" for n in range(1000))
    assert len(read_reports(f"{HEADER}{rows}".encode(), UTC)) == 1000


def test_too_many_spaces_or_columns_are_refused_where_they_pass_the_limit():
    rows = "".join(f"{NOON},{n},empty\n" for n in range(3000))
    with pytest.raises(TableError, match="line 2002: over 2000 spaces"):
        read_reports(f"{HEADER}{rows}".encode(), UTC)
    with pytest.raises(TableError, match="line 1 is too long"):
        read_reports(b"," * 70_000, UTC)


@pytest.mark.parametrize(("cell", "safe"), [("=1+1", "'=1+1"), ("-2", "-2"), ("-A1", "'-A1")])
def test_a_cell_cannot_become_a_formula(cell, safe):
    assert as_text(cell) == safe


@pytest.mark.parametrize(
    ("gaps", "life"), [([], 90), ([1, 1], 90), ([1] * 3, 5), ([10, 600, 10], 30), ([60] * 5, 90)]
)
def test_a_status_lives_three_usual_intervals(gaps, life):
    assert status_life([timedelta(minutes=gap) for gap in gaps]) == timedelta(minutes=life)
