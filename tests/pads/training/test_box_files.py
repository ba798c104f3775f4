import json

import numpy as np
import pytest

from parkstill_core.errors import InputError
from parkstill_pads.search import Box
from parkstill_pads.training.box_files import keep_unboxed, read_labels
from tests.core.scenes import write_video
from tests.pads.scenes import ground, save

BOX = Box(20, 10, 60, 40)
YOLO = "0 0.2 0.25 0.2 0.3\n"
VOC = """<annotation><size><width>200</width><height>100</height></size><object><name>pad</name>
<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>40</ymax></bndbox></object></annotation>"""
NO_VOC = "<annotation></annotation>"
TRUTH = "frame;x_min;y_min;x_max;y_max\npad.png;20;10;60;40\nbare.png;;;;\n"


def coco(folder="", scale=1):
    size = {"width": 200 * scale, "height": 100 * scale}
    names = enumerate(["pad.png", "bare.png"])
    bbox = [scale * value for value in (20, 10, 40, 30)]
    return json.dumps(
        {
            "images": [{"id": at, "file_name": folder + name, **size} for at, name in names],
            "categories": [{"id": 0, "name": "pads"}, {"id": 1, "name": "pad"}],
            "annotations": [{"id": 1, "image_id": 0, "category_id": 1, "bbox": bbox}],
        }
    )


def data_set(root, files, images=""):
    for name in ("pad.png", "bare.png"):
        save(root / images / name, ground((200, 100)))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [root]


@pytest.mark.parametrize(
    ("images", "files"),
    [
        ("", {"pad.txt": YOLO, "bare.txt": "", "classes.txt": "pad"}),
        ("", {"pad.txt": "\ufeff0 0.1 0.1 0.3 0.1 0.2 0.4\r\n\r\n", "bare.txt": "\n"}),
        ("images/train", {"labels/train/pad.txt": YOLO, "labels/train/bare.txt": ""}),
        ("", {"pad.xml": VOC, "bare.xml": NO_VOC}),
        ("JPEGImages", {"Annotations/pad.xml": VOC, "Annotations/bare.xml": NO_VOC}),
        ("", {"_annotations.coco.json": coco(), "notes.json": "{}"}),
        ("", {"annotations.json": coco(scale=3)}),
        ("images", {"annotations/instances.json": coco("C:\\flights\\")}),
        ("", {"truth.csv": TRUTH}),
        ("", {"truth.csv": TRUTH.replace("20;", "20,0;")}),
    ],
)
def test_every_format_gives_the_same_labels(tmp_path, images, files):
    bare, pad = read_labels(data_set(tmp_path, files, images))
    assert (bare.shot.name, bare.box) == ("bare.png", None)
    assert pad.box == pytest.approx(BOX)


def test_an_ellipse_is_turned_as_opencv_turns_it(tmp_path):
    header = "frame,x_min,y_min,x_max,y_max,center_x,center_y,axis_1,axis_2,angle"
    files = {"truth.csv": f"{header}\npad.png,20,10,60,40,50,50,60,20,45"}
    (pad,) = read_labels(data_set(tmp_path, files))
    assert np.abs(pad.outline - (50 + 30 * 0.5**0.5)).max(1).min() < 0.01


def test_an_image_with_no_box_file_is_not_taken_for_no_pad(tmp_path, capsys):
    (pad,) = read_labels(data_set(tmp_path, {"pad.txt": YOLO}))
    assert pad.shot.name == "pad.png"
    assert "left out 1 of the 2 images" in capsys.readouterr().err


def test_a_videos_frames_are_kept_compressed(tmp_path):
    labels = keep_unboxed([write_video(tmp_path / "field.mp4", [ground()] * 11)])
    assert [type(label.shot.content) for label in labels] == [bytes] * 3


def test_one_of_several_classes_is_chosen(tmp_path):
    folders = data_set(tmp_path, {"pad.txt": YOLO + "1 .5 .5 .1 .1", "bare.txt": "1 .5 .5 .1 .1"})
    with pytest.raises(InputError, match="--class: 0, 1"):
        read_labels(folders)
    assert [label.box for label in read_labels(folders, "0")] == [None, pytest.approx(BOX)]


@pytest.mark.parametrize(
    ("text", "cause"), [(YOLO * 2, "2 boxes"), ("0 1.5 0.5 0.1 0.1", "outside the frame")]
)
def test_a_frame_that_cannot_be_used_is_skipped(tmp_path, capsys, text, cause):
    (pad,) = read_labels(data_set(tmp_path, {"pad.txt": YOLO, "bare.txt": text}))
    assert pad.shot.name == "pad.png"
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "no images with YOLO"),
        ({"pad.txt": "0 40 25 40 30"}, "pad.txt: line 1 is in pixels"),
        ({"pad.txt": "0 0,2 0,25 0,2 0,3"}, "'0,2' is not a number"),
        ({"pad.txt": "0 nan 0.2 0.2 0.2"}, "'nan' is not a number"),
        ({"truth.csv": TRUTH.replace("60", "1,060")}, "'1,060' is not a number"),
        ({"pad.xml": VOC[:60]}, "not valid XML"),
        ({"pad.xml": "<parking/>"}, "not a VOC file"),
        ({"boxes.json": coco()[:-9]}, "not a COCO file"),
    ],
)
def test_a_broken_box_file_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(data_set(tmp_path, files))
