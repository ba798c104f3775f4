import cv2
import numpy as np
import pytest
import torch

from parkstill_cli.main import app
from parkstill_core.errors import InputError, ModelError
from parkstill_core.media.footage import file_shot
from parkstill_learning.networks.network import as_batch
from parkstill_pads.detector import PadDetector
from parkstill_pads.model_file import PAD_MODEL
from parkstill_pads.search import Box
from parkstill_pads.training.ablation import ABLATIONS
from parkstill_pads.training.box_files import read_labels
from parkstill_pads.training.crops import CropMaker
from parkstill_pads.training.evaluation import score
from parkstill_pads.training.export import export_pad
from parkstill_pads.training.labels import Label, box_around
from parkstill_pads.training.masks import ellipse_outline, refine
from parkstill_pads.training.networks import PaperNetwork, SmallUnet, count_as_paper
from parkstill_pads.training.precisions import as_fp16, as_fp32
from tests.pads.scenes import disc_flight, ground, run, save, with_pad

TABLE_2 = {
    "full": 195_460,
    "without SE 1": 194_916,
    "without SE 2": 176_836,
    "without SE 3": 79_780,
    "without SE 1, 2, 3": 60_612,
}


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture
def ring_flight(tmp_path):
    frame, box = with_pad()
    save(tmp_path / "rings" / "pad.png", frame[..., 0])
    (tmp_path / "rings" / "truth.csv").write_text(
        f"frame,x_min,y_min,x_max,y_max\npad.png,{','.join(map(str, box))}"
    )
    return tmp_path / "rings"


@pytest.mark.parametrize(("row", "parameters"), TABLE_2.items())
def test_the_parameter_counts_of_the_papers_table_2(row, parameters):
    network = PaperNetwork(ABLATIONS[row])
    assert count_as_paper(network) == parameters
    assert sum(tensor.numel() for tensor in network.parameters()) == parameters - 2624


@pytest.mark.parametrize(
    ("build", "size_wh"), [(lambda: PaperNetwork([1, 2, 3]), (320, 320)), (SmallUnet, (320, 192))]
)
@pytest.mark.parametrize("in_colour", [True, False])
def test_the_file_gives_the_networks_heat_map_at_half_size(build, size_wh, in_colour):
    network, frame = build().eval(), with_pad((100, 100), 50, size_wh)[0]
    network.in_colour = in_colour
    seen = network.trunk(as_batch(torch.from_numpy(frame[None]))).expand(-1, 3, -1, -1)
    with torch.no_grad():
        expected = network(seen)[0, 0].sigmoid()
    heat = PadDetector(export_pad(network)).heat_of(frame)
    assert heat.shape == (size_wh[1] // 2, 160)
    np.testing.assert_allclose(heat, expected, atol=1e-5)


def test_a_box_is_refined_to_the_slanted_mark_in_it():
    frame, outline = ground(), ellipse_outline((300, 180), (160, 60), 40)
    cv2.polylines(frame, [outline.round().astype(np.int32)], True, (20, 20, 20), 2)
    refined = refine(frame, box_around(outline))
    area = cv2.contourArea(refined.astype(np.float32))
    assert area == pytest.approx(np.pi * 80 * 30, rel=0.08)


def test_a_crops_mask_follows_its_pad(tmp_path):
    crops, masks = CropMaker(read_labels([disc_flight(tmp_path, [1, 2])]), 0).batch(60, 128)
    orange = np.subtract(crops[:, ::2, ::2, 0], crops[:, ::2, ::2, 2], dtype=int) > 40
    assert masks[orange].mean() > 0.75
    assert orange[masks > 0.5].mean() > 0.75


def test_colour_is_no_clue_when_the_pad_was_filmed_in_grey(tmp_path):
    frame, box = with_pad()
    pad = Label(file_shot(save(tmp_path / "pad.png", frame[..., 0])), "flight", box)
    lot = Label(file_shot(save(tmp_path / "lot.png", ground())), "lot")
    crops, _ = CropMaker([pad, lot], 0).batch(8, 64)
    assert np.ptp(crops, axis=3).max() == 0


def test_scores_count_misses_and_false_finds(tmp_path):
    frame, box = with_pad()
    pad, bare = (file_shot(save(tmp_path / f"{n}.png", f)) for n, f in enumerate([frame, ground()]))
    truths = [(pad, box), (pad, Box(0, 0, 9, 9)), (bare, box), (pad, None), (bare, None)]
    row = score(PadDetector(), [Label(shot, "", box) for shot, box in truths]).row()
    assert (row["misses"], row["false_finds"]) == ("2/3 (66.7%)", "1/2 (50.0%)")
    assert float(row["iou_without_misses"]) > 0.85
    assert float(row["mean_iou"]) == pytest.approx(float(row["iou_without_misses"]) / 3, abs=0.001)


def test_ones_own_pad_from_a_few_boxes_to_a_small_file(tmp_path):
    boxed, footage, unseen = (
        disc_flight(tmp_path / name, seeds)
        for name, seeds in (("boxed", [1, 2, 3]), ("footage", [3, 4, 5, 6]), ("unseen", [7, 8, 9]))
    )
    labelled, model, small = tmp_path / "labelled", tmp_path / "pad.onnx", tmp_path / "small.onnx"
    run(app, "label", footage, "--boxes", boxed, "--out", labelled, "--crops", 192)
    truth = {label.shot.name: label.box for label in read_labels([boxed, footage])}
    weak = [label for label in read_labels([labelled]) if label.box]
    assert 4 < len(weak) == len({label.shot.name for label in weak})
    assert min(label.box.iou(truth[label.shot.name]) for label in weak) > 0.85

    run(app, "train", labelled, "--out", model, "--steps", 120)
    run(app, "export", model, "--out", small)
    assert small.stat().st_size < 300_000
    _, row = run(app, "evaluate", unseen, "--model", small).stdout.splitlines()
    assert float(row.split()[1]) > 0.75


def test_precisions_are_compared_by_one_command(ring_flight):
    printed = run(app, "precisions", ring_flight, "--calibrate", ring_flight).stdout
    _, *rows, energy = (line.split() for line in printed.splitlines())
    assert [row[0] for row in rows] == ["fp32", "fp16", "int8"]
    assert int(rows[0][1]) > int(rows[1][1]) > int(rows[2][1])
    assert min(float(row[4]) for row in rows) > 0.8
    assert energy[:4] == ["Energy", "is", "not", "measured:"]


def test_fp16_converts_back_and_int8_does_not(ring_flight, tmp_path):
    half, int8 = PAD_MODEL.read_bytes(), tmp_path / "int8.onnx"
    assert as_fp16(as_fp32(half)) == half
    run(app, "export", PAD_MODEL, "--out", int8, "--precision", "int8", "--calibrate", ring_flight)
    with pytest.raises(ModelError, match="start from the FP32 file"):
        as_fp32(int8.read_bytes())


def test_the_ablation_is_one_command_on_held_out_flights(ring_flight, tmp_path):
    with pytest.raises(InputError, match="both trained and scored on"):
        run(app, "ablate", ring_flight, "--test", ring_flight)
    other = disc_flight(tmp_path / "discs", [1])
    printed = run(app, "ablate", ring_flight, "--test", other, "--steps", 1).stdout
    assert all(f"{parameters:,}" in printed for parameters in TABLE_2.values())
