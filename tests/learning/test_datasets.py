import json

import numpy as np
import pytest

from parkstill_core.errors import InputError
from parkstill_core.media.images import encode_jpeg
from parkstill_learning.datasets import read_datasets
from tests.learning.lots import SPACES, draw, week, write_camera

JPEG = encode_jpeg(draw([0] * SPACES))
HEADER = "frame,space_id,status\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return [folder]


def labels(camera):
    return [np.nan_to_num(frame.occupied, nan=-1).tolist() for frame in camera.frames]


@pytest.fixture
def folder(tmp_path):
    return write_camera(tmp_path / "lot" / "north", week(days=1, hours=[8, 9]))


def test_a_camera_folder_takes_a_spreadsheets_table(folder, capsys):
    rows = "Status;Frame;Space ID\r\nOccupied;frames\\2025-03-03_09_00_00.jpg;S1\r\n\r\n"
    rows += "unknown;2025-03-03_09_00_00.jpg;S2\r\nempty;gone.jpg;S2\r\n"
    (camera,) = read_datasets(write(folder, {"truth.csv": "\ufeff" + rows}))
    assert camera.name == "lot/north"
    assert labels(camera) == [[-1, 1] + [-1] * (SPACES - 2)]
    assert "such as gone.jpg" in capsys.readouterr().err


def test_ids_that_a_spreadsheet_gave_decimals_are_the_layouts(folder):
    layout = (folder / "layout.json").read_text().replace('"S', '"')
    rows = "frame,space_id,status\n2025-03-03_09_00_00.jpg,1.0,occupied"
    (camera,) = read_datasets(write(folder, {"layout.json": layout, "truth.csv": rows}))
    assert labels(camera) == [[-1, 1] + [-1] * (SPACES - 2)]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("a.jpg,S99,empty", "line 2: space 'S99' is not in the layout"),
        ("a.jpg,S1,1", "line 2: '1' is not occupied"),
        ("a.jpg,S1,empty\na.jpg,S1,occupied", "line 3: space 'S1' has two statuses"),
        ("", "holds no labelled frames"),
    ],
)
def test_a_bad_truth_table_is_named(folder, rows, cause):
    with pytest.raises(InputError, match=cause):
        read_datasets(write(folder, {"truth.csv": HEADER + rows, "a.jpg": JPEG}))


def test_frames_are_found_as_people_name_them(folder):
    (folder / "truth.csv").unlink()
    rows = "shot1,S0,Busy\nC:\\old\\SHOT2.jpg,S0,free"
    files = {"Truth.CSV": HEADER + rows, "frames/shot1.JPG": JPEG, "shot2.jpg": JPEG}
    write(folder, files)
    (camera,) = read_datasets([folder / "Truth.CSV"])
    assert {f.name: f.occupied[0] for f in camera.frames} == {"shot1.JPG": 1, "shot2.jpg": 0}


def test_folders_tell_frames_of_one_name_apart(folder, capsys):
    rows = "mon/1.jpg,S0,occupied\ntue/1.jpg,S0,empty\nwed/1.jpg,S0,empty"
    files = {"truth.csv": HEADER + rows, "mon/1.jpg": JPEG + b"mon", "tue/1.jpg": JPEG + b"tue"}
    (camera,) = read_datasets(write(folder, files))
    assert {f.read()[-3:]: f.occupied[0] for f in camera.frames} == {b"mon": 1, b"tue": 0}
    assert "such as wed/1.jpg" in capsys.readouterr().err
    with pytest.raises(InputError, match=r"could be .*mon.* or .*tue"):
        read_datasets(write(folder, {"truth.csv": HEADER + "1.jpg,S0,empty"}))


def test_what_is_only_half_a_camera_is_named_and_skipped(folder, capsys):
    outlines = json.dumps({"images": [], "annotations": []})
    files = {"a/truth.csv": HEADER, "b/layout.json": "{}", "north/annotations.json": outlines}
    assert len(read_datasets(write(folder.parent, files))) == 1
    said = capsys.readouterr().err
    assert all(name in said for name in files)


