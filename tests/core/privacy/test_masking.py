import io

import numpy as np
import pytest
from PIL import Image

from parkstill_core.errors import ImageError
from parkstill_core.inference.cropping import Cropper
from parkstill_core.inference.student import BASE_STUDENT, Student
from parkstill_core.layouts.layout import Layout, Space
from parkstill_core.media.images import decode_image, encode_jpeg
from parkstill_core.privacy.judging import IntactJudge
from parkstill_core.privacy.masking import mask_frame, mask_in_place, spaces_to_keep
from parkstill_core.privacy.regions import readable_spaces
from parkstill_core.privacy.stamps import stamp_of
from parkstill_core.view.alignment import thumbnail
from parkstill_core.view.monitor import ViewCheck
from parkstill_learning.networks import adapted_vit
from parkstill_learning.paper import networks as paper
from tests.core.passers_by import (
    ENLARGED,
    NOTE,
    OVER_A0,
    PAVEMENT,
    PAVEMENT_AREA,
    is_black,
    shows_passer_by,
    with_passer_by,
)
from tests.core.scenes import LAYOUT

WHOLE = with_passer_by({1, 7})


def masked(data, layout=LAYOUT, areas=()):
    return mask_frame(data, decode_image(data), layout, areas)


def test_detail_and_metadata_go_and_the_view_checks_thumbnail_stays():
    after = masked(WHOLE)
    assert (shows_passer_by(WHOLE), NOTE in WHOLE) == (True, True)
    assert (shows_passer_by(after), NOTE in after) == (False, False)
    assert abs(thumbnail(decode_image(after)) - thumbnail(decode_image(WHOLE))).mean() < 1.5


def test_every_models_crops_are_untouched_however_the_spaces_lie():
    rules = [Student(BASE_STUDENT.read_bytes()).card.crop, adapted_vit._CROP]
    rules += [kind.crop for kind in vars(paper).values() if hasattr(kind, "crop")]
    random = np.random.default_rng(0)
    frame = random.integers(0, 256, (720, 1280, 3), np.uint8)
    for _ in range(10):
        edges = np.diag(random.uniform(20, 200, 2)) + random.uniform(-9, 9, (2, 2)) * [
            [1, 2],
            [2, 1],
        ]
        corners = (900, 500) + np.array([(0, 0), (1, 0), (0.8, 1), (0.1, 1)]) @ edges
        layout = Layout(image_size=(1920, 1080), spaces=[Space(id="A", points=corners.tolist())])
        after = frame.copy()
        intact = mask_in_place(after, layout, [])
        assert not np.array_equal(after, frame)
        assert readable_spaces(layout, intact).all() and intact.mean() < 0.1
        for cropper in (Cropper(layout, rule) for rule in rules):
            assert np.array_equal(cropper.crop(after), cropper.crop(frame)), cropper.rule


@pytest.mark.parametrize("layout", [None, LAYOUT])
def test_nothing_of_a_blackout_area_is_left_even_where_two_overlap(layout):
    frame = decode_image(WHOLE)
    other = frame.copy()
    other[PAVEMENT] = 255
    areas = [PAVEMENT_AREA, PAVEMENT_AREA]
    for each in (frame, other):
        mask_in_place(each, layout, areas)
    assert np.array_equal(frame, other)
    after = masked(WHOLE, layout, areas)
    assert (is_black(after), NOTE in after) == (True, False)
    assert stamp_of(after).is_whole == (layout is None)


def test_a_turned_picture_is_masked_upright():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(decode_image(WHOLE))).save(file, "PNG", exif=exif)
    after = decode_image(masked(file.getvalue()))
    assert after.shape == (360, 640, 3) and after[100, 190, 0] > 180 > after[100, 190, 2]


def test_masking_again_never_brings_a_space_back():
    twice = masked(masked(WHOLE, areas=[OVER_A0]), ENLARGED)
    stamp, seen = stamp_of(twice), []
    assert stamp.original == stamp_of(WHOLE).original

    def judge(frame, layout):
        seen.extend(layout.space_ids)
        return np.ones(len(layout.spaces), np.float32)

    careful = IntactJudge(judge)
    careful.intact = stamp.intact
    assert np.flatnonzero(np.isnan(careful(decode_image(twice), ENLARGED))).tolist() == [0, 12]
    assert tuple(seen) == LAYOUT.space_ids[1:]


def test_a_space_that_the_check_hides_is_not_kept():
    hidden = np.arange(len(LAYOUT.spaces)) == 4
    after = masked(WHOLE, spaces_to_keep(ViewCheck(None, (0, 0), LAYOUT, hidden)))
    assert np.array_equal(readable_spaces(LAYOUT, stamp_of(after).intact), ~hidden)


def test_a_coarse_jpeg_does_not_grow():
    file = io.BytesIO()
    Image.fromarray(decode_image(WHOLE)).save(file, "JPEG", quality=20)
    assert len(masked(file.getvalue())) < len(file.getvalue())


def test_a_damaged_stamp_and_an_endless_picture_are_refused():
    after = masked(WHOLE)
    with pytest.raises(ImageError, match="what was masked is damaged"):
        stamp_of(after[:70] + bytes(20) + after[90:])
    with pytest.raises(ImageError, match="too long"):
        mask_frame(
            encode_jpeg(decode_image(WHOLE)), np.zeros((16, 70_000, 3), np.uint8), LAYOUT, []
        )
