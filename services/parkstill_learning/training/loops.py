"""Fitting a network to a sample of crops."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from parkstill_core.text.console import track
from parkstill_core.wire.status import Probabilities
from parkstill_learning.labels.sampling import Samples
from parkstill_learning.networks.network import as_batch, best_device, fast_floats, occupied_of
from parkstill_learning.training.augment import augment, obstruct
from parkstill_learning.training.drawings import is_crowded, worth

_JUDGED_AT_ONCE = 64
_SMOOTHING = 0.01


@dataclass(frozen=True)
class Schedule:
    draws: int
    """How many crops are shown, repeats included."""
    batch: int
    rate: float
    epochs: int = 40
    """Past this many showings of each crop, a small camera has nothing more to teach."""
    decay: float = 0.01
    augmentation: float = 1.0
    obstructed: float = 0
    """The share of each batch that is hidden, so that the right answer is one half."""
    drawings: bool = False
    """Whether the network answers once for outlines and once for boxes."""


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Treats denormal floats as zero. Gradients shrink to them, and they are slow."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


@denormals_flushed()
def fit(network: nn.Module, samples: Samples, weights: NDArray[Any], schedule: Schedule) -> None:
    """Trains on augmented crops, drawn by `weights`. The last step is the result."""
    device = best_device()
    network.to(device).train()
    steps = max(10, schedule.draws // schedule.batch)
    inputs = torch.from_numpy(samples.inputs).to(device)
    chances, boxed = torch.from_numpy(samples.chances).float(), torch.from_numpy(samples.boxed)
    crowded = is_crowded(inputs, chances > 0.5, boxed)
    send = partial(Tensor.to, device=device, non_blocking=True)  # Waiting would leave a GPU idle.
    draws = torch.multinomial(torch.from_numpy(weights), steps * schedule.batch, replacement=True)
    for step in descent(network, steps, schedule.rate, schedule.decay):
        rows = draws[step * schedule.batch : (step + 1) * schedule.batch]
        targets = chances[rows].clamp(_SMOOTHING, 1 - _SMOOTHING)
        crops = as_batch(inputs[send(rows)]).contiguous()
        crops, cut = augment(crops, targets < 0.1, crowded[rows], schedule.augmentation)
        if hidden := round(schedule.obstructed * schedule.batch):
            crops[:hidden], targets[:hidden] = obstruct(crops[:hidden]), 0.5
        by_drawing = send(worth(boxed[rows], crowded[rows], cut)) if schedule.drawings else None
        crops = crops.contiguous(memory_format=torch.channels_last)  # Faster to convolve.
        backward(network, crops, send(targets), by_drawing)
    network.cpu().eval()


def descent(network: nn.Module, steps: int, rate: float, decay: float) -> Iterator[int]:
    """One cycle of AdamW. Yields each step's number, then follows the gradients that it left."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, weight_decay=decay, fused=True)
    rates = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=steps, pct_start=0.15, cycle_momentum=False
    )
    for step in track(range(steps), "Training"):
        yield step
        nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        rates.step()


def fit_calibration(logits: Tensor, occupied: NDArray[np.bool_]) -> Tensor:
    """(2,): the scale and offset that best fit the (crops, members) logits of unchanged crops.

    Training shows mostly changed crops, and leaves a lean to one class on plain ones.
    """
    targets = torch.from_numpy(occupied).float().clamp(_SMOOTHING, 1 - _SMOOTHING)
    line = torch.tensor([1.0, 0.0], requires_grad=True)
    optimiser = torch.optim.Adam([line], 0.02)
    for _ in range(300):
        optimiser.zero_grad()
        torch.autograd.backward(_loss(logits * line[0] + line[1], targets))
        optimiser.step()
    return line.detach()


def predict(network: nn.Module, inputs: NDArray[Any]) -> Probabilities:
    return np.asarray(occupied_of(logits_of(network, inputs)), np.float32)


@torch.no_grad()
def logits_of(network: nn.Module, inputs: NDArray[Any]) -> Tensor:
    device = next(network.parameters()).device
    network.eval()
    with fast_floats(device):
        parts = torch.split(torch.from_numpy(inputs), _JUDGED_AT_ONCE)
        return torch.cat([network(as_batch(part.to(device))) for part in parts]).float().cpu()


def backward(
    network: nn.Module, batch: Tensor, targets: Tensor, by_drawing: Tensor | None = None
) -> None:
    network.zero_grad()
    with fast_floats(batch.device):
        logits = network(batch).float()
    torch.autograd.backward(_loss(logits, targets, by_drawing))


def _loss(logits: Tensor, targets: Tensor, by_drawing: Tensor | None = None) -> Tensor:
    crops_last = logits.movedim(0, -1)
    return functional.binary_cross_entropy_with_logits(
        crops_last, targets.expand_as(crops_last), None if by_drawing is None else by_drawing.T
    )
