"""Fits a pad network. Every network gets the same crops, loss and schedule."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from parkstill_core.media.images import Pixels
from parkstill_core.text.console import track
from parkstill_learning.networks.network import as_batch, best_device, fast_floats
from parkstill_pads.search import Heat, HeatOf
from parkstill_pads.training.crops import CropMaker
from parkstill_pads.training.labels import Label
from parkstill_pads.training.networks import PadNetwork
from parkstill_pads.training.warm_start import load_exported

# Count and side. Small crops are cheap, and the large ones hold a pad that fills the frame.
_BATCHES = ((12, 128), (12, 128), (12, 128), (6, 192))
_RATE = 0.008
_HARDEST = 16
# A network that knows pads of many looks is also warmer towards plain discs and cars.
_H_PADS_CONFIDENCE = 0.88


def train(
    build: Callable[[], PadNetwork],
    labels: Sequence[Label],
    steps: int,
    seed: int = 0,
    h_pads: bool = False,
    start: bytes | None = None,
) -> PadNetwork:
    """Trains a network, afresh or from the model file `start`. `h_pads` is as in `CropMaker`."""
    torch.manual_seed(seed)
    network, maker = build(), CropMaker(labels, seed, h_pads)
    network.in_colour = maker.in_colour
    if h_pads:
        network.min_confidence = _H_PADS_CONFIDENCE
    if start:
        load_exported(network, start, as_batch(torch.from_numpy(maker.batch(64, 128)[0])))
    batches = _batches(maker, partial(_heat_of, network) if h_pads else None)
    tensors = ((torch.from_numpy(crops), torch.from_numpy(masks)) for crops, masks in batches)
    fit(network, tensors, steps, _RATE)
    return network


def fit(
    network: nn.Module, batches: Iterator[tuple[Tensor, Tensor]], steps: int, rate: float
) -> None:
    """Runs one cycle of AdamW on inputs and their masks. The last step is the result."""
    device = best_device()
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), rate, (0.9, 0.98), weight_decay=0.03)
    warm_up = 1 + steps // 20
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, 1, 1.5 * (1 - step / steps))
    )
    for inputs, masks in track(islice(batches, steps), "Training", steps):
        optimiser.zero_grad()
        with fast_floats(device):
            logits = network(as_batch(inputs.to(device)))
        torch.autograd.backward(_loss(logits.float().flatten(1), masks.to(device).flatten(1)))
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        rates.step()
    network.cpu().eval()


def _batches(maker: CropMaker, heat_of: HeatOf | None) -> Iterator[tuple[Pixels, Heat]]:
    while True:
        yield from (maker.batch(*shape) for shape in _BATCHES)
        if heat_of:
            maker.find_look_alikes(heat_of)


@torch.no_grad()
def _heat_of(network: nn.Module, picture: Pixels) -> Heat:
    """Computes a grey or RGB picture's heat map between two steps of training."""
    device = best_device()
    batch = as_batch(torch.from_numpy(np.atleast_3d(picture)[None]).expand(-1, -1, -1, 3))
    with fast_floats(device):
        logits = network.eval()(batch.to(device))
    network.train()
    return np.asarray(logits[0, 0].float().sigmoid().cpu())


def _loss(logits: Tensor, masks: Tensor) -> Tensor:
    """Computes the training loss from logits and masks.

    Both are (crops, cells). Dice makes a far pad count as much as a near one, and the hottest cells
    of a crop with no pad are where a false find would be.
    """
    errors = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none")
    heat, area = logits.sigmoid(), masks.sum(1)
    dice = 1 - (2 * (heat * masks).sum(1) + 1) / (heat.sum(1) + area + 1)
    hardest = errors.topk(_HARDEST).values.mean(1)
    return 2 * errors.mean() + torch.where(area > 0, dice, 0.25 * hardest).mean()
