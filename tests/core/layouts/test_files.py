import json

import numpy as np
import pytest

from parkstill_core.errors import LayoutError, PictureSizeError
from parkstill_core.layouts.files import parse_layout, read_layout

BOX = ((10, 20), (40, 20), (40, 80), (10, 80))
FLAT = [number for point in BOX for number in point]
XML = (
    '<parking id="mine"><space id="1"><rotatedRect><center x="25" y="50"/><size w="30" h="60"/>'
    '<angle d="0"/></rotatedRect></space></parking>'
)


def coco(*annotations, images=("a.jpg",)):
    defaults = {"id": 9, "image_id": 0, "category_id": 1, "bbox": [10, 20, 30, 60]}
    return {
        "images": [
            {"id": n, "file_name": name, "width": 640, "height": 480}
            for n, name in enumerate(images)
        ],
        "categories": [{"id": 1, "name": "space"}, {"id": 2, "name": "car"}],
        "annotations": [defaults | annotation for annotation in annotations],
    }


def labelme(*shapes):
    return {"shapes": shapes, "imageWidth": 640, "imageHeight": 480, "imageData": "AAAA"}


def parse(file, *options):
    return parse_layout((file if isinstance(file, str) else json.dumps(file)).encode(), *options)[0]


@pytest.mark.parametrize(
    ("file", "space_id"),
    [
        (XML, "1"),
        ("SlotId,X,Y,W,H\n7,10,20,30,60\n", "7"),
        ("\ufeffNorth lot\r\nSlot Id;x;y;w;h\r\n\r\n7,0;10,0;2.0E+01;30;60\r\n", "7"),
        ([{"points": BOX}], "1"),
        (coco({"segmentation": []}, {"category_id": 2}), "1"),
        (coco({"segmentation": [FLAT + FLAT[:2]], "bbox": [0, 0, 1, 1]}), "1"),
        (coco({"segmentation": {"counts": "x"}, "attributes": {"id": 12}}), "12"),
        (labelme({"label": "A1", "shape_type": "polygon", "points": BOX}), "A1"),
        (labelme({"label": "A1", "shape_type": "rectangle", "points": BOX[2::-2]}), "A1"),
    ],
)
def test_each_format_gives_the_same_space(file, space_id):
    layout = parse(file, (640, 480))
    assert (layout.image_size, layout.space_ids) == ((640, 480), (space_id,))
    assert layout.spaces[0].points == BOX


def test_a_box_that_cvat_turned_is_clipped_to_its_picture():
    (space,) = parse(coco({"attributes": {"rotation": 90}})).spaces
    assert space.points == ((55, 35), (55, 65), (0, 65), (0, 35))


def test_labels_that_repeat_are_not_ids():
    assert parse(labelme(*[{"label": "space", "points": BOX}] * 2)).space_ids == ("1", "2")


@pytest.mark.parametrize("file", [XML, "SlotId,X,Y,W,H\n7,10,20,30,60\n", [{"points": BOX}]])
def test_a_size_that_cannot_be_known_is_asked_for(file):
    with pytest.raises(PictureSizeError):
        parse(file)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("", "no spaces.*Accepted are"),
        ("[]", "no spaces"),
        ("[" * 10_000, "Invalid JSON"),
        ("<parking><space", "not valid XML"),
        ("<annotations/>", "none of its images"),
        ('<parking><space id="4"/></parking>', "space '4' has no readable contour"),
        (XML.replace('d="0"', 'd="inf"'), "finite"),
        ("SlotId,X,Y,W,H\n7,1.240,20,30,60\n", "line 2: write '1.240' as a plain number"),
        ("SlotId,X,Y,W,H\n7,700,20,30,60\n", "outside the 640x480 frame"),
        (labelme({"label": "A", "shape_type": "circle", "points": BOX[:2]}), "'A' is a 'circle'"),
        (coco({}, {"image_id": 1}, images=("a.jpg", "b.jpg")), "name the image.*'b.jpg'"),
        (labelme({"points": [*BOX[:3], (10, float("inf"))]}), "finite"),
        (labelme(*({"label": name, "points": BOX} for name in "123455")), "2 are called '5'"),
        (labelme(*({"label": name, "points": BOX} for name in "1234 ")), "no name: 1 of 5"),
        (coco(), "none of its images"),
    ],
)
def test_a_bad_file_names_its_cause(file, cause):
    with pytest.raises(LayoutError, match=cause):
        parse(file, (640, 480))


def test_files_as_their_publishers_wrote_them(data):
    folder = data / "as-published"
    for file, converted in [
        ("pklot/2012-11-06_19_13_47.xml", "pklot/pucpr"),
        ("cnr-ext/camera7.csv", "cnr-ext/camera7"),
    ]:
        # The frame's size must not be taken for that of CNRPark's table.
        layout = read_layout(folder / file, frames=folder / "cnr-ext")
        known = read_layout(data / converted / "layout.json")
        assert layout.space_ids == known.space_ids
        np.testing.assert_allclose(
            layout.polygons(known.image_size), known.polygons(known.image_size), atol=1.5
        )
    for file in folder.glob("pklot-moved/*.xml"):
        assert read_layout(file).image_size == (1280, 720)
    roboflow = read_layout(folder / "roboflow/_annotations.coco.json")
    assert (roboflow.image_size, roboflow.spaces[0].points[2]) == ((640, 640), (387.5, 582))
    picked = folder / "ultralytics/bounding_boxes.json"
    assert read_layout(picked, frames=picked.parent).image_size == (1919, 1079)
    with pytest.raises(PictureSizeError, match="--image-size"):
        read_layout(picked)
