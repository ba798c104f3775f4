import numpy as np
import pytest

from parkstill_server.sites.hours import parse_hours
from tests.server.conftest import refusal

PLAIN = {"name": "Quay", "timezone": "UTC"}


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("24/7", "24/7"),
        ("mon - fri 8-18 ; Saturday 9.30-13:00;", "Mo-Fr 08:00-18:00; Sa 09:30-13:00"),
        ("08:00-12:00, 14:00-18:00; We off", "Mo-Tu,Th-Su 08:00-12:00,14:00-18:00"),
        ("Fr-Mo 22:00-02:00", "Mo,Fr-Su 22:00-02:00"),
        ("Su", "Su 00:00-24:00"),
        ("off", "off"),
    ],
)
def test_hours_are_kept_in_one_spelling(written, kept):
    assert str(parse_hours(written)) == kept
    assert parse_hours(kept) == parse_hours(written)


@pytest.mark.parametrize("written", ["", "PH off", "Mo 8", "Mo 08:00-24:30", "Mo-We-Fr", "S 8-9"])
def test_hours_that_cannot_be_read_are_refused(written):
    with pytest.raises(ValueError, match="write hours like"):
        parse_hours(written)


def test_sundays_night_runs_into_monday():
    times = ["2026-03-01T21:59", "2026-03-01T22:00", "2026-03-02T01:59", "2026-03-02T02:00"]
    local = np.array(times, "datetime64[ms]").astype(np.int64)
    assert parse_hours("Su 22:00-02:00").include(local).tolist() == [False, True, True, False]


def test_details_stay_until_they_are_changed(api):
    details = {"district": "Old Town", "placement": "on_street", "time_limit_minutes": 120}
    saved = api.call("PUT", "lots/a", json=PLAIN | details | {"charging_hours": "mo-sa 8-18"})
    assert saved.items() >= (details | {"charging_hours": "Mo-Sa 08:00-18:00"}).items()
    assert api.call("PUT", "lots/a", json=PLAIN) == saved
    other = api.call("PUT", "lots/b", json=PLAIN | {"district": "old town"})
    assert (other["district"], other["placement"]) == ("Old Town", "off_street")
    assert api.call("PUT", "lots/a", json=PLAIN | {"district": None})["district"] is None
    status, detail = refusal(api.http.put("/v1/lots/a", json=PLAIN | {"opening_hours": "daily"}))
    assert (status, "opening_hours" in detail, "'daily'" in detail) == (422, True, True)
