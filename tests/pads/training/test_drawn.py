import numpy as np
import pytest
import torch

from parkstill_cli.main import app
from parkstill_core.errors import ModelError
from parkstill_learning.networks.network import as_batch
from parkstill_pads.detector import PadDetector
from parkstill_pads.model_file import PAD_MODEL
from parkstill_pads.training.drawn.canvas import RING, Canvas
from parkstill_pads.training.look_alikes import LookAlikes
from parkstill_pads.training.networks import PaperNetwork, SmallUnet
from parkstill_pads.training.scenes import Scene, any_view, lay
from parkstill_pads.training.warm_start import load_exported
from tests.pads.scenes import disc_flight, ground, run, save, with_pad
from tests.pads.test_search import brightness


@pytest.mark.parametrize("in_colour", [True, False])
@pytest.mark.parametrize("scale", [0.2, 0.7])
def test_a_drawings_mask_follows_its_ring(scale, in_colour):
    canvas = Canvas()
    canvas.disc(1.3, (0, 0, 0))
    canvas.disc(1, (255, 255, 255))
    pad = Scene.of(canvas.pixels, in_colour, RING)
    crop = np.full((128, 128, 3) if in_colour else (128, 128), 60, np.uint8)
    mask = np.zeros((128, 128), np.uint8)
    lay(crop, mask, pad, any_view(pad.centre, (70, 50), scale, np.random.default_rng(0)))
    white = np.atleast_3d(crop)[..., 0] > 127
    assert (white & (mask > 0)).sum() / (white | (mask > 0)).sum() > 0.93
    assert np.all(crop[-1, 0] == 60)


def test_a_look_alike_is_shown_again_close_up():
    frame = np.zeros((360, 640, 3), np.uint8)
    frame[250:290, 500:540] = 255
    look_alikes = LookAlikes(np.random.default_rng(0))
    look_alikes.search(Scene.of(frame, in_colour=True), brightness)
    crop, mask = np.zeros((128, 128, 3), np.uint8), np.zeros((128, 128), np.uint8)
    look_alikes.paint(crop, mask)
    assert crop[60:68, 60:68].min() == 255
    assert 0.06 < (crop > 127).mean() < 0.45
    assert not mask.any()


def test_a_network_starts_where_its_model_left_off():
    frames = np.stack([with_pad((60, 70), 30, (128, 128))[0], ground((128, 128))])
    frames = frames[..., [1, 1, 1]]
    network, crops = SmallUnet(), as_batch(torch.from_numpy(frames))
    load_exported(network, PAD_MODEL.read_bytes(), crops)
    expected = [PadDetector().heat_of(frame) for frame in frames]
    for mode in (network.eval, network.train):
        with torch.no_grad():
            np.testing.assert_allclose(mode()(crops)[:, 0].sigmoid(), expected, atol=0.03)
    with pytest.raises(ModelError, match="only the default network"):
        load_exported(PaperNetwork(), PAD_MODEL.read_bytes(), crops)


def test_a_model_is_trained_further_among_drawn_pads(tmp_path):
    flight, model = disc_flight(tmp_path / "discs", [1]), tmp_path / "pad.onnx"
    bare = save(tmp_path / "bare" / "1.png", ground())
    options = "--h-pads", "--start-from", PAD_MODEL, "--no-pad", bare, "--steps", 6
    run(app, "train", flight, *options, "--out", model)
    detector, (frame, box) = PadDetector(model, min_confidence=0.5), with_pad()
    assert detector.detect(frame).box.iou(box) > 0.5  # Six steps alone would find nothing.
    assert {"discs", "gascola_target"} < set(detector.card.trained_on)
