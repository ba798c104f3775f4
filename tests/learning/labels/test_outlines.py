from parkstill_core.layouts.layout import Layout
from parkstill_learning.labels.outlines import drawn_as_boxes


def test_only_an_upright_rectangle_is_a_box():
    shapes = [
        [(9, 0), (9, 20), (0, 20), (0, 0)],
        [(0, 0), (9, 0), (10, 20), (0, 20)],
        [(0, 0), (9, 0), (9, 20)],
    ]
    spaces = [{"id": str(at), "points": points} for at, points in enumerate(shapes)]
    assert drawn_as_boxes(Layout(image_size=(32, 32), spaces=spaces)).tolist() == [1, 0, 0]
