import cv2
import numpy as np
import pytest

from parkstill_cli.demo.simulation import SimulatedLot
from parkstill_core.errors import LayoutError
from parkstill_core.layouts.alignment import align
from parkstill_core.layouts.layout import Layout


@pytest.fixture(scope="module")
def lot():
    return SimulatedLot().layout


def turned(pan, tilt, roll, zoom=1.0):
    """What turning a camera by so many degrees does to its 960x540 picture."""

    def lens(focal):
        return np.array([[focal, 0, 480], [0, focal, 270], [0, 0, 1]])

    return (
        lens(1000 * zoom)
        @ cv2.Rodrigues(np.radians([tilt, pan, roll]))[0]
        @ np.linalg.inv(lens(1000))
    )


def as_found(lot, move, seed):
    """The true outlines in the new view, and a rough sight of them that misses one in ten."""
    random = np.random.default_rng(seed)
    true = {s.id: cv2.perspectiveTransform(s.polygon[None], move)[0] for s in lot.spaces}
    rough = [outline + random.normal(0, 2, 2) for outline in true.values() if random.random() > 0.1]
    spaces = [
        {"id": number, "points": outline.tolist()}
        for number, outline in enumerate(rough)
        if (outline > 0).all() and (outline < lot.image_size).all()
    ]
    return true, Layout(image_size=lot.image_size, spaces=spaces)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "move", [(0, 0, 0), (4.2, 0, 0), (-2, 1, 4), (3, -2, -7, 0.85), (1, 0, 0, 1.12)], ids=str
)
def test_each_id_follows_its_place(lot, move, seed):
    true, seen = as_found(lot, turned(*move), seed)  # A pan of 4.2 degrees is one whole bay.
    aligned = align(lot, seen)
    assert aligned.layout.space_ids == lot.space_ids
    for space in aligned.layout.spaces:
        assert abs(space.polygon - true[space.id].clip(0, lot.image_size)).max() < 10


def test_spaces_that_left_the_picture_are_named(lot):
    true, seen = as_found(lot, turned(0, 7, 0), 0)
    aligned = align(lot, seen)
    outside = [name for name, outline in true.items() if outline.mean(axis=0)[1] < 0]
    assert aligned.lost == outside == [f"A{n}" for n in range(1, 11)]


def test_the_middle_of_a_long_row_could_be_anywhere_on_it(lot):
    def row(spaces):
        return Layout(image_size=lot.image_size, spaces=spaces)

    assert align(row(lot.spaces[:10]), row(lot.spaces[2:7])).is_ambiguous
    assert not align(lot, lot).is_ambiguous


def test_another_lot_is_refused(lot):
    corners = np.array([(0, 0), (12, 0), (12, 20), (0, 20)])
    places = np.random.default_rng(0).random((30, 2)) * (940, 510)
    spaces = [{"id": n, "points": (corners + at).tolist()} for n, at in enumerate(places)]
    with pytest.raises(LayoutError, match="fit nowhere"):
        align(lot, Layout(image_size=lot.image_size, spaces=spaces))
