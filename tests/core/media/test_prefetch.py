from itertools import count

import pytest

from parkstill_core.errors import InputError
from parkstill_core.media.prefetch import prefetch


def test_only_a_few_items_are_taken_ahead():
    numbers = count()
    item, working = next(prefetch(str, numbers))
    assert (item, working.result()) == (0, "0")
    assert next(numbers) <= 5


def test_what_came_before_a_failure_is_still_given_in_order():
    def damaged():
        yield from range(9)
        raise InputError("damaged")

    given = []
    with pytest.raises(InputError):
        for _, working in prefetch(str, damaged()):
            given.append(working.result())
    assert "".join(given) == "012345678"
