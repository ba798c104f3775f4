"""Low-rank adapters, which let a frozen transformer learn and are merged into it for export."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import nn


class _Adapter(nn.Module):
    """A low-rank correction to a frozen dense layer, which starts at zero."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.down = nn.Linear(layer.in_features, rank, bias=False)
        self.up = nn.Linear(rank, layer.out_features)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)
        self._hook = layer.register_forward_hook(
            lambda _, inputs, output: output + self.up(self.down(inputs[0]))
        )

    @torch.no_grad()
    def merge_into(self, layer: nn.Linear) -> None:
        layer.weight.add_(self.up.weight @ self.down.weight)
        layer.bias.add_(self.up.bias)
        self._hook.remove()


class Adapters(nn.ModuleList):
    """The adapters of some of a timm transformer's blocks."""

    def __init__(self, blocks: Iterable[Any], rank: int) -> None:
        layers = [each for b in blocks for each in (b.attn.qkv, b.attn.proj, b.mlp.fc2)]
        super().__init__(_Adapter(layer, rank) for layer in layers)
        self._layers: list[nn.Linear] = layers

    def merge(self) -> None:
        """Folds them into their layers, where they cost nothing. They cannot be trained after."""
        for adapter, layer in zip(self, self._layers, strict=True):
            assert isinstance(adapter, _Adapter)
            adapter.merge_into(layer)
