import pytest
import torch

from parkstill_learning.training.augment import augment, camera, framing
from parkstill_learning.training.drawings import is_crowded, worth


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("size", [32, 70])
def test_augmenting_gives_8_bit_pictures_and_leaves_the_originals(size):
    crops = torch.rand(64, 3, size, size)
    before = crops.clone()
    changed, _ = augment(crops, torch.arange(64) < 32, torch.zeros(64, dtype=torch.bool))
    assert torch.equal(crops, before)
    assert changed.shape == crops.shape
    assert 0 <= changed.min() < changed.max() <= 1
    assert torch.allclose(changed * 255, (changed * 255).round(), atol=1e-3)


def test_a_crop_that_may_show_a_neighbour_is_never_cut_to_a_part():
    crowded = torch.arange(200) % 2 == 0
    _, cut = augment(torch.rand(200, 3, 32, 32), crowded, crowded)
    assert cut[~crowded].any()
    assert not cut[crowded].any()


def test_a_slid_crop_is_mostly_its_own_space():
    black_and_white = torch.arange(2.0)[:, None, None, None].expand(2, 3, 32, 32)
    for _ in range(20):
        assert 0.6 < framing.slide(black_and_white)[1].mean() < 0.9


def test_compressing_keeps_each_part_of_the_picture_in_its_place():
    x = torch.linspace(0, 1, 70)
    slope = (0.7 * x + 0.3 * x[:, None]).expand(16, 3, 70, 70)
    assert 0 < (camera.compress(slope) - slope).abs().mean() < 0.015


def test_only_an_empty_busy_outline_is_crowded():
    busy, plain = (255 * torch.rand(32, 32, 3)).byte(), torch.full((32, 32, 3), 100).byte()
    occupied, boxed = torch.tensor([[0, 1, 0, 0], [0, 0, 1, 0]], dtype=torch.bool)
    crowded = is_crowded(torch.stack([busy, busy, busy, plain]), occupied, boxed)
    assert crowded.tolist() == [True, False, False, False]


def test_parts_teach_only_boxes_and_neighbours_teach_mostly_outlines():
    boxed, crowded, cut = torch.eye(3, dtype=torch.bool)
    of_box, of_crowded, of_cut = worth(boxed, crowded, cut).tolist()
    assert of_box[1] > of_box[0] > 0
    assert of_crowded[0] > 10 * of_crowded[1]
    assert of_cut[1] > of_cut[0] == 0
