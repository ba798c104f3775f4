"""Random changes to a batch of crops: what another camera, hour or season would do to them.

Every change takes and gives (crops, 3, size, size) floats from 0 to 1.
"""

import torch
from torch import Tensor

from parkstill_learning.training.augment import camera, framing, night, scene
from parkstill_learning.training.augment.draws import whole
from parkstill_learning.training.augment.obstructions import OBSTRUCTIONS

# In the order in which the light meets them.
_CHANCES = {
    scene.repave: 0.25,
    scene.paint: 0.3,
    framing.turn: 0.08,
    framing.reframe: 0.5,
    framing.zoom: 0.25,
    framing.slide: 0.15,
    framing.overhang: 0.15,
    framing.intrude: 0.15,
    scene.snow: 0.1,
    scene.leaves: 0.2,
    scene.twigs: 0.15,
    scene.shade: 0.35,
    scene.relight: 0.8,
    night.glare: 0.1,
    night.infrared: 0.15,
    camera.mist: 0.2,
    night.darken: 0.4,
    camera.coarsen: 0.35,
    camera.sharpen: 0.15,
    camera.speckle: 0.2,
    camera.compress: 0.25,
}
# Two changes of one group would leave too little of the space to judge.
_CUTS = (framing.zoom, framing.slide, framing.overhang)
_VEILS = (scene.snow, camera.mist, night.darken)


def augment(
    crops: Tensor, empty: Tensor, crowded: Tensor, strength: float = 1.0
) -> tuple[Tensor, Tensor]:
    """Changes the crops, and says which of them now show only a part of their space.

    `crowded` crops are never cut to a part, where a neighbour's car would look like their own.
    `strength` scales how often each change is made.
    """
    crops = crops.flip(3).where(torch.rand_like(crops[:, :1, :1, :1]) < 0.5, crops)
    cut, veiled = torch.zeros(2, len(crops), dtype=torch.bool)
    for change, chance in _CHANCES.items():
        # Only the chosen crops are computed: augmenting costs as much as a student's step.
        chosen = torch.randperm(len(crops))[: round(len(crops) * min(1, chance * strength))]
        if change is scene.repave:
            chosen = chosen[(empty & ~crowded)[chosen]]
        elif change in _CUTS:
            chosen = chosen[~(crowded | cut)[chosen]]
            cut[chosen] = True
        elif change in _VEILS:
            chosen = chosen[~veiled[chosen]]
            veiled[chosen] = True
        if len(chosen):
            rows = chosen.to(crops.device, non_blocking=True)
            crops[rows] = change(crops[rows])
    return camera.digitise(crops), cut


def obstruct(crops: Tensor) -> Tensor:
    """Hides every crop, all in one way that is drawn at random."""
    hidden = OBSTRUCTIONS[whole(0, len(OBSTRUCTIONS))](crops).clamp(0, 1)
    return camera.digitise(hidden if whole(0, 3) else camera.compress(hidden))
