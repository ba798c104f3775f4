import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from parkstill_core.errors import InputError, ModelError
from parkstill_core.inference.student import BASE_STUDENT
from parkstill_core.media.images import decode_image
from parkstill_edge.cli import app
from parkstill_pads.detector import PadDetector
from parkstill_pads.model_file import PAD_MODEL
from parkstill_pads.search import Box
from parkstill_pads.training.box_files import read_labels, read_unboxed
from parkstill_pads.training.evaluation import score
from tests.pads.scenes import ground, rows_of, run, save, with_pad


@pytest.fixture(scope="module")
def detector():
    return PadDetector()


@pytest.fixture
def flight(tmp_path):
    save(tmp_path / "flight" / "1.png", with_pad()[0])
    return save(tmp_path / "flight" / "2.png", ground()).parent


@pytest.mark.parametrize(
    ("centre", "radius", "size_wh"),
    [
        ((400, 150), 50, (640, 360)),
        ((100, 300), 18, (640, 360)),
        ((320, 180), 165, (640, 360)),
        ((620, 150), 60, (640, 360)),
        ((200, 900), 90, (721, 1283)),
        ((1500, 2000), 300, (4000, 3000)),
        ((48, 30), 20, (96, 64)),
    ],
)
def test_a_pad_is_found_in_a_frame_of_any_shape(detector, centre, radius, size_wh):
    frame, box = with_pad(centre, radius, size_wh)
    assert detector.detect(frame).box.iou(box) > 0.8


def test_grey_and_colour_frames_give_the_same_box(detector):
    frame, box = with_pad()
    tinted = (frame * (1, 0.8, 0.6)).astype(np.uint8)
    for form in (frame[..., 1], frame[..., :1], tinted, np.dstack([frame, frame[..., 0]])):
        assert detector.detect(form).box.iou(box) > 0.85


@pytest.mark.parametrize("frame", [ground(), ground() * 0, ground() | 255, ground((4000, 16))])
def test_no_pad_is_an_answer(detector, frame):
    assert detector.detect(frame) is None


@pytest.mark.parametrize("frame", [ground() / 255, ground()[..., :2], ground()[:4]])
def test_what_is_not_a_frame_is_refused(detector, frame):
    with pytest.raises(InputError, match="frame"):
        detector.detect(frame)


def test_a_parking_model_is_refused():
    with pytest.raises(ModelError, match="not a pad model"):
        PadDetector(BASE_STUDENT)


def test_the_shipped_model_on_flights_it_never_saw(detector, data):
    flights = [*data.glob("pads/dji_2017-03-14-04-45-*"), data / "pads" / "new_target_1"]
    assert not {flight.name for flight in flights} & set(detector.card.trained_on)
    scores = score(detector, read_labels(flights))
    assert np.mean(scores.ious) >= 0.93
    assert np.mean(np.equal(scores.ious, 0)) <= 0.02
    assert np.mean(scores.false_finds) <= 0.05
    assert np.mean(score(detector, read_unboxed([data / "acpds" / "valid"])).false_finds) <= 0.05
    assert PAD_MODEL.stat().st_size < 300_000


@pytest.mark.parametrize(
    ("name", "ring"),
    [
        ("frame262.jpg", Box(660, 431, 894, 665)),
        ("frame293.jpg", Box(539, 503, 805, 769)),
        ("frame311.jpg", Box(864, 304, 1164, 604)),
    ],
)
def test_a_real_h_pad_is_found_and_its_paving_is_not(detector, data, name, ring):
    frame = decode_image((data / "field" / "paving" / name).read_bytes())
    assert detector.detect(frame).box.iou(ring) > 0.9
    assert detector.detect(frame[: ring.y_min - 60]) is None
    left, top, right, bottom = ring
    near = frame[top - 10 : bottom + 10, left - 90 : right + 90]
    assert detector.detect(near).box.iou(Box(90, 10, 90 + right - left, 10 + bottom - top)) > 0.85


def test_a_folder_gives_a_row_a_frame_and_outlives_a_bad_one(flight):
    (flight / "0.jpg").write_bytes(b"torn")
    result = run(app, "detect", flight)
    found, _ = rows_of(result)
    assert result.stdout.splitlines()[::2] == [
        "frame,x_min,y_min,x_max,y_max,confidence",
        "2.png,,,,,",
    ]
    assert Box(*(float(found[edge]) for edge in Box._fields)).iou(with_pad()[1]) > 0.85
    assert "skipped 0.jpg" in result.stderr


def test_boxes_are_drawn_into_pictures_and_into_a_video(flight, tmp_path):
    run(app, "detect", flight, "--annotate", tmp_path / "drawn")
    picture = np.asarray(Image.open(tmp_path / "drawn" / "1.png.pad.jpg"), int)
    rows, columns = np.nonzero(picture[..., 0] - picture[..., 2] > 100)
    assert Box(columns.min(), rows.min(), columns.max(), rows.max()).iou(with_pad()[1]) > 0.85

    run(app, "detect", flight, "--annotate", tmp_path / "drawn.mp4")
    with av.open(tmp_path / "drawn.mp4") as video:
        assert len(list(video.decode())) == 2
    again = rows_of(run(app, "detect", tmp_path / "drawn.mp4"))
    assert [(row["frame"], bool(row["x_min"])) for row in again] == [
        ("drawn.mp4#0", True),
        ("drawn.mp4#1", False),
    ]


def test_drawing_never_overwrites_a_frame(flight):
    with pytest.raises(InputError, match="write elsewhere"):
        run(app, "detect", flight / "1.png", "--annotate", flight / "1.png")


def test_detecting_needs_neither_torch_nor_pymavlink(flight):
    blocked = "import sys; sys.modules.update(torch=None, onnx=None, pymavlink=None)"
    program = f"{blocked}; from parkstill_edge.cli import main; main()"
    command = [sys.executable, "-c", program, "pad", "detect", flight]
    assert subprocess.check_output(command, text=True).endswith("2.png,,,,,\n")
