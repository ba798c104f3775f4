"""Labels footage from a few boxed frames, with the teacher's backbone as the large model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from parkstill_core.media.images import Pixels, size_of
from parkstill_core.text.console import track, warn
from parkstill_learning.networks.adapted_vit import BACKBONE
from parkstill_learning.networks.backbones import Normalise, load_backbone
from parkstill_learning.networks.network import as_batch, best_device, fast_floats
from parkstill_pads.search import Box, Heat, PadSearch
from parkstill_pads.training.crops import CropMaker
from parkstill_pads.training.fitting import fit
from parkstill_pads.training.labels import Label, box_around, some_frames, with_frames
from parkstill_pads.training.masks import ellipse_outline, find_mark, refine

_BLOCKS = 6  # Later blocks know more of what a thing is, and less of where its edges are.
_PATCH = 14
_CROP_SIDE = 9 * _PATCH
_FRAME_SIDE = 36 * _PATCH
_BATCH = 24
_PASSES = 12
# How much less sure than of the boxed frames the labeller may be. A sliver of pad, or a thing
# like it, falls below that.
_DOUBT = 0.025


class WeakLabeller:
    """Labels frames with a small head on the teacher's frozen backbone.

    The head is fitted on the features of `crops` crops of `boxed`.
    """

    def __init__(
        self, boxed: Sequence[Label], crops: int, seed: int = 0, backbone_dir: Path | None = None
    ) -> None:
        torch.manual_seed(seed)
        maker = CropMaker(boxed, seed)
        self._device = best_device()
        self._normalise = Normalise()
        self._backbone = load_backbone(BACKBONE, backbone_dir, dynamic_img_size=True)
        self._backbone.to(self._device).eval()
        self._head = _head(self._backbone.embed_dim)
        self._fit(maker, max(1, crops // _BATCH))
        self._search = PadSearch(self._heat_of, _FRAME_SIDE, _PATCH, second_look=True)
        known = (
            self._search.find(frame) for frame in some_frames([one for one in boxed if one.box])
        )
        self._sure = np.quantile([pad.confidence for pad in known if pad] or [1], 0.25) - _DOUBT

    def label(self, unboxed: Iterable[Label]) -> Iterator[tuple[Label, Pixels]]:
        """Yields each frame with its mask, or with no pad. Frames in doubt are left out."""
        unsure = 0
        for label, frame in with_frames(unboxed, "Labelling"):
            pad = self._search.find(frame)
            if pad is None:
                yield label, frame
            elif pad.confidence < self._sure:
                unsure += 1
            else:
                outline = find_mark(frame, pad.box)
                if outline is None:
                    outline = ellipse_outline(pad.box.centre, pad.box.size_wh)
                box = box_around(outline).within(Box(0, 0, *size_of(frame)))
                yield replace(label, box=box, outline=outline), frame
        if unsure:
            warn(f"left out {unsure} frames that may or may not show the pad")

    def _fit(self, maker: CropMaker, batches: int) -> None:
        made = (maker.batch(_BATCH, _CROP_SIDE) for _ in track(range(batches), "Looking"))
        pairs = [(self._features(crops), torch.from_numpy(masks)) for crops, masks in made]
        features, masks = (torch.cat(parts) for parts in zip(*pairs, strict=True))
        draws = torch.randint(len(masks), (_PASSES * batches, _BATCH))
        fit(self._head, ((features[rows], masks[rows]) for rows in draws), len(draws), 0.004)

    @torch.no_grad()
    def _features(self, pictures_nhwc: Pixels) -> Tensor:
        """Computes the backbone's features, as (pictures, channels, height / 14, width / 14)."""
        batch = self._normalise(as_batch(torch.from_numpy(pictures_nhwc))).to(self._device)
        with fast_floats(self._device):
            (features,) = self._backbone.forward_intermediates(
                batch, [_BLOCKS - 1], norm=True, stop_early=True, intermediates_only=True
            )
        return torch.as_tensor(features).half().cpu()

    @torch.no_grad()
    def _heat_of(self, pixels: Pixels) -> Heat:
        return np.asarray(self._head(self._features(pixels[None]).float())[0, 0].sigmoid())


def with_masks(boxed: Iterable[Label]) -> Iterator[tuple[Label, Pixels]]:
    for label, frame in with_frames(boxed, "Refining"):
        if label.box and label.outline is None:
            label = replace(label, outline=refine(frame, label.box))
        yield label, frame


def _head(width: int) -> nn.Module:
    """Builds a head that gives each patch 7×7 logits, so that an edge can fall inside it."""
    return nn.Sequential(
        nn.BatchNorm2d(width),
        nn.Dropout(0.1),
        nn.Conv2d(width, 96, 1),
        nn.GELU(),
        nn.Conv2d(96, 96, 3, padding=1),
        nn.GELU(),
        nn.Conv2d(96, (_PATCH // 2) ** 2, 1),
        nn.PixelShuffle(_PATCH // 2),
    )
