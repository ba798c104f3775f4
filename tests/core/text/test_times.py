"""Times as cameras spell them, in a file's name or in `captured_at`."""

from datetime import datetime

import pytest

from parkstill_core.text.times import parse_time, time_in_name


@pytest.mark.parametrize("read", [parse_time, time_in_name])
@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-03-01_11-14", "2026-03-01T11:14"),
        ("2026-03-01 08.30", "2026-03-01T08:30"),
        ("2026-03-01T08:30:00-05:00", "2026-03-01T08:30-05:00"),
        ("2026-03-01 08:30:00-0330", "2026-03-01T08:30-03:30"),
        ("2026-03-01T08:30-05:00", "2026-03-01T08:30-05:00"),
        ("20260301T083000-0500", "2026-03-01T08:30-05:00"),
        ("2026-03-01T08:30:00.5+01:00", "2026-03-01T08:30:00.5+01:00"),
        ("2026-03-01t08-30-00z", "2026-03-01T08:30Z"),
        ("2026-03-01_08-30-00_UTC", "2026-03-01T08:30Z"),
        ("2026-03-01 at 8.30.00\u202fPM", "2026-03-01T20:30"),
        ("2026-03-01 12:05:00 am", "2026-03-01T00:05"),
        ("2026-03-01_08_30_00.123456", "2026-03-01T08:30:00.123"),
    ],
)
def test_a_time_is_read_as_it_was_meant(read, text, moment):
    assert read(text) == datetime.fromisoformat(moment)


@pytest.mark.parametrize("tail", ["-0001", "-12", "zone1", " amsterdam", "_2"])
def test_what_follows_a_time_does_not_move_it(tail):
    assert time_in_name(f"2026-03-01_12-30-00{tail}") == datetime(2026, 3, 1, 12, 30)
