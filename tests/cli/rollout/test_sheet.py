import random
from contextlib import suppress

import pytest

from parkstill_cli.rollout.sheet import read_sheet
from parkstill_core.errors import InputError
from tests.cli.rollout import sheets

CLEAN = read_sheet(sheets.as_csv(sheets.ROWS))


def test_logins_stay_behind_and_the_rest_is_sent():
    city = {"lot": "Città", "latitude": "45.7", "longitude": "9.66", "time_limit_minutes": "1:30"}
    assert CLEAN.rows == [
        {"row": 2, "cells": city | {"camera": "Pole 7 Süd"}, "has_source": True},
        {"row": 3, "cells": {"lot": "Città", "camera": "12"}, "has_source": True},
        {"row": 4, "cells": {"lot": "Harbour", "camera": "Quay"}, "has_source": True},
        {"row": 5, "cells": {"lot": "Harbour", "camera": "Pusher"}, "has_source": False},
    ]
    assert CLEAN.sources == {
        2: {"source": "rtsp://a%20b:{password}@10.0.0.7/s", "source_password": sheets.PASSWORD},
        3: {"source": "http://admin:inline-secret@10.0.0.8/j?x=1"},
        4: {"source": "rtsp://viewer:{password}@10.0.0.9", "source_password": "123456"},
    }
    assert (CLEAN.unused, CLEAN.problems) == (["Notes"], [])


@pytest.mark.parametrize("name", sheets.SAME)
def test_however_it_was_saved(name):
    found = read_sheet(sheets.SAME[name])
    assert (found.rows, found.sources, found.problems) == (CLEAN.rows, CLEAN.sources, [])


@pytest.mark.parametrize("name", ["titled", "titled xlsx"])
def test_rows_have_the_numbers_that_a_spreadsheet_shows(name):
    rows = read_sheet(sheets.OTHERS[name]).rows
    assert [row["row"] for row in rows] == [4, 7, 8, 9]
    assert [row["cells"] for row in rows] == [row["cells"] for row in CLEAN.rows]


@pytest.mark.parametrize("cause", sheets.REFUSED)
def test_a_bad_file_names_its_cause(cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(sheets.REFUSED[cause])


def test_a_doubtful_row_is_neither_sent_nor_quoted():
    found = read_sheet(sheets.WITH_BAD_ROWS)
    assert (found.rows, "sec" in str(found.problems)) == ([], False)
    for (_, detail), cause in zip(found.problems, sheets.BAD_ROWS.values(), strict=True):
        assert cause in detail


def test_a_damaged_workbook_raises_nothing_but_our_own_error():
    chance = random.Random(0)

    def damage(_, xml):
        at = chance.randrange(len(xml) * 4)
        return xml[:at] + chance.choice([b"9", b"-", b"Z", b""]) * (at < len(xml)) + xml[at + 1 :]

    for _ in range(40):
        with suppress(InputError):
            read_sheet(sheets.rezipped(sheets.SAME["xlsx"], damage))
