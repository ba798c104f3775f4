import pytest

from parkstill_core.layouts.formats.drawing import box_corners
from parkstill_core.layouts.layout import Layout
from parkstill_core.layouts.matching import carry_ids, match_spaces


def row(places, scale=1, width=40):
    """Spaces side by side, each given as id: place in the row."""
    spaces = [
        {"id": name, "points": box_corners(*(scale * n for n in (40 + 40 * at, 100, width, 80)))}
        for name, at in places.items()
    ]
    return Layout(image_size=(640 * scale, 480 * scale), spaces=spaces)


BEFORE = row({"1": 0, "2": 1, "3": 2})


@pytest.mark.parametrize(
    ("after", "ids"),
    [
        (row({"1": 2, "2": 0, "3": 1}), ("3", "1", "2")),
        (row({"1": 2.2, "2": 0.1, "3": 0.9}, scale=3), ("3", "1", "2")),
        (row({"1": 1, "2": 2}), ("2", "3")),
        (row({"1": 5, "2": 0, "3": 1, "4": 2}), ("5", "1", "2", "3")),
        (row({"new": 5, "2": 6}), ("new", "4")),
        (row({"1": 0.5}), ("4",)),  # Astride two.
        (row({"1": 0}, width=120), ("4",)),  # Over all three.
        (row({"1": 0, "2": 0.5}, width=20), ("4", "5")),  # One cut in two.
    ],
)
def test_an_id_stays_with_its_place(after, ids):
    carried = carry_ids(BEFORE, after)
    assert carried.space_ids == ids
    assert [space.points for space in carried.spaces] == [space.points for space in after.spaces]


def test_a_retired_id_is_not_given_out_again():
    assert carry_ids(BEFORE, row({"4": 7}), retired={"4", "5"}).space_ids == ("6",)


def test_boxes_round_slanted_spaces_match_them():
    def slanted(x):
        return [(x, 100), (x + 40, 100), (x + 80, 180), (x + 40, 180)]

    spaces = [{"id": f"A{at}", "points": slanted(40 + 40 * at)} for at in range(3)]
    before = Layout(image_size=(640, 480), spaces=spaces)
    assert match_spaces(before, row({"1": 1, "2": 2, "3": 0}, width=80)) == {
        "1": "A1",
        "2": "A2",
        "3": "A0",
    }