def test_cvats_export_has_its_pictures_beside_its_annotations(tmp_path):
    coco = {
        "categories": [{"id": 1, "name": "busy"}],
        "images": [{"id": 1, "file_name": "1.jpg", "width": 320, "height": 64}],
        "annotations": [{"bbox": [0, 0, 40, 30], "id": 1, "image_id": 1, "category_id": 1}],
    }
    name = "annotations/instances_default.json"
    write(tmp_path, {name: json.dumps(coco), "images/default/1.jpg": JPEG})
    assert list(map(labels, read_datasets([tmp_path, tmp_path / name]))) == [[[1]]] * 2


def test_coco_takes_polygons_and_boxes_and_skips_a_missing_picture(tmp_path, capsys):
    box = {"bbox": [300, 0, 40, 30], "segmentation": []}
    coco = {
        "categories": [{"id": n, "name": name} for n, name in enumerate(["lot", "Unoccupied"])]
        + [{"id": 2, "name": "space-occupied"}],
        "images": [{"id": n, "file_name": f"{n}.jpg", "width": 320, "height": 64} for n in (0, 1)],
        "annotations": [
            {**box, "id": 1, "image_id": 0, "category_id": 0},
            {**box, "id": 2, "image_id": 0, "category_id": 1},
            {**box, "id": 3, "image_id": 0, "category_id": 2, "segmentation": [[0, 0, 9, 0, 9, 9]]},
            {**box, "id": 4, "image_id": 1, "category_id": 2},
        ],
    }
    (camera,) = read_datasets(
        write(tmp_path, {"annotations.json": json.dumps(coco), "0.jpg": JPEG})
    )
    assert labels(camera) == [[0, 1]]
    clipped, triangle = camera.frames[0].layout.spaces
    assert clipped.points[2] == (320, 30)
    assert len(triangle.points) == 3
    assert "1.jpg" in capsys.readouterr().err


def test_pklot_as_published(tmp_path, capsys):
    xml = """<parking id="ufpr04"><space id="1" occupied="1"><contour><Point x="0" y="0"/>
    <Point x="9" y="0"/><Point x="9" y="9"/></contour></space><space id="2"><rotatedRect>
    <center x="50" y="50"/><size w="20" h="10"/><angle d="0"/></rotatedRect></space></parking>"""
    files = {}
    for weather, day, text in [("Rainy", 8, xml), ("Sunny", 7, xml), ("Sunny", 9, "<parking")]:
        stem = f"PKLot/UFPR04/{weather}/2012-12-0{day}/2012-12-0{day}_10_00_00"
        files |= {f"{stem}.xml": text, f"{stem}.jpg": JPEG}
    (camera,) = read_datasets(write(tmp_path, files))
    assert camera.name == "pklot/ufpr04"
    assert [frame.day.day for frame in camera.frames] == [7, 8]
    assert labels(camera) == [[1, -1]] * 2
    assert set(camera.frames[0].layout.spaces[1].points) == {(40, 45), (60, 45), (60, 55), (40, 55)}
    assert "2012-12-09" in capsys.readouterr().err


def test_cnr_ext_as_published(tmp_path):
    files = {
        "camera7.csv": "SlotId,X,Y,W,H\n611,1240,1596,380,347\n206,1964,1002,340,340\n",
        "FULL_IMAGE_1000x750/SUNNY/2015-11-12/camera7/2015-11-12_0947.jpg": JPEG,
    }
    with pytest.raises(InputError, match="unpack LABELS"):
        read_datasets(write(tmp_path, files))
    patch = "SUNNY/2015-11-12/camera7/S_2015-11-12_09.47_C07"
    lines = f"{patch}_206.jpg 1\n{patch}_611.jpg 0\n"
    (camera,) = read_datasets(write(tmp_path, {"LABELS/camera7.txt": lines}))
    assert camera.name == "cnr-ext/camera7"
    assert labels(camera) == [[0, 1]]
    assert camera.frames[0].local_time.minute == 47


@pytest.mark.parametrize(
    ("path", "frames", "spaces"),
    [("as-published/pklot", 4, 100), ("as-published/roboflow", 1, 40), ("acpds/valid", 35, None)],
)
def test_the_publishers_own_files(data, path, frames, spaces):
    (camera,) = read_datasets([data / path])
    assert len(camera.frames) == frames
    assert spaces in (None, len(camera.frames[0].layout.spaces))
