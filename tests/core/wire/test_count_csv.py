from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from parkstill_core.errors import TableError
from parkstill_core.wire.count_csv import read_counts, read_many_counts, write_counts

LONDON = ZoneInfo("Europe/London")
HEADER = "observed_at,occupied,capacity\n"


def utc_times(counts):
    return [f"{datetime.fromtimestamp(count.at / 1000, UTC):%H:%M}" for count in counts]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("local", "utc"),
    [
        ("00:00 01:00 01:00 02:00", "23:00 00:00 01:00 02:00"),
        ("01:00 01:30 01:30 01:00 01:30 02:00", "00:00 00:30 00:30 01:00 01:30 02:00"),
    ],
)
def test_the_hour_that_the_clocks_repeat_is_told_apart_by_order(local, utc, order):
    rows = "".join(f"2025-10-26 {time},1,9\n" for time in local.split()[::order])
    assert utc_times(read_counts((HEADER + rows).encode(), LONDON)) == utc.split()[::order]


def test_a_citys_own_columns_and_numbers_are_read():
    data = "Counts\nSite;Capacity;Occupancy;Last Updated\n"
    data += 'A;1.200;61,0;04/10/2016 08:00\n\nB;"1,000";;13/10/2016 08:00\n'
    found = read_many_counts(data.encode(), lambda _: UTC)
    assert found == {"A": [(1475568000000, 61, 1200)], "B": [(1476345600000, None, 1000)]}
    assert all(read_counts(write_counts(counts), LONDON) == counts for counts in found.values())


def test_rows_ids_are_not_taken_for_lots():
    data = f"id,{HEADER}1,2025-01-01 08:00,1,9\n2,2025-01-01 09:00,1,9".encode()
    assert len(read_counts(data, UTC)) == 2
    with pytest.raises(TableError, match="names no lot"):
        read_many_counts(data, lambda _: UTC)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "2025-01-01 08:00,0.85,9", "line 2: occupied '0.85' is not a whole number"),
        (HEADER + "2025-01-01 08:00,1,2.000", "could be 2 or 2000"),
        (HEADER + "2025-01-01 08:00,1,", "capacity '' is not from 0"),
        (HEADER + "01/02/2025 08:00,1,9", "could be 2025-01-02 or 2025-02-01"),
        (f"lot,{HEADER}a,2025-01-01,1,9\nb,2025-01-01,1,9", "has 2 lots"),
        (HEADER, "no rows"),
    ],
)
def test_what_cannot_be_read_is_named(text, cause):
    with pytest.raises(TableError, match=cause):
        read_counts(text.encode(), UTC)
