import json

import pytest

from parkstill_core.errors import LayoutError
from parkstill_core.layouts.files import read_layout

SQUARE = [[10, 10], [50, 10], [50, 50], [10, 50]]


def written(tmp_path, *spaces, encoding="utf-8"):
    listed = [{"id": space_id, "points": points} for space_id, points in spaces]
    path = tmp_path / "layout.json"
    path.write_text(json.dumps({"image_size": [100, 80], "spaces": listed}), encoding)
    return path


def test_a_layout_is_read_as_people_save_it_and_scales(tmp_path):
    concave = [[0, 0], [100.5, 0], [50, 20], [50, 80]]
    layout = read_layout(written(tmp_path, (7, SQUARE), (" B ", concave), encoding="utf-8-sig"))
    assert layout.space_ids == ("7", "B")
    assert layout.polygons((200, 40))[0][2].tolist() == [100, 25]


@pytest.mark.parametrize(
    ("spaces", "cause"),
    [
        ([], "at least 1"),
        ([("A", SQUARE), ("A", SQUARE)], "'A' is repeated"),
        ([("A", [[10, 10], [50, 50], [50, 10], [10, 40]])], "'A' crosses itself"),
        ([("A", [[10, 10], [150, 10], [50, 50]])], "outside the 100x80 frame"),
        ([("A", [[10, 10], [1e308, 10], [50, 1e308]])], "outside"),
        ([("A", [[10, 10], [20, 20], [30, 30]])], "area"),
        ([("A", SQUARE[:2])], "at least 3"),
        ([("A", [[10, float("nan")], *SQUARE[1:]])], "finite"),
        ([("A\nB", SQUARE)], "id"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(tmp_path, spaces, cause):
    with pytest.raises(LayoutError, match=cause):
        read_layout(written(tmp_path, *spaces))


@pytest.mark.parametrize(("content", "cause"), [(b"{", "Invalid JSON"), (b"\xff\xd8", "UTF-8")])
def test_a_file_that_is_no_layout(tmp_path, content, cause):
    (tmp_path / "layout").write_bytes(content)
    with pytest.raises(LayoutError, match=cause):
        read_layout(tmp_path / "layout")
