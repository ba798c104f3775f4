import pytest

from parkstill_core.layouts.replacing import replacing
from tests.core.layouts.test_matching import row

COUNTED = row({"1": 0, "2": 1, "3": 2, "4": 3})
NAMED = row({"A": 0, "B": 1, "C": 2, "D": 3})


@pytest.mark.parametrize(
    ("before", "after", "ids"),
    [
        pytest.param(COUNTED, {"1": 3, "2": 2, "3": 1, "4": 0}, "4321", id="reversed"),
        pytest.param(COUNTED, {"1": 0.1, "2": 2.1, "3": 1.1, "4": 3.1}, "1324", id="two swapped"),
        pytest.param(COUNTED, {"1": 1.1, "2": 2.1, "3": 3.1}, "234", id="first removed"),
        pytest.param(COUNTED, {"1": 1, "2": 2, "3": 3, "4": 4}, "2345", id="removed and added"),
        pytest.param(COUNTED, {"1": 0.7, "2": 1.7, "3": 2.7, "4": 3.7}, "1234", id="view shifted"),
        pytest.param(NAMED, {"1": 2, "2": 0}, "CA", id="names are kept"),
        pytest.param(NAMED, {"Mayor": 0, "B": 1, "C": 7}, ("Mayor", "B", "C"), id="renamed, moved"),
        pytest.param(NAMED, {"A": 1, "B": 0, "C": 2}, "BAC", id="names on neighbours"),
        pytest.param(NAMED, {"A": 0.8, "B": 1.8, "C": 2.8}, "ABC", id="names in a shifted view"),
    ],
)
def test_no_space_takes_its_neighbours_history(before, after, ids):
    assert replacing(before, row(after)).space_ids == tuple(ids)
