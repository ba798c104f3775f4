"""Trains the finder's head. The backbone is frozen, so it reads each example only once."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from parkstill_core.inference.crop_rule import CropRule
from parkstill_core.inference.runtime import open_session
from parkstill_core.text.console import track
from parkstill_learning.datasets import LabelledCamera
from parkstill_learning.finding.examples import SIDE, TARGETS, examples
from parkstill_learning.finding.network import FEATURES, Features, Head, export_tiled
from parkstill_learning.finding.tiles import CELL, CLASSES, PATCH, TILE
from parkstill_learning.labels.frames import LabelledFrame
from parkstill_learning.weights import Weights, WeightsCard

_EXAMPLES = 3200
_STEPS = 7000
_BATCH = 8
_WINDOW = 18  # Patches. Each step reads a random part of an example.
_SHAPE_WEIGHTS = (2.0, 2.0, 2.0, 2.0, 2.0, 0.4, 0.4)


def train_finder(
    cameras: Sequence[LabelledCamera],
    seed: int = 0,
    effort: float = 1.0,
    backbone_dir: Path | None = None,
) -> Weights:
    """Learns from every frame that `is_held_out` does not keep back."""
    torch.manual_seed(seed)
    frames = [f for camera in cameras for i, f in enumerate(camera.frames) if not is_held_out(i)]
    count = max(_BATCH, round(_EXAMPLES * effort))
    features, wanted = read_examples(frames, count, np.random.default_rng(seed), backbone_dir)
    head = fit_head(features, wanted, max(20, round(_STEPS * effort)))
    return weights_of(head, cameras)


def is_held_out(index: int) -> bool:
    """Whether a frame is kept for choosing settings. They come in runs, as neighbours are alike."""
    return index % 75 >= 70


def read_examples(
    frames: Sequence[LabelledFrame],
    count: int,
    random: np.random.Generator,
    backbone_dir: Path | None,
) -> tuple[Tensor, Tensor]:
    """The backbone's features of `count` examples, channels last, and their targets."""
    # In int8, as in use: it is quicker, and the head learns to bear the rounding.
    backbone = open_session(
        export_tiled(Features(SIDE, backbone_dir), SIDE), threads=torch.get_num_threads()
    )
    features = torch.empty(count, SIDE // PATCH, SIDE // PATCH, FEATURES, dtype=torch.bfloat16)
    wanted = torch.empty(count, TARGETS, SIDE // CELL, SIDE // CELL)
    for index, (tile, target) in enumerate(track(examples(frames, count, random), "Reading")):
        features[index] = torch.from_numpy(backbone.run(None, {"tile": tile[None]})[0][0])
        wanted[index] = torch.from_numpy(target)
    return features, wanted


def fit_head(features: Tensor, wanted: Tensor, steps: int) -> Head:
    """Standardises `features` in place, and fits a new head to them."""
    head = Head().to(memory_format=torch.channels_last)
    sample = features[:: max(1, len(features) // 100)].float()
    head.deviation, head.mean = torch.std_mean(sample, dim=(0, 1, 2))
    for example in features:
        example.copy_(head.standardise(example))
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
    for _ in track(range(steps), "Training"):
        inputs, target = _batch(features, wanted)
        with torch.autocast("cpu", enabled=_number_type() == torch.bfloat16):
            answers = head(inputs)
        optimiser.zero_grad()
        _loss(answers.float(), target).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
    return head.eval()


def weights_of(head: Head, cameras: Sequence[LabelledCamera]) -> Weights:
    card = WeightsCard(
        kind="finder",
        architecture="default",
        crop=CropRule(size=TILE),
        trained_on=tuple(camera.record for camera in cameras),
    )
    return Weights(card, {name: value.numpy() for name, value in head.state_dict().items()})


def _number_type() -> torch.dtype:
    """bfloat16 is twice as quick on a processor that has it, and far slower on any other."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _batch(features: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
    chosen = torch.randint(len(features), (_BATCH,))
    top, left = torch.randint(SIDE // PATCH - _WINDOW + 1, (2,)).tolist()
    inputs = features[chosen, top : top + _WINDOW, left : left + _WINDOW].to(_number_type())
    inputs *= functional.dropout(torch.ones(_BATCH, 1, 1, FEATURES, dtype=inputs.dtype), 0.1)
    cells = wanted[chosen, :, 2 * top : 2 * (top + _WINDOW), 2 * left : 2 * (left + _WINDOW)]
    return inputs, cells


def _loss(answers: Tensor, wanted: Tensor) -> Tensor:
    weights = wanted[:, -2:-1].repeat(1, CLASSES, 1, 1)
    # What plainly looks like a car where nothing is drawn is most likely an undrawn car.
    weights[:, 0] *= (1 - wanted[:, -3] * answers[:, 0].detach().sigmoid()) ** 2
    classes = functional.binary_cross_entropy_with_logits(
        answers[:, :CLASSES], wanted[:, :CLASSES], weights
    )
    errors = (answers[:, CLASSES:] - wanted[:, CLASSES:-3]).abs()
    shapes = errors * torch.tensor(_SHAPE_WEIGHTS)[:, None, None] * wanted[:, -1:]
    return 20 * classes + 25 * shapes.mean()
