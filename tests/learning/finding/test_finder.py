"""The shipped finder and its commands, on a simulated lot that it was not trained on."""

from datetime import datetime

import av
import numpy as np
import pytest
from typer.testing import CliRunner

from parkstill_cli.main import app
from parkstill_core.errors import InputError
from parkstill_core.layouts.layout import Layout
from parkstill_core.media.images import decode_image
from parkstill_learning.finding.finder import load_finder
from parkstill_learning.finding.footage import choose_shots
from parkstill_learning.finding.propose import propose
from parkstill_learning.finding.shapes import distances, shapes_of
from parkstill_learning.weights import read_weights
from tests.core.spoiling import UNREADABLE
from tests.learning.lots import week, write_camera


def run(*arguments):
    return CliRunner().invoke(app, [str(part) for part in arguments], catch_exceptions=False)


def test_every_simulated_space_is_found_once_and_a_bad_frame_is_skipped(simulated, tmp_path):
    truth, frames = simulated
    (folder := tmp_path / "frames").mkdir()
    for moment, jpeg, _ in frames[1::6]:
        (folder / f"{moment:%Y%m%d-%H%M}.jpg").write_bytes(jpeg)
    (folder / "20250303-0900.jpg").write_bytes(frames[0][1][:900])
    result = run("layout", "find", folder, "--annotate", tmp_path / "found.png")
    found, drawn = (
        shapes_of(np.array(layout.polygons(truth.image_size)))
        for layout in (Layout.model_validate_json(result.stdout), truth)
    )
    assert len(found) == len(drawn)
    assert distances(drawn, found[:, :2]).diagonal().max() < 0.3  # So the order is the same too.
    assert "skipped 20250303-0900.jpg" in result.stderr
    assert decode_image((tmp_path / "found.png").read_bytes()).shape == (720, 1280, 3)


def test_a_view_with_no_parking_gives_no_layout(data):
    with pytest.raises(InputError, match="no parking spaces were found"):
        run("layout", "find", data / "field/paving/frame262.jpg")


@pytest.mark.parametrize("shape", [(16, 16, 3), (16, 4000, 3)])
def test_a_blank_frame_of_any_shape_has_no_spaces(shape):
    seen = load_finder().detect(np.zeros(shape, np.uint8))
    assert seen.image_size == shape[1::-1]
    assert not propose([(datetime(2025, 3, 3), seen)]).spaces


def test_the_noise_of_an_unlit_night_holds_no_car(data):
    frame = decode_image((data / "field/ostrava/frames/day-02.jpg").read_bytes())
    night = UNREADABLE["very noisy dark"](frame, np.random.default_rng(0))
    assert not len(load_finder().detect(night).shapes)


@pytest.mark.parametrize(("name", "cause"), [("out.txt", "must end in"), ("a.jpg", "overwrite")])
def test_a_bad_place_to_draw_is_refused_first(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        run("layout", "find", tmp_path, "--annotate", tmp_path / name)


def test_a_long_video_gives_32_frames_from_start_to_end(tmp_path):
    with av.open(tmp_path / "lot.mp4", "w") as container:
        stream = container.add_stream("h264", rate=1, width=64, height=48)
        for second in range(500):
            picture = np.full((48, 64, 3), second // 2, np.uint8)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode(None))
    levels = [decode_image(shot.data()).mean() for shot in choose_shots(tmp_path / "lot.mp4")]
    assert len(levels) == 32
    assert np.diff([0, *levels, 250]).max() < 2 * 250 / 32


def test_training_writes_a_finder_that_names_its_sources(tmp_path):
    camera = write_camera(tmp_path / "lot" / "north", week(days=1, hours=range(8, 10)))
    run("finder", "train", camera, "--effort", 0.001, "--out", tmp_path / "finder.safetensors")
    weights = read_weights(tmp_path / "finder.safetensors")
    assert weights.card.kind == "finder"
    assert weights.card.trained_on[0].startswith("lot/north")
    assert all(np.isfinite(array).all() for array in weights.arrays.values())
